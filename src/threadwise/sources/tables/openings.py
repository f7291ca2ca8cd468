"""A table of threads that has only their titles, whose opening posts are in the table of replies."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

import polars as pl

from threadwise.posts import conform
from threadwise.sources.protocol import Batch

# What a question takes from its opening post, where its own table has no such column.
_TAKEN = ("body", "score", "author", "author_name")
_SAME_MOMENT = timedelta(minutes=1)


def find_openings(questions: Iterable[Batch], replies: Iterable[Batch]) -> pl.DataFrame | None:
    """The first replies that their askers wrote as they asked. None unless most threads begin so."""
    firsts = [_firsts(batch.posts) for batch in replies]
    asked = [
        conform(batch.posts).select(parent_id="id", asker="author", asked="created") for batch in questions
    ]
    if not (firsts and asked):
        return None
    pairs = _firsts(pl.concat(firsts, how="diagonal")).join(pl.concat(asked), on="parent_id")
    created = pl.col("created")
    # Where no author is given, a date with no time of day proves nothing.
    is_askers = pl.coalesce(conform(pairs)["author"] == pairs["asker"], created != created.dt.truncate("1d"))
    openings = pairs.filter(is_askers, (created - pl.col("asked")).abs() <= _SAME_MOMENT)
    return openings.unique("parent_id") if 2 * openings.height > pairs.height else None


def with_openings(questions: Batch, openings: pl.DataFrame) -> Batch:
    posts = questions.posts
    taken = [name for name in _TAKEN if name in openings.columns and name not in posts.columns]
    texts = openings.select(*taken, id="parent_id")
    return replace(questions, posts=posts.join(texts, on="id", how="left", maintain_order="left"))


def without_openings(replies: Batch, openings: pl.DataFrame) -> Batch:
    ids = openings["id"].implode()
    posts = replies.posts.filter(~pl.col("id").is_in(ids).fill_null(False))
    if "reply_to" in posts.columns:
        posts = posts.with_columns(reply_to=pl.when(~pl.col("reply_to").is_in(ids)).then("reply_to"))
    return replace(replies, posts=posts, may_be_empty=True)


def _firsts(replies: pl.DataFrame) -> pl.DataFrame:
    return replies.sort("created", nulls_last=True, maintain_order=True).unique("parent_id", keep="first")
