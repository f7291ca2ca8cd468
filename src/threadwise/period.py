"""A stretch of time, as every count and the list of threads behind it cut it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from threadwise.posts import between

# Times are stored to the millisecond.
TICK = timedelta(milliseconds=1)


@dataclass(frozen=True)
class Period:
    """From `since` on, and before `until`."""

    since: datetime
    until: datetime

    @classmethod
    def ending(cls, last: datetime, days: int) -> "Period":
        """The `days` up to and including the moment `last`."""
        return cls(last + TICK - timedelta(days), last + TICK)

    @classmethod
    def of_whole_days(cls, last: datetime, days: int) -> "Period":
        """The `days` up to and including the day of `last`."""
        until = midnight(last) + timedelta(1)
        return cls(until - timedelta(days), until)

    @property
    def last(self) -> datetime:
        return self.until - TICK

    @property
    def length(self) -> timedelta:
        return self.until - self.since

    @property
    def days(self) -> int:
        return round(self.length / timedelta(1))

    def earlier(self, by: timedelta) -> "Period":
        return Period(self.since - by, self.until - by)

    def before(self) -> "Period":
        """As long, and ending where this begins."""
        return self.earlier(self.length)

    def holds(self, column: str) -> pl.Expr:
        return between(column, self.since, self.until)


def midnight(time: datetime) -> datetime:
    """The start of its day."""
    return time.replace(hour=0, minute=0, second=0, microsecond=0)
