"""The period that a report covers, and the one that it is compared with."""

import re
from datetime import UTC, datetime, timedelta

from threadwise.errors import ThreadwiseError
from threadwise.period import TICK, Period, add_months, midnight
from threadwise.posts import TimeLike, to_time
from threadwise.present.words import dates

DEFAULT_DAYS, _LONGEST_DAYS = 90, 36_500
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_NAMED = re.compile(
    r"(?P<year>(?:19|2\d)\d\d)(?:-?q(?P<quarter>[1-4])|-(?P<month>0?[1-9]|1[0-2]))?", re.ASCII
)


def choose_periods(
    history: Period, named: str | None, days: int | None, since: TimeLike | None, until: TimeLike | None
) -> tuple[Period, Period]:
    """The period asked for, cut to the community's `history`, and the one before it."""
    if named is not None and (days is not None or since or until):
        raise ThreadwiseError("Give either a named period, or dates and a number of days, but not both.")
    wanted = _dated(history, days, since, until) if named is None else _named(history, named)
    if wanted.since >= history.until or wanted.until <= history.since:
        raise ThreadwiseError(f"No posts fall in that period. They run from {dates(history)}.")
    # Days that have yet to come would pass for a fall.
    end = wanted.until if wanted.last < midnight(history.last) + timedelta(1) else history.until
    period = Period(max(wanted.since, midnight(history.since)), end)
    return period, Period.of_months(period.since, period.months) if period.months else period.before()


def _dated(history: Period, days: int | None, since: TimeLike | None, until: TimeLike | None) -> Period:
    if days is not None and since and until:
        raise ThreadwiseError("Give two of the start, the end and the number of days, but not all three.")
    if days is not None and not 1 <= days <= _LONGEST_DAYS:
        raise ThreadwiseError(f"A report covers from 1 to {_LONGEST_DAYS:,} days.")
    start, end = (_believable(to_time(time)) if time else None for time in (since, until))
    if start and end and end <= start:
        raise ThreadwiseError("The period must end after it starts.")
    if start:
        return Period(start, end or (start + timedelta(days) if days else history.until))
    return Period.ending(min(end or history.until, history.until) - TICK, days or DEFAULT_DAYS)


def _believable(time: datetime) -> datetime:
    return min(max(time, datetime(1900, 1, 1, tzinfo=UTC)), datetime(9000, 1, 1, tzinfo=UTC))


def _named(history: Period, name: str) -> Period:
    text = name.strip().lower()
    if months := _MONTHS_IN.get(text):
        today = midnight(history.last) + timedelta(1)
        return Period.of_months(add_months(today.replace(day=1), -((today.month - 1) % months)), months)
    if not (found := _NAMED.fullmatch(text)):
        raise ThreadwiseError(
            f"{name!r} is not a period. Write it as 2024, 2024-Q3 or 2024-07, or as month, quarter or year."
        )
    months = 3 if found["quarter"] else 1 if found["month"] else 12
    first = 3 * int(found["quarter"]) - 2 if found["quarter"] else int(found["month"] or 1)
    start = datetime(int(found["year"]), first, 1, tzinfo=UTC)
    return Period(start, add_months(start, months))
