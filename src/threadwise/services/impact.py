"""What became of the asks, and whether asking helps."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import cast

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.outreach.availability import REMEMBERED, WEEK
from threadwise.outreach.effects import Comparison, compare
from threadwise.outreach.outcomes import Outcome, ignored_in_a_row
from threadwise.posts import TimeLike
from threadwise.present.impact import impact_summary
from threadwise.services.activity import Activities
from threadwise.services.asks import Asks
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses
from threadwise.services.terms import Terms
from threadwise.store.database import Store


@dataclass(frozen=True)
class Impact:
    # Posts are known up to this time, and nothing later is judged.
    known_until: datetime
    # The newest first: the question's `id` and `title`, `user`, `name`, when it was `made`, its `outcome`,
    # the `post` that settled it, and the `hours` until that.
    asks: pl.DataFrame
    # How many asks had each outcome.
    outcomes: dict[str, int]
    # Until the user who was asked answered, where they did.
    median_hours: float | None
    # The most asked first: `user`, `name`, `asked`, `answered`, `median_hours`, and `ignored` in a row.
    users: pl.DataFrame
    # The share of questions that is being held out.
    holdout: float
    # None unless there has been a holdout.
    comparison: Comparison | None
    # Those in a holdout, the newest first: `id`, `title`, when it `entered`, whether it was `held_out`,
    # whether anyone `was_asked`, its `first_answer`, and whether it is `counted` yet.
    questions: pl.DataFrame
    summary: list[str]


@dataclass(frozen=True)
class Impacts:
    store: Store
    derived: Registry
    clock: Clock
    labels: Labels
    statuses: Statuses
    activities: Activities
    terms: Terms
    asks: Asks

    def impact(self, *, at: TimeLike | None = None) -> Impact:
        """What became of each ask and, if questions were held out, whether asking helps."""
        clock = self.clock.real(at)
        share = running.share if (running := self.terms.running_holdout(clock)) else 0.0
        known_until, asks = self.asks.known_until(clock), self.asks.outcomes(clock)
        holdouts = [one for one in self.store.terms.holdouts() if one.started <= clock]
        since = min((one.started - one.wait for one in holdouts), default=None)
        entered = self._entrants(since, known_until, asks)
        comparison = compare(entered.filter("counted"), holdouts[-1].share) if holdouts else None
        weeks = (known_until - holdouts[-1].started) / WEEK if share else 0
        pace = entered.filter(pl.col("entered") >= holdouts[-1].started).height / weeks if weeks >= 1 else 0
        counts = Counter(asks["outcome"])
        outcomes = {outcome.value: counts[outcome] for outcome in Outcome}
        median = cast(float | None, asks.filter(outcome=Outcome.answered_by_them.value)["hours"].median())
        return Impact(
            known_until,
            self.labels.with_names(self._titled(asks.drop("responded", "ignored"))),
            outcomes,
            median,
            self.labels.with_names(_by_user(asks, clock)),
            share,
            comparison,
            self._titled(entered.drop("released", "share")),
            impact_summary(outcomes, median, comparison, is_running=bool(share), weekly=pace),
        )

    def _entrants(self, since: datetime | None, now: datetime, asks: pl.DataFrame) -> pl.DataFrame:
        questions = self.derived.get(QUESTIONS)
        ids = questions["id"][questions["created"].search_sorted(since) if since else questions.height :]
        entered = self.terms.entrants(
            self.activities.of(ids, now).threads, self.statuses.turns(ids, now), now
        )
        first_asks = asks.group_by(thread="id").agg(pl.min("made"))
        return (
            entered.join(first_asks, on="thread", how="left")
            .select(
                pl.col("thread").alias("id"),
                *("entered", "released", "share", "held_out"),
                was_asked=(pl.col("made") < pl.col("released")).fill_null(False),
                first_answer="first_answer",
                counted=pl.col("released") <= now,
            )
            .sort("entered", "id", descending=True)
        )

    def _titled(self, frame: pl.DataFrame) -> pl.DataFrame:
        titles = self.labels.with_titles(self.store.get(frame["id"].unique(), ["id", "title"]), "id")
        return titles.join(frame, on="id", maintain_order="right")


def _by_user(asks: pl.DataFrame, clock: datetime) -> pl.DataFrame:
    is_theirs = pl.col("outcome") == Outcome.answered_by_them.value
    ignored = dict(ignored_in_a_row(asks.filter(pl.col("made") > clock - REMEMBERED)))
    return (
        asks.group_by("user")
        .agg(
            asked=pl.len().cast(pl.Int64),
            answered=is_theirs.sum().cast(pl.Int64),
            median_hours=pl.col("hours").filter(is_theirs).median(),
        )
        .with_columns(ignored=pl.col("user").replace_strict(ignored, default=0, return_dtype=pl.Int64))
        .sort("asked", "answered", "user", descending=[True, True, False])
    )
