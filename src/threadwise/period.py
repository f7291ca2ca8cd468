"""A stretch of time, as every count and the list of threads behind it cut it."""

from calendar import monthrange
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

    @classmethod
    def of_months(cls, until: datetime, months: int) -> "Period":
        """The calendar months before `until`, which begins one."""
        return cls(add_months(until, -months), until)

    @property
    def months(self) -> int | None:
        """How many calendar months it is, if it is whole ones."""
        if not (starts_a_month(self.since) and starts_a_month(self.until)):
            return None
        return 12 * (self.until.year - self.since.year) + self.until.month - self.since.month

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

    def years_earlier(self, years: int) -> "Period":
        return Period(add_months(self.since, -12 * years), add_months(self.until, -12 * years))

    def before(self) -> "Period":
        """As long, and ending where this begins."""
        return self.earlier(self.length)

    def holds(self, column: str) -> pl.Expr:
        return between(column, self.since, self.until)


def starts_a_month(time: datetime) -> bool:
    return time == midnight(time).replace(day=1)


def add_months(time: datetime, months: int) -> datetime:
    year, month = divmod(12 * time.year + time.month - 1 + months, 12)
    return time.replace(year=year, month=month + 1, day=min(time.day, monthrange(year, month + 1)[1]))


def midnight(time: datetime) -> datetime:
    """The start of its day."""
    return time.replace(hour=0, minute=0, second=0, microsecond=0)
