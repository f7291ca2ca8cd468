"""What became of each ask."""

from collections import Counter
from datetime import datetime, timedelta
from enum import StrEnum, auto

import polars as pl

from threadwise.insights.marks import REST_DAYS
from threadwise.posts import has_time_of_day
from threadwise.threads.status import HAS_ANSWER

# Someone has not ignored an ask if another answered before they had this long to see it.
_TIME_TO_SEE = timedelta(1)


class Outcome(StrEnum):
    answered_by_them = auto()
    # Which may be the asker.
    answered_by_another = auto()
    # They posted, as to ask for details, and nobody has answered.
    replied = auto()
    unanswered = auto()
    # The posts of the days since the ask are not all in yet.
    pending = auto()
    # It needed no ask.
    already_answered = auto()


def outcomes(asks: pl.DataFrame, turns: pl.DataFrame, known_until: datetime) -> pl.DataFrame:
    """`asks`, which have `id`, `user` and `made`, each with its `outcome` by its thread's `turns`.

    Also the `post` that settled it, the `hours` until that, whether they `responded` in any way, and whether
    they `ignored` it. No post after `known_until` has been imported.
    """
    posted, made = pl.col("posted"), pl.col("made")
    # A post with a bare date may be from any time of its day.
    since = made if has_time_of_day(turns["posted"]) else made.dt.truncate("1d")
    is_later = (posted >= since) & (pl.col("post") != pl.col("id"))
    is_theirs = is_later & pl.col("author").eq_missing(pl.col("user"))
    settles = is_later & (pl.col("answers") | (HAS_ANSWER & (pl.col("decided_by") == pl.col("post"))))
    events = {"theirs": is_theirs & settles, "any": settles, "reply": is_theirs}
    courses = (
        asks.join(turns.rename({"id": "post", "thread": "id"}), on="id", maintain_order="right")
        .group_by("id", "user")
        .agg(
            *(pl.struct("post", "posted").filter(test).first().alias(name) for name, test in events.items()),
            had_answer=HAS_ANSWER.filter(~is_later).last(),
        )
    )
    theirs, by_anyone, reply = (pl.col(name).struct["posted"] for name in events)
    is_over = made + timedelta(REST_DAYS) <= known_until
    tests = {
        Outcome.answered_by_them: theirs.is_not_null(),
        Outcome.answered_by_another: by_anyone.is_not_null(),
        Outcome.already_answered: pl.col("had_answer"),
        Outcome.replied: reply.is_not_null(),
        Outcome.unanswered: is_over,
        Outcome.pending: pl.lit(True),
    }
    was_needed = ~pl.col("had_answer") & (by_anyone > made + _TIME_TO_SEE).fill_null(True)
    return asks.join(courses, on=["id", "user"], maintain_order="left").select(
        *asks.columns,
        outcome=pl.coalesce(pl.when(test).then(pl.lit(outcome.value)) for outcome, test in tests.items()),
        post=pl.coalesce(pl.col(name).struct["post"] for name in events),
        hours=((pl.coalesce(theirs, by_anyone, reply) - made) / timedelta(hours=1)).clip(0),
        responded=reply.is_not_null(),
        ignored=reply.is_null() & is_over & was_needed.fill_null(False),
    )


def ignored_in_a_row(asks: pl.DataFrame) -> Counter[str]:
    """From `outcomes`: how many asks each user has ignored since the last that they responded to."""
    latest_response = pl.col("made").filter("responded").max().over("user")
    return Counter(asks.filter("ignored", (pl.col("made") > latest_response).fill_null(True))["user"])
