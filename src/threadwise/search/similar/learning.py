"""Fitting a ranker's weights to lessons, by Newton's method."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from threadwise.search.similar.lessons import Lesson
from threadwise.search.similar.ranker import Ranker
from threadwise.search.similar.terms import Floats

# A community's newest lessons are enough to adapt to, and a handful would only add noise.
FEWEST_LESSONS, MOST_LESSONS = 20, 400
# How firmly the bundled weights are held against them.
_FIRMNESS = 60
_MOST_STEPS, _LEAST_GAIN = 25, 0.05


def adapted(bundled: Ranker, lessons: Sequence[Lesson]) -> Ranker:
    if len(lessons) < FEWEST_LESSONS:
        return bundled
    newest = lessons[-MOST_LESSONS:]
    return replace(learn(bundled, newest, _FIRMNESS), adapted_to=len(newest))


def learn(start: Ranker, lessons: Sequence[Lesson], firmness: float) -> Ranker:
    """The weights that make the linked threads likeliest, under a Gaussian prior about those of `start`."""
    if not (lessons := [one for one in lessons if one.is_linked.any()]):
        return start
    table = np.concatenate([start.table(one.found.signals) for one in lessons])
    is_linked = np.concatenate([one.is_linked for one in lessons])
    sizes, worth = (
        np.array([len(one.is_linked) for one in lessons]),
        np.array([one.weight for one in lessons]),
    )
    firsts, row_worth = sizes.cumsum() - sizes, worth.repeat(sizes)
    prior = np.array(list(start.weights.values()))
    stiffness = firmness * np.array([start.spreads[name] for name in start.weights]) ** 2

    def judged(weights: Floats) -> tuple[float, Floats, Floats]:
        """The loss, each candidate's share, and each lesson's share on its linked threads."""
        scores = table @ weights
        shares = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(sizes))
        shares /= np.add.reduceat(shares, firsts).repeat(sizes)
        right = np.add.reduceat(shares * is_linked, firsts) + 1e-300
        return stiffness @ (weights - prior) ** 2 / 2 - worth @ np.log(right), shares, right

    weights = prior
    loss, shares, right = judged(weights)
    for _ in range(_MOST_STEPS):
        errors = shares * (1 - is_linked / right.repeat(sizes))
        slope = (errors * row_worth) @ table + stiffness * (weights - prior)
        weighted = table * shares[:, None]
        means = np.add.reduceat(weighted, firsts)
        curvature = (weighted.T * row_worth) @ table - (means.T * worth) @ means + np.diag(stiffness)
        step = np.linalg.solve(curvature, slope)
        while (tried := judged(weights - step))[0] > loss and np.abs(step).max() > 1e-6:
            step /= 2
        weights, gain = weights - step, loss - tried[0]
        loss, shares, right = tried
        if gain < _LEAST_GAIN:
            break
    return replace(start, weights=dict(zip(start.weights, weights.tolist(), strict=True)))
