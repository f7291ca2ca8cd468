"""The last few years, stretch by stretch: the changes that are too slow for one window to show."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum, auto
from functools import cache, cached_property, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.insights.health import ENOUGH, LEAST, LEAST_GAP, Examination, errors_below, places_of
from threadwise.insights.people import MOST_CORE, heaviest, tallied
from threadwise.period import Period, add_months, starts_a_month
from threadwise.posts import TIME
from threadwise.store.rows import to_milliseconds

Times = NDArray[np.int64]
_YEAR, _HALF_YEAR, _QUARTER, _MONTH = 365, 180, 90, 30
_MOST_YEARS, _MOST_STRETCHES = 3, 12
DAYS_READ = (_MOST_YEARS + 1) * _YEAR + 1
# Every newcomer has as long to give a first answer, or the earliest would look best.
NEWCOMER_DAYS = 90
# Standard errors: more than the health report asks, since each figure is tried against several years.
_BEYOND_NOISE = 3
_VOLUME_RATIO, _SHARE_RATIO = 4 / 3, 1.5
_MAIN_ANSWERERS, _MAIN_SHARE = 5, 0.03
_STAND_INS = 3
_COUNTS = ("questions", "answered", "answers", "answerers", "core_answers", "newcomers", "went_on")
_STRETCHES = pl.Schema({"since": TIME, "until": TIME, **dict.fromkeys(_COUNTS, pl.Int64())})


class ChangeKind(StrEnum):
    volume = auto()
    answer_rate = auto()
    # One user's share of the answers.
    share = auto()


@dataclass(frozen=True)
class Measure:
    period: Period
    # Questions; or the answered ones `of` the questions; or one user's answers `of` everyone's.
    count: int
    of: int | None = None

    @property
    def value(self) -> float:
        return self.count if self.of is None else self.count / max(self.of, 1)


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    early: Measure
    late: Measure
    user: str | None = None
    name: str | None = None

    @property
    def is_up(self) -> bool:
        return self.late.value > self.early.value


@dataclass(frozen=True)
class LongRun:
    # Large changes in the number of questions, the share answered, and each main answerer's share.
    changes: list[Change]
    # Oldest first: since, until, questions, answered, share_answered, answers, answerers, core_answers,
    # core_share, newcomers, how many of them `went_on` to answer, and whether that number `is_settled`.
    stretches: pl.DataFrame
    # All the stretches together. None if history is shorter than one.
    period: Period | None
    # The users whose role is core or, unless `is_core_set`, the few who carry the load.
    core: list[str]
    is_core_set: bool
    # The busiest over the whole `period`: user, name, answers, share, is_core, and their `shares` by stretch.
    answerers: pl.DataFrame


def answerers_in(exam: Examination, period: Period) -> pl.DataFrame:
    """Each `user`, their `answers` and their `share` of all, the busiest first."""
    return tallied(exam.answers.filter(period.holds("posted"))).drop("last_answer")


@dataclass(frozen=True)
class History:
    # Its `oldest` is as far back as its questions and answers are whole.
    exam: Examination
    # `user` and `first_seen`, of everyone who first posted in that time.
    arrivals: pl.DataFrame

    def periods(self) -> list[Period]:
        """Stretches of 90 days, or of 30 in a young community, the oldest first."""
        days = _QUARTER if self._reaches(4 * _QUARTER) else _MONTH
        periods = (self._latest(days, back) for back in reversed(range(_MOST_STRETCHES)))
        return list(filter(self._covers, periods))

    def stretches(self, core: Collection[str]) -> pl.DataFrame:
        rows, is_core = [], self._answers["user"].is_in(list(core)).to_numpy()
        for period in self.periods():
            rate, places = self._answer_rate(period), places_of(self._posted, period)
            users = self._users[places]
            row = (
                period.since,
                period.until,
                rate.of,
                rate.count,
                len(users),
                int(np.count_nonzero(np.bincount(users))),
            )
            rows.append((*row, int(is_core[places].sum()), *self._newcomers(period)))
        questions, answers_given = pl.col("questions"), pl.col("answers")
        return pl.DataFrame(rows, _STRETCHES, orient="row").with_columns(
            share_answered=pl.when(questions >= LEAST).then(pl.col("answered") / questions),
            core_share=pl.when(answers_given >= LEAST).then(pl.col("core_answers") / answers_given),
            is_settled=pl.col("until") <= Period.ending(self.exam.now, NEWCOMER_DAYS).since,
        )

    def _newcomers(self, period: Period) -> tuple[int, int] | tuple[None, None]:
        """Those who first posted then, and how many of them soon gave an answer."""
        # Where history starts, everyone looks new.
        if period.since < self.exam.oldest + timedelta(_MONTH):
            return None, None
        new, went_on = (times[places_of(times, period)] for times in self._arrived)
        return len(new), len(went_on)

    def busiest(self, period: Period, most: int) -> pl.DataFrame:
        """The first rows of `answerers_in`."""
        return self._tallied(period, most).drop("last_answer")

    def stand_ins(self, period: Period) -> list[str]:
        """For a core team: the few who carry the load or, where it is well spread, the busiest three."""
        busiest = self._tallied(period, MOST_CORE)
        return heaviest(busiest) or busiest["user"].head(_STAND_INS).to_list()

    def share(self, user: str, period: Period) -> Measure:
        """Their answers, of everyone's."""
        users = self._users[places_of(self._posted, period)]
        return Measure(period, int(np.count_nonzero(users == self._number_of(user))), len(users))

    def changes(self) -> list[Change]:
        """The latest months against the same months of earlier years, so that no season passes for one."""
        late, *earlier = self._compared()
        found = [
            _furthest(ChangeKind.volume, self._volume, self._volumes_differ, late, earlier),
            _furthest(ChangeKind.answer_rate, self._answer_rate, _rates_differ, late, earlier),
        ]
        for user in self._main_answerers([late, *earlier]):
            share = partial(self.share, user)
            found.append(_furthest(ChangeKind.share, share, _shares_differ, late, earlier, user))
        return [change for change in found if change]

    def _compared(self) -> list[Period]:
        days = _HALF_YEAR if self._reaches(2 * _HALF_YEAR) else _QUARTER
        if self._reaches(2 * _YEAR) and self._volume(Period.ending(self.exam.now, days)).count < ENOUGH:
            days = _YEAR
        late = self._latest(days)
        earlier = list(filter(self._covers, map(late.years_earlier, range(1, _MOST_YEARS + 1))))
        if not earlier and self._reaches(2 * days):
            earlier = [late.earlier(max(late.length, timedelta((late.since - self.exam.oldest).days)))]
        return [late, *earlier]

    def _latest(self, days: int, back: int = 0) -> Period:
        """Where history is cut at the end of a month, these are calendar months."""
        last, months = Period.ending(self.exam.now, days), days // _MONTH
        if starts_a_month(last.until):
            return Period.of_months(add_months(last.until, -back * months), months)
        return last.earlier(back * last.length)

    def _covers(self, period: Period) -> bool:
        return period.since > self.exam.oldest - timedelta(1)

    def _reaches(self, days: int) -> bool:
        return self.exam.now - self.exam.oldest >= timedelta(days - 1)

    def _main_answerers(self, periods: list[Period]) -> Iterator[str]:
        main = pl.concat(self.busiest(period, _MAIN_ANSWERERS) for period in periods)
        main = main.filter(pl.col("answers") >= LEAST, pl.col("share") >= _MAIN_SHARE)
        yield from main.sort("answers", "user", descending=[True, False])["user"].unique(maintain_order=True)

    # Some hundreds of periods are counted, so each is a slice of arrays that are in the order of time.

    @cached_property
    def _answers(self) -> pl.DataFrame:
        return self.exam.answers["user", "posted"].sort("posted")

    @cached_property
    def _posted(self) -> Times:
        return _stored(self._answers["posted"])

    @cached_property
    def _users(self) -> NDArray[np.int64]:
        """Each answer's user, numbered by the place of their first."""
        return self._answers.with_row_index().select(pl.min("index").over("user")).to_series().to_numpy()

    @cached_property
    def _number_of(self) -> Callable[[str], int | None]:
        return cache(self._answers["user"].index_of)

    @cached_property
    def _asked(self) -> tuple[Times, Times]:
        """When each question was asked, and first answered."""
        first_answers = self.exam.questions["first_answer"].to_physical().fill_null(2**62)
        return _stored(self.exam.questions["asked"]), first_answers.to_numpy()

    @cached_property
    def _arrived(self) -> tuple[Times, Times]:
        """When each newcomer was first seen, and the same of those who soon gave an answer."""
        first_answers = self._answers[np.flatnonzero(self._users == np.arange(len(self._users)))]
        is_soon = pl.col("posted") - pl.col("first_seen") <= timedelta(NEWCOMER_DAYS)
        went_on = first_answers.join(self.arrivals, on="user").filter(is_soon)
        return np.sort(_stored(self.arrivals["first_seen"])), np.sort(_stored(went_on["first_seen"]))

    def _tallied(self, period: Period, most: int) -> pl.DataFrame:
        """The first rows of `tallied`, from the answers of the few who could be among them."""
        places = places_of(self._posted, period)
        users = self._users[places]
        counts = np.bincount(users)
        least = np.sort(counts)[-most] if len(counts) >= most else 0
        theirs = self._answers[places][np.flatnonzero(counts[users] >= least)]
        return tallied(theirs, len(users)).head(most)

    def _volume(self, period: Period) -> Measure:
        asked = self._asked[0]
        return Measure(period, len(asked[places_of(asked, period)]))

    def _answer_rate(self, period: Period) -> Measure:
        asked, answered = self._asked
        answered = answered[places_of(asked, period)]
        return Measure(period, int(np.count_nonzero(answered < to_milliseconds(period.until))), len(answered))

    def _volumes_differ(self, low: Measure, high: Measure) -> bool:
        """Questions come in clumps, so noise is judged by how much one month differs from the next."""
        variance = 0.0
        for measure in (low, high):
            last = Period.ending(measure.period.last, _MONTH)
            months = [last.earlier(back * last.length) for back in range(measure.period.days // _MONTH)]
            steps = np.diff([self._volume(month).count for month in months])
            variance += max(measure.count, len(months) * float(np.mean(steps**2)) / 2)
        is_large = high.count >= max(ENOUGH, _VOLUME_RATIO * low.count)
        return is_large and high.count - low.count >= _BEYOND_NOISE * variance**0.5


def _stored(times: pl.Series) -> Times:
    return times.to_physical().to_numpy()


def _furthest(
    kind: ChangeKind,
    measure: Callable[[Period], Measure],
    differ: Callable[[Measure, Measure], bool],
    period: Period,
    earlier: list[Period],
    user: str | None = None,
) -> Change | None:
    """The nearest year that differs decides the direction. A further one is taken if it differs more."""
    late = measure(period)
    found = [
        Change(kind, early, late, user)
        for early in map(measure, earlier)
        if differ(*sorted((early, late), key=lambda one: one.value))
    ]
    alike = [change for change in found if change.is_up == found[0].is_up]
    return max(alike, key=lambda change: abs(change.early.value - late.value), default=None)


def _rates_differ(low: Measure, high: Measure) -> bool:
    return high.value - low.value >= LEAST_GAP and _is_beyond_noise(low, high)


def _shares_differ(low: Measure, high: Measure) -> bool:
    is_large = high.value >= _SHARE_RATIO * low.value or high.value - low.value >= 2 * LEAST_GAP
    return is_large and high.value >= _MAIN_SHARE and _is_beyond_noise(low, high)


def _is_beyond_noise(low: Measure, high: Measure) -> bool:
    if not (low.of and high.of and min(low.of, high.of) >= LEAST):
        return False
    errors = errors_below(pl.lit(low.count), pl.lit(low.of), pl.lit(high.count), pl.lit(high.of))
    return bool(pl.select(errors).item() >= _BEYOND_NOISE)
