"""The questions that still need an answer, and who to ask about each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from enum import Enum, auto

import polars as pl

from threadwise.insights.assignment import assign
from threadwise.routing.live.adviser import Suggestion
from threadwise.routing.reasons import TRACK_RECORD
from threadwise.threads.status import Status

# Nobody is suggested who has not posted for this long.
GONE_DAYS = 90


class Shortfall(Enum):
    """Why a question has nobody to ask."""

    full_weeks = auto()
    nobody_left = auto()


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


def worth_asking(one: Suggestion, now: datetime) -> bool:
    """Still around, and with an answer to their name. The router also ranks users who have only asked."""
    has_answered = any(reason.kind in TRACK_RECORD for reason in one.reasons)
    return has_answered and now - one.last_active <= timedelta(GONE_DAYS)


def share_out(
    candidates: Sequence[Sequence[Suggestion]], asked: Counter[str], max_per_user: int, each: int
) -> list[list[Suggestion]]:
    """Each question's users, likeliest first, within what is left of everyone's week."""
    chances = [{one.user: one.chance or 0.0 for one in some} for some in candidates]
    room = {user: max_per_user - asked[user] for some in chances for user in some}
    chosen = assign(chances, room, each)
    return [
        [one for one in some if one.user in users] for some, users in zip(candidates, chosen, strict=True)
    ]


def shortfalls(
    candidates: Sequence[Sequence[Suggestion]], chosen: Sequence[Sequence[Suggestion]]
) -> Counter[Shortfall]:
    unserved = (some for some, users in zip(candidates, chosen, strict=True) if not users)
    return Counter(Shortfall.full_weeks if some else Shortfall.nobody_left for some in unserved)


def load_table(chosen: Sequence[Sequence[Suggestion]], asked: Counter[str]) -> pl.DataFrame:
    suggested = Counter(one.user for some in chosen for one in some)
    rows = [(user, asked[user], suggested[user]) for user in asked | suggested]
    schema = {"user": pl.String, "asked": pl.Int64, "suggested": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row").sort(-pl.col("asked") - pl.col("suggested"), "user")
