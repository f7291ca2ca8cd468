"""Moving what format 1 kept in one table of JSON into the tables of format 2."""

import json
import sqlite3
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from threadwise.errors import NotFittedError
from threadwise.posts import latest_believable, replies_are_all_answers
from threadwise.sources.stack_exchange_rows import SITE as STACK_EXCHANGE
from threadwise.store.lineage import Lineage
from threadwise.store.model_files import SavedModel, read_model
from threadwise.store.rows import (
    AMONG,
    SITE,
    as_json,
    clock_milliseconds,
    sample_of_site,
    select_posts,
    to_milliseconds,
)

_Records = defaultdict[str, dict[str, Any]]
_DAY = 86_400_000
_SAMPLED = 1_000


def move_from_format_1(connection: sqlite3.Connection, folder: Path) -> None:
    records: _Records = defaultdict(dict)
    for kind, key, value in connection.execute("SELECT kind, key, value FROM records"):
        records[kind][key] = json.loads(value)
    connection.execute("DROP TABLE records")
    erasure = records["erasure"]
    connection.execute(
        "UPDATE community SET salt = ifnull(?, salt), last_erasure = ?, synthetic = ?",
        (erasure.get("salt"), erasure.get("last", 0), "synthetic" in records["origin"]),
    )
    connection.execute(
        "UPDATE names SET named_at = (SELECT ifnull(max(created), 0) FROM posts WHERE created <= ?)",
        (to_milliseconds(latest_believable()),),
    )
    _move_sites(connection, "stack_exchange" in records["origin"])
    if any((source.get("options") or {}).get("include_private") for source in records["source"].values()):
        # Which of Discourse's posts were private was not recorded, so each is until it is fetched again.
        connection.execute("UPDATE posts SET private = true WHERE ifnull(parent_id, id) GLOB 't[0-9]*'")
    for table, rows in (_plain_rows(records) | _mark_rows(connection, records["queue_mark"])).items():
        for row in rows:
            connection.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    if options := _adopt_models(connection, folder) or erasure.get("unfinished", {}).get("fit"):
        connection.execute("INSERT INTO fit_options VALUES (?, '')", (json.dumps(options),))


def _plain_rows(records: _Records) -> dict[str, list[tuple[Any, ...]]]:
    erased = list(records["erased_user"])
    unfinished = records["erasure"].get("unfinished")
    if unfinished and unfinished["since"] < records["erasure"].get("last", 0):
        # So that the command which was interrupted can be given again.
        erased.append(unfinished["asked"])
    seen, gone = records["webhook_seen"], records["webhook_gone"]
    return {
        "erased_users": [(digest, "user") for digest in erased],
        "erased_posts": [(id,) for id in records["erased_post"]],
        "sources (name, remembered, options, stamp, cursor)": [
            (name, source.get("order"), *map(_json, (source.get("options"), source.get("stamp"), cursor)))
            for name in records["source"] | records["cursor"]
            for source, cursor in [(records["source"].get(name, {}), records["cursor"].get(name))]
        ],
        "categories": [
            (name, one["for_questions"], one["guessed"]) for name, one in records["question_category"].items()
        ],
        "topic_names (name, signature)": [
            (name, _json(words)) for name, words in records["topic_name"].items()
        ],
        "backtests": [(name, _json(result)) for name, result in records["backtest"].items()],
        "webhook_subjects": [(subject, seen.get(subject), gone.get(subject)) for subject in seen | gone],
        "webhook_sites": list(records["webhook_site"].items()),
        "forum_categories": [
            (number, _json(kept["category"]), kept["time"])
            for number, kept in records["discourse_category"].items()
        ],
    }


def _mark_rows(connection: sqlite3.Connection, marks: dict[str, Any]) -> dict[str, list[tuple[Any, ...]]]:
    """Marks ran on the time of the newest post. They move to the real clock with the days they had left."""
    newest = connection.execute("SELECT ifnull(max(created), 0) FROM posts").fetchone()[0]
    shift = clock_milliseconds() - newest
    rows: dict[str, list[tuple[Any, ...]]] = {"marks": [], "asks": []}
    for record in sorted(marks.values(), key=lambda record: record["clock"]):
        then, clock = (to_milliseconds(datetime.fromisoformat(record[name])) for name in ("now", "clock"))
        made = (max(then, clock) if clock <= newest else then) + shift
        until = None if record["days"] is None else made + record["days"] * _DAY
        for question, user in record["pairs"]:
            rows["marks" if user is None else "asks"].append((question, user or record["mark"], made, until))
    return rows


