"""The health report's view of the last few years."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import polars as pl

from threadwise.derived.census import CENSUS
from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.insights.long_run import DAYS_READ, History, LongRun
from threadwise.period import Period
from threadwise.services.activity import Activities
from threadwise.services.categories import Categories
from threadwise.services.labels import Labels
from threadwise.store.database import Store
from threadwise.store.roster import Role

# A community with more threads than this in four years is followed over a shorter time.
MOST_THREADS = 100_000
_ANSWERERS_LISTED = 8


@dataclass(frozen=True)
class LongRuns:
    store: Store
    derived: Registry
    labels: Labels
    categories: Categories
    activities: Activities

    def up_to(self, now: datetime) -> LongRun:
        core = [user for user, member in self.store.roster.members().items() if member.role == Role.core]
        key = "long run", now, self.categories.left_out(), tuple(core)
        return self.derived.memo(key, lambda: self._summed(self._history(now), core))

    def _history(self, now: datetime) -> History:
        return self.derived.memo(("history", now, self.categories.left_out()), lambda: self._read(now))

    def _read(self, now: datetime) -> History:
        asked = self.derived.get(QUESTIONS)["created"]
        asked = asked[: asked.search_sorted(now, "right")]
        days = DAYS_READ if len(asked) <= MOST_THREADS else min(DAYS_READ, (now - asked[-MOST_THREADS]).days)
        exam = self.activities.ungrouped(now, days)
        start = max(exam.oldest, now - timedelta(days))
        users = self.derived.get(CENSUS).users.all()
        arrivals = users.filter(pl.col("first_seen") >= start, ~pl.col("is_bot"))["user", "first_seen"]
        return History(replace(exam, oldest=start), arrivals)

    def _summed(self, history: History, chosen: list[str]) -> LongRun:
        periods, now = history.periods(), history.exam.now
        whole = Period(periods[0].since, periods[-1].until) if periods else Period.ending(now, 0)
        core = chosen or history.stand_ins(whole)
        busiest = history.busiest(whole, _ANSWERERS_LISTED)
        shares = [[history.share(user, period).value for period in periods] for user in busiest["user"]]
        answerers = busiest.with_columns(
            is_core=pl.col("user").is_in(core), shares=pl.Series(shares, dtype=pl.List(pl.Float64))
        )
        changes = history.changes()
        names = self.store.users.names(change.user for change in changes if change.user)
        return LongRun(
            [replace(change, name=names.get(change.user or "")) for change in changes],
            history.stretches(core),
            whole if periods else None,
            core,
            bool(chosen),
            self.labels.with_names(answerers),
        )
