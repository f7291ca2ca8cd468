"""From signals to an order of threads, and each one's chance."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, Self

import numpy as np

from threadwise.search.similar.signals import Candidates, Signals
from threadwise.search.similar.terms import Floats, Integers

_LEAST_CHANCE = 0.05
_SAME_ERROR, _FRESH_REPORT = 0.6, 4


class Ranking(NamedTuple):
    """Best first."""

    threads: Integers
    chances: Floats
    # Whether each is worth showing, and whether it reads as the very same problem.
    is_likely: np.ndarray
    is_same: np.ndarray


@dataclass(frozen=True)
class Ranker:
    """A softmax over a weighted sum of signals says which thread would be linked, if one of these were."""

    weights: dict[str, float]
    # How far each signal varies among one question's candidates, which says how firmly its weight is held.
    spreads: dict[str, float]
    # Of a logistic regression on `evidence`.
    calibration: list[float]
    # How many of the community's own questions it was adapted to.
    adapted_to: int = 0

    def rank(self, found: Candidates, most: int) -> Ranking:
        if not len(found.threads):
            return Ranking(found.threads, np.empty(0), np.empty(0, np.bool_), np.empty(0, np.bool_))
        scores = self.scores(found.signals)
        order = np.argsort(-scores, kind="stable")[:most]
        chances = 1 / (1 + np.exp(-evidence(scores, found.signals)[order] @ np.array(self.calibration)))
        is_alike, is_same = (verdict[order] for verdict in _likeness(found.signals))
        # Many copies of one question share the chance between them, and are shown all the same.
        return Ranking(
            found.threads[order], chances, is_same | is_alike & (chances >= _LEAST_CHANCE), is_same
        )

    def scores(self, signals: Signals) -> Floats:
        # People seldom link a fresh report that has no answer yet, so links cannot teach its worth.
        fresh_report = _FRESH_REPORT * (signals["error"] >= _SAME_ERROR) * signals["is_new"]
        return np.asarray(self.table(signals) @ np.array(list(self.weights.values())) + fresh_report)

    def table(self, signals: Signals) -> Floats:
        """(candidates, signals)."""
        return np.array([signals[name] for name in self.weights]).T

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**fields)


def evidence(scores: Floats, signals: Signals) -> Floats:
    """(candidates, 3): a constant, the logarithm of each one's share, and how close the closest comes.

    A softmax has a winner even among strangers, so the last says whether the right thread is there at all.
    """
    shares = scores - np.logaddexp.reduce(scores)
    closest = signals.get("meaning_questions", signals["covered_by_reply"]).max()
    return np.column_stack([np.ones(len(shares)), shares, np.full(len(shares), closest)])


def _likeness(signals: Signals) -> tuple[np.ndarray, np.ndarray]:
    """Whether each has enough in common with the question, whatever else there is, and whether very much."""
    same_error = signals["error"] >= _SAME_ERROR
    if "meaning_questions" in signals:
        cosine = np.maximum(signals["meaning_questions"], signals["meaning_titles"] - 0.1)
        return cosine >= 0.45, same_error & (cosine >= 0.35) | (cosine >= 0.7)
    shared = np.maximum(signals["covered_by_reply"], signals["title_covered_by_reply"] - 0.1)
    close = np.maximum(signals["title"], signals["question"])
    return shared >= 0.25, same_error & (shared >= 0.2) | (close >= 0.45) & (shared >= 0.4)


@cache
def bundled(name: str) -> Ranker:
    """`words` or `vectors`, as scripts/make_similar_model.py wrote it."""
    text = files("threadwise.search.similar").joinpath("weights.json").read_text("utf-8")
    return Ranker.from_json(json.loads(text)[name])