def _move_sites(connection: sqlite3.Connection, had_stack_exchange: bool) -> None:
    """All keep their ids as they are. Whether replies are answers was said of the whole community."""
    connection.execute("INSERT INTO site_addresses SELECT name, number FROM sites")
    names = [name for (name,) in connection.execute("SELECT name FROM sites")]
    if not names or connection.execute("SELECT 1 FROM posts WHERE site IS NULL").fetchone():
        connection.execute("INSERT INTO sites (number, name) VALUES (0, 'main')")
    is_explained = any(map(STACK_EXCHANGE.fullmatch, names))
    for number, name in connection.execute("SELECT number, name FROM sites").fetchall():
        urls = pl.concat(select_posts(connection, {"url": "url"}, f"{SITE} = ?", [number], 100_000))["url"]
        linked = urls.str.contains(f"^https?://{STACK_EXCHANGE.pattern}/").sum()
        by_its_columns = had_stack_exchange and number == 0 and not linked and not is_explained
        declared = len(urls) if by_its_columns or STACK_EXCHANGE.fullmatch(name) else linked
        answers_only = 2 * declared > len(urls) or replies_are_all_answers(sample_of_site(connection, number))
        connection.execute(
            "UPDATE sites SET given = ?1, judged_at = ?1, from_stack_exchange = ?2, answers_only = ?3 "
            "WHERE number = ?4",
            (len(urls), declared, answers_only, number),
        )


def _adopt_models(connection: sqlite3.Connection, folder: Path) -> dict[str, Any] | None:
    """Go on using the last fit, if it ran to its end on this very database. Returns its options."""
    saved: dict[str, SavedModel] = {}
    for kind in ("topics", "router", "replies-context", "replies-nb", "replies-svm"):
        with suppress(FileNotFoundError, NotFittedError):
            saved[kind] = read_model(folder / "models" / f"{kind}.safetensors", with_bulk=kind == "topics")
    last, erased = connection.execute("SELECT last, last_erasure FROM changes, community").fetchone()
    saved = {kind: model for kind, model in saved.items() if erased <= model.last_change <= last}
    topics, router = saved.get("topics"), saved.get("router")
    if topics and not _is_of_these_posts(connection, topics):
        return None
    if topics:
        fitted, count = topics.state["posts"], topics.state["settings"]["topics"]
        lineage = Lineage("format 1", topics.last_change, count, [], [], fitted)
        connection.execute("INSERT INTO topic_lineage VALUES (?, ?, ?, ?, ?, ?)", lineage.row)
    # The router was written just before the topics.
    if not (
        topics and router and router.last_change == topics.last_change and router.fitted <= topics.fitted
    ):
        saved = {kind: model for kind, model in saved.items() if kind.startswith("replies")}
    connection.executemany(
        "INSERT INTO saved_models VALUES (?1, ?1 || '.safetensors', ?2, ?3)",
        [(kind, model.last_change, to_milliseconds(model.fitted)) for kind, model in saved.items()],
    )
    return topics.state["options"] if topics else None


def _is_of_these_posts(connection: sqlite3.Connection, topics: SavedModel) -> bool:
    fitted = topics.state["posts"].select("id", "author", pl.col("posted").to_physical())
    fitted = fitted.gather_every(fitted.height // _SAMPLED + 1)
    ids = [as_json(fitted["id"])]
    stored = set(connection.execute(f"SELECT id, author, created FROM posts WHERE id {AMONG}", ids))
    deleted = connection.execute(f"SELECT count(*) FROM tombstones WHERE id {AMONG}", ids).fetchone()[0]
    return bool(2 * (len(stored & set(fitted.rows())) + deleted) >= fitted.height)


def _json(value: object) -> str | None:
    return None if value is None else json.dumps(value)
