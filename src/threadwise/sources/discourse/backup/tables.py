"""The only tables and columns of a backup that are read. None holds an address or a password."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.posts import TIME
from threadwise.sources.postgres.copy_blocks import AS_WRITTEN, read_tables, unescaped
from threadwise.sources.postgres.files import dump_blocks

_NUMBER, _TEXT, _FLAG = pl.Int64(), pl.String(), pl.Boolean()
ACCEPTED_FIELD = "accepted_answer_post_id"


class Table(NamedTuple):
    needed: Mapping[str, pl.DataType]
    # Null where a version of Discourse lacks them.
    optional: Mapping[str, pl.DataType] = {}
    # Of a table of names and values, the only names whose rows are kept.
    names: Collection[str] = ()


def _named_values(*names: str) -> Table:
    return Table({"name": _TEXT, "value": _TEXT}, names=names)


POSTS = Table(
    dict.fromkeys(("id", "topic_id", "user_id", "post_number", "post_type"), _NUMBER)
    | {"cooked": _TEXT, "created_at": TIME, "deleted_at": TIME, "hidden": _FLAG},
    {"reply_to_post_number": _NUMBER, "like_count": _NUMBER, "user_deleted": _FLAG, "action_code": _TEXT},
)
# All that the first pass takes.
TABLES = {
    "posts": Table(
        {name: POSTS.needed[name] for name in ("id", "topic_id", "post_number", "post_type", "deleted_at")}
    ),
    "topics": Table(
        {"id": _NUMBER, "category_id": _NUMBER, "title": _TEXT, "archetype": _TEXT}
        | {"visible": _FLAG, "deleted_at": TIME},
        {"slug": _TEXT, "closed": _FLAG, "archived": _FLAG, "bumped_at": TIME},
    ),
    "categories": Table({"id": _NUMBER, "name": _TEXT, "read_restricted": _FLAG}, {"topic_id": _NUMBER}),
    "users": Table(
        {"id": _NUMBER, "username": _TEXT}, {"name": _TEXT, "suspended_till": TIME, "silenced_till": TIME}
    ),
    "tags": Table({"id": _NUMBER, "name": _TEXT}),
    "topic_tags": Table({"topic_id": _NUMBER, "tag_id": _NUMBER}),
    "tag_group_memberships": Table({"tag_id": _NUMBER, "tag_group_id": _NUMBER}),
    "tag_group_permissions": Table({"tag_group_id": _NUMBER, "group_id": _NUMBER}),
    "discourse_solved_topic_answers": Table({"answer_post_id": _NUMBER}),
    "discourse_solved_solved_topics": Table({}, {"answer_post_id": _NUMBER}),
    "topic_custom_fields": _named_values(ACCEPTED_FIELD),
    "backup_metadata": _named_values("base_url"),
    "site_settings": _named_values("enable_names"),
}


def parts(path: Path, tables: Mapping[str, Table]) -> Iterator[tuple[str, pl.DataFrame]]:
    """One pass through the backup, for these tables a part at a time."""
    kinds = {name: {**table.needed, **table.optional} for name, table in tables.items()}
    for name, text in read_tables(path, dump_blocks(path), kinds, stops_early=len(kinds) == 1):
        table = tables[name]
        if lacking := [one for one in table.needed if one not in text.columns]:
            raise not_a_backup(path, f"its table {name} has no column {lacking[0]}")
        text = text.filter(pl.col("name").is_in(table.names)) if table.names else text
        try:
            yield name, text.select(_cells(text, column, kind) for column, kind in kinds[name].items())
        except pl.exceptions.PolarsError:
            raise ThreadwiseError(
                f"{path} is damaged: its table {name} has a number, time or flag that is none. {AS_WRITTEN}"
            ) from None


def no_rows(name: str) -> pl.DataFrame:
    return pl.DataFrame(schema={**TABLES[name].needed, **TABLES[name].optional})


def not_a_backup(path: Path, why: str) -> ThreadwiseError:
    return ThreadwiseError(
        f"{path} is a PostgreSQL dump, but not a whole Discourse backup: {why}. "
        "For another forum, load it and export its table of posts as CSV."
    )


def _cells(text: pl.DataFrame, name: str, kind: pl.DataType) -> pl.Expr:
    cells = pl.col(name)
    if name not in text.columns:
        return pl.repeat(None, pl.len(), dtype=kind).alias(name)
    if kind == _FLAG:
        return cells.replace_strict({"t": True, "f": False}, return_dtype=kind)
    if kind == TIME:
        # Discourse keeps UTC, with no zone. The API cuts a time to milliseconds, as this does.
        finite = cells.replace("infinity", "9999-01-01 00:00:00").str.strip_suffix("+00")
        return finite.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="ms", time_zone="UTC")
    return unescaped(cells) if kind == _TEXT else cells.cast(kind)
