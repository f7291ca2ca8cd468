"""When a question has waited long enough to be worth an ask."""

from datetime import timedelta
from typing import cast

import polars as pl

# The wait is learned from this many questions, each of which has had a week to be answered.
QUESTIONS_READ, TIME_GIVEN = 300, timedelta(7)
_MOST_ANSWERS, _LEAST_ANSWERED = 2 / 3, 20
_SHORTEST, _LONGEST, UNLEARNED = timedelta(hours=1), timedelta(hours=72), timedelta(hours=24)


def usual_wait(threads: pl.DataFrame) -> timedelta | None:
    """The whole hours in which most first answers came, among an `Activity`'s threads. None from too few."""
    waits = threads.filter("is_question", pl.col("replies") > 0).select(
        pl.col("first_answer") - pl.col("asked")
    )
    hours = waits.filter(pl.first() <= TIME_GIVEN).to_series().dt.total_seconds() / 3_600
    if len(hours) < _LEAST_ANSWERED:
        return None
    usual = timedelta(hours=cast(float, hours.ceil().quantile(_MOST_ANSWERS, "higher")))
    return min(max(usual, _SHORTEST), _LONGEST)


def waiting_since(turns: pl.DataFrame) -> pl.DataFrame:
    """Each `thread`, and `since` when it has had its present status.

    When an asker comes back, whoever was helping gets the usual time to return before another is asked.
    """
    changes = pl.col("status").ne_missing(pl.col("status").shift().over("thread"))
    return turns.filter(changes).group_by("thread").agg(since=pl.col("posted").last())
