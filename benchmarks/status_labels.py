"""The model-labelled threads that the status model learns from.

They are the training threads of the folder of real data, the further real threads of status_labels.csv,
which holds only ids and labels, the synthetic status_threads.txt and status_phrases.toml, and some Stack
Exchange questions. None is a test thread.
"""

import json
import random
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
from real_data import DATA, real_posts

from threadwise.posts import IS_QUESTION, Post, conform, in_threads, to_table
from threadwise.sources.recognise import read_posts

FORUMS = ("redash", "urho3d")
# Every question of these seeks help. Without them, a subject new to the model looks like chat.
_DUMPS, _DUMP_QUESTIONS = ("ai-2017", "beer.stackexchange.com.7z", "cardano-2021", "gadgets-2010"), 200
_OPENINGS = 3
_HERE = Path(__file__).parent
_STATUSES = {"o": "open", "w": "waiting", "a": "answered", "s": "solved", "n": "not_a_question"}
_ACTS = {"+": "attempts", "?": "inquires", "-": "chats"}


def labelled_posts() -> pl.DataFrame:
    """A frame from `in_threads` with each post's `source`, its `act` and the `status` after it.

    Each thread runs to its last labelled post, and the labels of the others are null. `sampled` marks the
    forums' training threads: the further ones were picked for being hard.
    """
    further = pl.read_csv(_HERE / "status_labels.csv", infer_schema=False).with_columns(sampled=False)
    synthetic, synthetic_labels = _synthetic()
    sources = {
        dump: read_posts(DATA / "dumps" / dump).filter(IS_QUESTION).head(_DUMP_QUESTIONS) for dump in _DUMPS
    }
    asked = [
        posts.select("id", status=pl.lit("open"), source=pl.lit(dump)) for dump, posts in sources.items()
    ]
    labels = pl.concat([*map(_training_labels, FORUMS), further, synthetic_labels, *asked], how="diagonal")
    sources |= {forum: real_posts(forum) for forum in FORUMS}
    sources |= {
        "mail": read_posts(DATA / "mail"),
        "zulip": _zulip(),
        "synthetic": synthetic,
    }
    posts = pl.concat(
        in_threads(conform(posts))
        .join(labels.filter(source=source), on="id", how="left", maintain_order="left")
        .filter(pl.coalesce("status", "act").backward_fill().over("thread").is_not_null())
        .with_columns(
            pl.col("sampled").fill_null(False), source=pl.lit(source), synthetic=source == "synthetic"
        )
        for source, posts in sources.items()
    )
    own = ("id", "parent_id", "thread", "author", "asker")
    return posts.with_columns((pl.col("source") + " " + pl.col(name)).alias(name) for name in own)


def _training_labels(forum: str) -> pl.DataFrame:
    labels = pl.read_csv(DATA / "statuses" / f"{forum}-train.csv", schema_overrides={"id": pl.String})
    return labels.select(
        "id", "status", act=pl.when("best").then(pl.lit("attempts")), source=pl.lit(forum), sampled=True
    )


def _zulip() -> pl.DataFrame:
    posts = []
    for file in sorted(DATA.glob("chat/zulip/*/*.json")):
        messages = json.loads(file.read_bytes())
        for place, message in enumerate(messages):
            parent = str(messages[0]["id"]) if place else None
            sent = datetime.fromtimestamp(message["timestamp"], UTC)
            posts.append(
                Post(str(message["id"]), parent, message["sender_full_name"], sent, body=message["content"])
            )
    return to_table(posts)


def _synthetic() -> tuple[pl.DataFrame, pl.DataFrame]:
    lines = (_HERE / "status_threads.txt").read_text("utf-8").splitlines()
    posts, labels = [], []
    for number, line in enumerate(
        [*(line for line in lines if not line.startswith("#")), *_phrase_threads()]
    ):
        who, code, text, id = line[0], line[1], line[3:], str(number)
        sent = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=number)
        if who == "Q":
            question, (category, title, body) = id, text.split(" | ")
            posts.append(Post(id, None, f"A{id}", sent, title=title, body=body, category=category))
        else:
            posts.append(Post(id, question, f"{who}{question}", sent, body=text))
        if code in _STATUSES:
            status = _STATUSES[code]
        elif code == "+" and status in ("open", "waiting"):
            status = "answered"
        elif code == "?" and status == "open":
            status = "waiting"
        labels.append((id, status, _ACTS.get(code), "synthetic", False))
    return to_table(posts), pl.DataFrame(labels, ["id", "status", "act", "source", "sampled"], orient="row")


def _phrase_threads() -> Iterator[str]:
    """The lines of a short thread for each of the phrases, after each of a few openings."""
    listed = tomllib.loads((_HERE / "status_phrases.toml").read_text("utf-8"))
    phrases = {name: [phrase.strip() for phrase in text.split("|")] for name, text in listed.items()}
    chance = random.Random(0)
    for code, label in (_STATUSES | _ACTS).items():
        for phrase in phrases.get(label, ()):
            for opening in chance.sample(phrases["openings"], _OPENINGS):
                yield f"Qo  |  | {chance.choice(phrases['questions'])}"
                if code in _STATUSES:
                    yield f"b+ {chance.choice(phrases['attempts'])}"
                yield f"{'A' if code in _STATUSES else 'b'}{code} {opening} {phrase}"
