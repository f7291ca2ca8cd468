"""The last few years, stretch by stretch: the changes that are too slow for one window to show."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum, auto
from functools import partial

import numpy as np
import polars as pl

from threadwise.insights.activity import had_an_answer
from threadwise.insights.health import ENOUGH, LEAST, LEAST_GAP, Examination, errors_below
from threadwise.insights.people import carriers, tallied
from threadwise.period import Period, add_months, starts_a_month
from threadwise.posts import TIME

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
        rows = []
        for period in self.periods():
            rate, answers = self._answer_rate(period), self._answers(period)["user"]
            row = period.since, period.until, rate.of, rate.count, len(answers), answers.n_unique()
            rows.append((*row, answers.is_in(list(core)).sum(), *self._newcomers(period)))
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
        new = self.arrivals.filter(period.holds("first_seen"))
        is_soon = pl.col("posted") - pl.col("first_seen") <= timedelta(NEWCOMER_DAYS)
        return new.height, self.exam.answers.join(new, on="user").filter(is_soon)["user"].n_unique()

    def stand_ins(self, period: Period) -> list[str]:
        """For a core team: the few who carry the load or, where it is well spread, the busiest three."""
        answers = self._answers(period)
        return carriers(answers) or tallied(answers)["user"].head(_STAND_INS).to_list()

    def changes(self) -> list[Change]:
        """The latest months against the same months of earlier years, so that no season passes for one."""
        late, *earlier = self._compared()
        found = [
            _furthest(ChangeKind.volume, self._volume, self._volumes_differ, late, earlier),
            _furthest(ChangeKind.answer_rate, self._answer_rate, _rates_differ, late, earlier),
        ]
        for user in self._main_answerers([late, *earlier]):
            share = partial(self._share, user)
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
        main = pl.concat(answerers_in(self.exam, period).head(_MAIN_ANSWERERS) for period in periods)
        main = main.filter(pl.col("answers") >= LEAST, pl.col("share") >= _MAIN_SHARE)
        yield from main.sort("answers", "user", descending=[True, False])["user"].unique(maintain_order=True)

    def _answers(self, period: Period) -> pl.DataFrame:
        return self.exam.answers.filter(period.holds("posted"))

    def _volume(self, period: Period) -> Measure:
        return Measure(period, self.exam.questions.filter(period.holds("asked")).height)

    def _answer_rate(self, period: Period) -> Measure:
        asked = self.exam.questions.filter(period.holds("asked"))
        return Measure(period, asked.filter(had_an_answer(period.last)).height, asked.height)

    def _share(self, user: str, period: Period) -> Measure:
        answers = self._answers(period)["user"]
        return Measure(period, int((answers == user).sum()), len(answers))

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
