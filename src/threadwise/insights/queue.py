"""The questions that still need an answer."""

from collections.abc import Mapping

import polars as pl

from threadwise.threads.status import Status


def triage(threads: pl.DataFrame, set_aside: Mapping[str, str]) -> pl.DataFrame:
    """An `Activity`'s threads, each with its `state`, and why it is `left_out` of the queue if it is."""
    status = pl.col("status")
    mark = pl.col("thread").replace_strict(dict(set_aside), default=None, return_dtype=pl.String)
    reasons = {
        "not questions": ~pl.col("is_question"),
        "solved": status == Status.solved,
        "answered": status == Status.answered,
        "closed": pl.col("closed"),
    }
    return threads.with_columns(
        left_out=pl.coalesce(
            *(pl.when(test).then(pl.lit(name)) for name, test in reasons.items()),
            mark,
            pl.when(status == Status.waiting).then(pl.lit(Status.waiting.value)),
        ),
        state=pl.when(status == Status.waiting)
        .then(pl.lit("asked for details"))
        .when(pl.col("replies") == 0)
        .then(pl.lit("no replies"))
        .when(pl.col("first_answer").is_not_null())
        .then(pl.lit("asker still stuck"))
        .otherwise(pl.lit("no real answer")),
    )
