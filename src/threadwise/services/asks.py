"""The asks that were made: what became of them, and how much room they leave each user."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.outreach.availability import REMEMBERED, WEEK, Availability, absences
from threadwise.outreach.outcomes import outcomes
from threadwise.services.activity import Activities
from threadwise.services.categories import Categories
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store


@dataclass(frozen=True)
class Asks:
    store: Store
    derived: Registry
    statuses: Statuses
    categories: Categories
    activities: Activities

    def known_until(self, clock: datetime) -> datetime:
        """Nobody is judged on days whose posts have not been imported."""
        newest = self.store.require_newest()
        return min(clock, max(newest, self.store.sources.last_synced() or newest))

    def outcomes(self, clock: datetime, within: timedelta | None = None) -> pl.DataFrame:
        """The `outcomes` of the asks up to `clock`, the newest first."""
        made = pl.col("made")
        asks = self.store.decisions.marks().filter(made <= clock, mark="asked")["id", "user", "made"]
        asks = asks if within is None else asks.filter(made > clock - within)
        # A question that has been deleted has no turns, and its asks no outcome.
        stored = self.store.get(asks["id"].unique(), ["id"])["id"]
        return outcomes(asks, self.statuses.turns(stored, clock), self.known_until(clock))

    def availability(self, now: datetime, clock: datetime, default_limit: int) -> Availability:
        """Answers are counted back from the data's `now`, and asks from the real `clock`."""
        key = "answers of the week", now, self.categories.left_out()
        return Availability(
            self.store.roster.members(),
            self.outcomes(clock, REMEMBERED),
            self.derived.memo(key, lambda: self.activities.answers_in(now, WEEK.days)),
            absences=absences(self.store, clock),
            clock=clock,
            default_limit=default_limit,
        )
