"""When a message goes: at most daily, at an hour when its reader is about, if sending runs at such hours."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

import numpy as np
import polars as pl

# Short of a day, so that a daily run that starts a little early, or on a change of the clocks, still sends.
LEAST_GAP = timedelta(hours=20)
_A_DAY = timedelta(hours=25)
_FREQUENT = timedelta(hours=3)
_LATEST_POSTS, _FEWEST_POSTS = 200, 5
_SMOOTHING = {-2: 1, -1: 2, 0: 3, 1: 2, 2: 1}
ANY_HOUR = frozenset(range(24))


class Hold(Enum):
    written_to_today = auto()
    not_about = auto()


def usual_hours(times: pl.Series) -> frozenset[int]:
    """The hours, in UTC, around which these posts come at least half as often as around their busiest."""
    latest = times.top_k(_LATEST_POSTS)
    # Bare dates all have the same time of day.
    if latest.dt.time().n_unique() < _FEWEST_POSTS:
        return ANY_HOUR
    counts = np.bincount(latest.dt.hour().to_numpy(), minlength=24)
    around = np.sum([weight * np.roll(counts, shift) for shift, weight in _SMOOTHING.items()], axis=0)
    return frozenset(np.flatnonzero(2 * around >= around.max()).tolist())


@dataclass(frozen=True)
class Timetable:
    now: datetime
    # Earlier times when sending ran, the very first among them.
    runs: Sequence[datetime]
    # How often it is going to run, where that is known.
    every: timedelta | None = None

    def hold(self, hours: frozenset[int], last_written: datetime | None) -> Hold | None:
        if last_written and self.now - last_written < LEAST_GAP:
            return Hold.written_to_today
        return Hold.not_about if self.now.hour not in hours and self._will_run_in(hours) else None

    def _will_run_in(self, hours: frozenset[int]) -> bool:
        """Yesterday is the evidence. A timer's promise counts only on the first day: laptops sleep."""
        lately = [run for run in self.runs if timedelta() <= self.now - run <= _A_DAY]
        is_first_day = len(lately) == len(self.runs)
        is_promised = is_first_day and self.every is not None and self.every <= _FREQUENT
        return is_promised or any(run.hour in hours for run in lately)
