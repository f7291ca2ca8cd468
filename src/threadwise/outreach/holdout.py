"""Which questions take part in a holdout, and in which arm.

Nothing is recorded as a question enters. Its arm follows from its lot, and its entry from what was posted
before it fell due, so neither depends on when the queue was looked at, nor on who was in fact asked.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

import polars as pl

from threadwise.posts import TIME
from threadwise.store.terms import Holdout
from threadwise.threads.status import Status

# How long a held-out question goes unasked, and how long both arms are watched.
HELD_FOR = timedelta(3)
_PERIODS = pl.Schema({"started": TIME, "ended": TIME, "share": pl.Float64(), "wait": pl.Duration("ms")})


def entrants(
    threads: pl.DataFrame,
    turns: pl.DataFrame,
    holdouts: Sequence[Holdout],
    lots: Callable[[Iterable[str]], list[float]],
    now: datetime,
) -> pl.DataFrame:
    """Those of an `Activity`'s threads that fell due during a holdout, unanswered and waiting for a reply.

    Each has its `thread`, `first_answer`, when it `entered`, when it is `released`, the `share` that was held
    out then, and whether it is `held_out`. Those of a holdout that ended before their release are left out.
    """
    periods = pl.DataFrame([tuple(vars(one).values()) for one in holdouts], _PERIODS, orient="row")
    entered, released = pl.col("entered"), pl.col("released")
    due = (
        threads.filter("is_question")
        .join(periods, how="cross", maintain_order="left_right")
        .with_columns(entered=pl.col("asked") + pl.col("wait"))
        .with_columns(released=entered + HELD_FOR)
        .filter(
            entered.is_between("started", pl.lit(now)),
            ((released <= pl.col("ended")) | (pl.col("ended") > now)).fill_null(True),
            (pl.col("first_answer") > entered).fill_null(True),
        )
        .unique("thread", keep="first", maintain_order=True)
    )
    askers_turn = (
        turns.join(due["thread", "entered"], on="thread", maintain_order="left")
        .filter(pl.col("posted") <= entered)
        .unique("thread", keep="last")
        .filter(status=Status.waiting.value)
    )
    due = due.join(askers_turn, on="thread", how="anti", maintain_order="left")
    lot = pl.Series(lots(due["thread"]), dtype=pl.Float64)
    return due.select(
        "thread", "first_answer", "entered", "released", "share", held_out=pl.col("share") > lot
    )
