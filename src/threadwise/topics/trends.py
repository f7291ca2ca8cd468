"""Topics over time, and which are rising or falling beyond noise."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.errors import ThreadwiseError
from threadwise.period import Period, midnight
from threadwise.posts import TIME, check_zone, has_time_of_day
from threadwise.topics.periods import period_name, period_number, period_range
from threadwise.topics.settings import TimeBin

FALSE_DISCOVERY_RATE = 0.05
_MOST_PERIODS = 20_000
# "Lately" is the first of these numbers of days that has enough threads for the average topic.
_WIDTHS, _ENOUGH_A_TOPIC = (90, 180, 365), 30
# In a large community, a change that nobody would notice is beyond noise too.
_LEAST_RATIO = 1.2


def count_by_period(posts: pl.DataFrame, topics: int, by: TimeBin, timezone: str = "UTC") -> pl.DataFrame:
    """`topic`, `period`, `posts` and `share` of that period's posts, for every topic and period."""
    time = pl.col("posted")
    check_zone(timezone)
    local = posts.select(time.dt.convert_time_zone(timezone))
    if posts.height and not has_time_of_day(posts["posted"]):
        if by == "hour":
            raise ThreadwiseError("These posts have dates but no time of day, so there is no hourly view.")
        # A bare date is the same day everywhere.
        local = posts
    numbers = local.select(period_number(time, by)).to_series()
    periods = period_range(numbers, by)
    if len(periods) > _MOST_PERIODS:
        raise ThreadwiseError(f"That is over {_MOST_PERIODS:,} {by}s. Narrow it with --since and --until.")
    cells = posts["topic"].to_numpy().astype(np.int64) * len(periods) + numbers.to_numpy() - periods.start
    counts = np.bincount(cells, minlength=topics * len(periods)).reshape(topics, len(periods))
    return pl.DataFrame(
        {
            "topic": np.repeat(np.arange(topics), len(periods)),
            "period": pl.Series([period_name(number, by) for number in periods] * topics, dtype=pl.String),
            "posts": counts.ravel(),
            "share": (counts / counts.sum(axis=0).clip(1)).ravel(),
        }
    )


@dataclass(frozen=True)
class Compared:
    """The dates that "rising" and "falling" speak of. `late` begins where `early` ends."""

    early: Period
    late: Period

    @classmethod
    def lately(cls, times: pl.Series, topics: int, last: datetime, least_days: int = 0) -> "Compared":
        """The shortest stretch up to `last` with enough of these threads, against twice as long before it."""
        widths = [width for width in _WIDTHS if width >= least_days] or [least_days]
        for days in widths:
            late = Period.of_whole_days(last, days)
            if times.is_between(late.since, late.until, "left").sum() >= _ENOUGH_A_TOPIC * topics:
                break
        first = midnight(min(times.sort()[0], last) if len(times) else last)
        late = Period.of_whole_days(last, max(1, min(days, (late.until - first).days // 2)))
        return cls(Period(min(max(first, late.since - 2 * late.length), late.since), late.since), late)

    @classmethod
    def within(cls, first: datetime, last: datetime) -> "Compared":
        """The last third of these days against the rest."""
        late = Period.of_whole_days(last, max(1, ((last - midnight(first)).days + 1) // 3))
        return cls(Period(midnight(first), late.since), late)


def find_trends(threads: pl.DataFrame, topics: int, compared: Compared | None = None) -> pl.DataFrame:
    """Each topic's `trend` (rising, falling or empty), with its `early` and `late` share of the threads.

    `threads` has a `topic` and a time `posted` for each. The test is Fisher's, with mid-p values, and with
    Benjamini and Hochberg's control of false discoveries across topics.
    """
    compared = compared or Compared.lately(threads["posted"], topics, threads["posted"].sort()[-1])
    early, nearer, late = (
        np.bincount(threads.filter(period.holds("posted"))["topic"].to_numpy(), minlength=topics)
        for period in (compared.early, compared.late.before(), compared.late)
    )
    totals = int(early.sum()), int(late.sum())
    p_values = np.array([_mid_p(*counts, *totals) for counts in zip(early, late, strict=True)])
    was, lately_was, now = (counts / max(counts.sum(), 1) for counts in (early, nearer, late))
    # A change that was over before the nearer half of the early days is not one of late.
    rises = (now >= _LEAST_RATIO * was) & (now > lately_was)
    falls = (was >= _LEAST_RATIO * now) & (lately_was > now)
    trend = pl.when("real", "rises").then(pl.lit("rising")).when("real", "falls").then(pl.lit("falling"))
    return pl.DataFrame(
        {"real": _discoveries(p_values, int(np.count_nonzero(early + late))), "rises": rises, "falls": falls}
    ).select(
        topic=np.arange(topics),
        trend=trend,
        threads=early + late,
        early=was,
        late=now,
        p_value=p_values,
        early_threads=early,
        late_threads=late,
        all_early=pl.lit(totals[0], pl.Int64),
        all_late=pl.lit(totals[1], pl.Int64),
        since=pl.lit(compared.early.since, TIME),
        split=pl.lit(compared.late.since, TIME),
        until=pl.lit(compared.late.until, TIME),
    )


def _mid_p(early: int, late: int, all_early: int, all_late: int) -> float:
    """Two-sided, from the hypergeometric chance of each number of late threads that the topic could have."""
    size = early + late
    least = max(0, size - all_early)
    counts = np.arange(least, min(size, all_late), dtype=np.float64)
    steps = (size - counts) * (all_late - counts) / ((counts + 1) * (all_early - size + counts + 1))
    logs = np.concatenate([[0], np.log(steps).cumsum()])
    chances = np.exp(logs - logs.max())
    place = late - least
    tail = min(chances[:place].sum(), chances[place + 1 :].sum()) + chances[place] / 2
    return float(2 * tail / chances.sum())


def _discoveries(p_values: NDArray[np.float64], tests: int) -> NDArray[np.bool_]:
    """A topic with no thread in these dates is no test."""
    ordered = np.sort(p_values)[:tests]
    passing = ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / len(ordered)]
    return np.asarray(p_values <= passing.max(initial=-1))
