"""Counts over all of a community's posts, which add up thread by thread, and so can be kept up to date."""

from collections import Counter

import polars as pl

HISTOGRAM_TOP = 10
HISTOGRAMS = (
    BY_REPLIES := "questions by their replies",
    BY_TAGS := "questions by their tags",
    BY_USER := "users by their replies",
    BY_SCORE := "replies by their score",
)
# By a count's name, or by a histogram's name and one of its values.
Counts = Counter[str]
_ASKS = pl.col("is_question")


def counts_of_threads(posts: pl.DataFrame) -> Counts:
    """From the census's rows for whole threads."""
    threads = (
        posts.lazy()
        .group_by("thread")
        .agg(pl.len(), asked=_ASKS.any(), accepted=pl.col("accepted").any())
        .filter("asked")
        .select("accepted", replies=pl.col("len") - 1)
        .collect()
    )
    totals = posts.select(
        questions=_ASKS.sum(),
        replies=(~_ASKS).sum(),
        orphans=pl.col("is_orphan").sum(),
        labelled=pl.col("is_labelled").sum(),
        timed=(pl.col("created") != pl.col("created").dt.truncate("1d")).sum(),
    )
    return Counter(
        {
            **totals.row(0, named=True),
            "accepted": threads["accepted"].sum(),
            **_binned(BY_REPLIES, threads["replies"]),
            **_binned(BY_TAGS, posts["tags"].list.len().filter(posts["is_question"])),
            **_binned(BY_SCORE, posts["score"].filter(~posts["is_question"])),
        }
    )


def users_of(posts: pl.DataFrame) -> pl.DataFrame:
    """Each `user` of the census's rows, their `questions` and `replies`, `first_seen` and `last_seen`."""
    return (
        posts.lazy()
        .drop_nulls("author")
        .group_by(user="author")
        .agg(pl.len(), questions=_ASKS.sum(), first_seen=pl.min("created"), last_seen=pl.max("created"))
        .with_columns(
            pl.col("questions").cast(pl.Int32), replies=(pl.col("len") - pl.col("questions")).cast(pl.Int32)
        )
        .select("user", "questions", "replies", "first_seen", "last_seen")
        .collect()
    )


def counts_of_users(users: pl.DataFrame) -> Counts:
    replies = users["replies"].filter(users["replies"] > 0)
    totals = {"users": users.height, "askers": int((users["questions"] > 0).sum()), "repliers": len(replies)}
    return Counter(totals | _binned(BY_USER, replies))


def tags_of(posts: pl.DataFrame) -> pl.DataFrame:
    """Each `tag`, and its `uses`."""
    tags = posts["tags"].explode().drop_nulls().rename("tag")
    return tags.value_counts(name="uses").cast({"uses": pl.Int64})


def in_bin(counts: Counts, measure: str, value: int) -> int:
    return counts[f"{measure}: {value}"]


def histograms(counts: Counts) -> pl.DataFrame:
    """`measure`, `value` and `count`."""
    names = {-1: "<0", HISTOGRAM_TOP: f"{HISTOGRAM_TOP}+"}
    rows = [
        (measure, names.get(value, str(value)), count)
        for measure in HISTOGRAMS
        for value in range(-1, HISTOGRAM_TOP + 1)
        if (count := in_bin(counts, measure, value))
    ]
    return pl.DataFrame(rows, {"measure": pl.String, "value": pl.String, "count": pl.UInt32}, orient="row")


def _binned(measure: str, values: pl.Series) -> dict[str, int]:
    counts = values.drop_nulls().cast(pl.Int64).clip(-1, HISTOGRAM_TOP).value_counts()
    return {f"{measure}: {value}": count for value, count in counts.iter_rows()}
