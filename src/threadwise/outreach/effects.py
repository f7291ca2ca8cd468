"""Whether asking helps: a holdout's two arms compared, with intervals that hold however often one looks.

A manager checks every week and acts on the first clear result, which would make an ordinary 95% interval
wrong far more than 5 times in 100. These are asymptotic confidence sequences with a normal-mixture boundary.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum, auto

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.outreach.holdout import HELD_FOR

Floats = NDArray[np.float64]

LEAST_IN_AN_ARM = 20
# A change in the answer rate of less than this counts as little or none.
WORTHWHILE = 0.1
_MISS, _TIGHTEST_AT = 0.05, 400
_MIXTURE = (-2 * math.log(_MISS) + math.log(1 - 2 * math.log(_MISS))) / _TIGHTEST_AT
_HOURS_WATCHED = HELD_FOR / timedelta(hours=1)
_MOST_QUESTIONS = 10**7


class Verdict(StrEnum):
    too_early = auto()
    helps = auto()
    harms = auto()
    little_or_none = auto()


@dataclass(frozen=True)
class Arm:
    questions: int
    # How many of them someone was in fact asked about, while they were watched.
    asked: int
    answered: int
    answer_rate: float | None
    # The mean, counted from falling due. One that went unanswered counts all the hours that it was watched.
    wait_hours: float | None


@dataclass(frozen=True)
class Difference:
    """The arm that could be asked, less the one held out."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    askable: Arm
    held_out: Arm
    # None until both arms have `LEAST_IN_AN_ARM`.
    answer_rate: Difference | None
    wait_hours: Difference | None
    # Of the answer rate.
    verdict: Verdict
    # How many more questions a verdict would take, if the difference stayed as it is. 0 once there is one.
    more_needed: int


def compare(questions: pl.DataFrame, share: float) -> Comparison:
    """From `entrants` that have been released, with whether each `was_asked`. `share` is today's."""
    waited = (pl.col("first_answer") - pl.col("entered")) / HELD_FOR
    questions = questions.with_columns(
        answered=(waited <= 1).fill_null(False),
        waited=waited.fill_null(1).clip(0, 1),
        # The share may have changed, and so may the community, so each question stands for those like it.
        weight=1 / pl.when("held_out").then("share").otherwise(1 - pl.col("share")),
    )
    sides = [questions.filter(held_out=held) for held in (False, True)]
    askable, held_out = map(_arm, sides)
    size = questions.height
    if min(askable.questions, held_out.questions) < LEAST_IN_AN_ARM:
        spread = 0.5 / math.sqrt(share * (1 - share))
        more = _more_needed(size, spread, WORTHWHILE)
        return Comparison(askable, held_out, None, None, Verdict.too_early, more)
    rate, spread = _difference(sides, "answered", 1)
    wait, _ = _difference(sides, "waited", _HOURS_WATCHED)
    verdict = _verdict(rate)
    enough = max(abs(rate.estimate), WORTHWHILE - abs(rate.estimate))
    more = _more_needed(size, spread, enough) if verdict is Verdict.too_early else 0
    return Comparison(askable, held_out, rate, wait, verdict, more)


def _arm(side: pl.DataFrame) -> Arm:
    if side.is_empty():
        return Arm(0, 0, 0, None, None)
    rate, waited = (float(np.average(side[name], weights=side["weight"])) for name in ("answered", "waited"))
    counts = (int(side[name].sum()) for name in ("was_asked", "answered"))
    return Arm(side.height, next(counts), next(counts), rate, waited * _HOURS_WATCHED)


def _difference(sides: list[pl.DataFrame], measure: str, scale: float) -> tuple[Difference, float]:
    """Of a measure from 0 to 1. Also its standard deviation for one question."""
    size = sum(side.height for side in sides)
    (first, one), (second, other) = (
        _mean_and_variance(side[measure].cast(pl.Float64).to_numpy(), side["weight"].to_numpy())
        for side in sides
    )
    estimate, spread = first - second, math.sqrt((one + other) * size)
    low, high = (max(-1, min(1, estimate + sign * _radius(size, spread))) for sign in (-1, 1))
    return Difference(estimate * scale, low * scale, high * scale), spread


def _mean_and_variance(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    # A 0 and a 1 are added for the variance, so that an arm in which all fared alike is not taken as certain.
    values, weights = np.append(values, [0, 1]), np.append(weights, [weights.mean()] * 2)
    return mean, float(np.sum((weights * (values - mean)) ** 2) / weights.sum() ** 2)


def _radius(size: int, spread: float) -> float:
    mixed = size * _MIXTURE + 1
    return spread * math.sqrt(mixed * math.log(mixed / _MISS**2) / _MIXTURE) / size


def _more_needed(size: int, spread: float, radius: float) -> int:
    sizes = range(size + 1, size + _MOST_QUESTIONS)
    return 1 + bisect_left(sizes, True, key=lambda later: _radius(later, spread) < radius)


def _verdict(rate: Difference) -> Verdict:
    if rate.low > 0 or rate.high < 0:
        return Verdict.helps if rate.low > 0 else Verdict.harms
    return Verdict.little_or_none if max(-rate.low, rate.high) < WORTHWHILE else Verdict.too_early
