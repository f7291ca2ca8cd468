"""From signals to scores and chances: a fixed blend, which a small network learns to correct."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.signals import Signals
from threadwise.routing.live.tallies import Floats
from threadwise.state import State

# Every signal in the order of a saved network's columns, with each column's weight in the fixed blend.
# On its own, the blend is what a young community gets.
BLEND: dict[str, tuple[float, ...]] = {
    "activity.answers": (0, 0, 0, 0.55, 0, 0, 0),
    "activity.posts": (0, 0, 0.3, 0),
    "activity.questions": (0, 0, 0),
    "activity.follow_ups": (0, 0),
    "activity.visits": (0, 0, 0),
    "activity.fresh_answers": (0, 0),
    "activity.away": (0,),
    "timing.usual_hours": (0, 0, 0, 0),
    "timing.recent_hours": (0, 0),
    "timing.weekday": (0, 0),
    "asker.interests": (0,),
    "asker.helped": (0, 0, 0),
    "words.answered": (0, 0, 0.1, 0, 0),
    "own_words.written": (0, 0, 0.2, 0, 0),
    "tags.answered": (0, 0, 0, 0, 0),
    "tags.lift": (0, 0.35, 0, 0, 0),
    "related.answered": (0, 1.5, 0),
    "related.written": (0, 0, 0),
    "topics.activity": (0, 0),
    "topics.interest": (0.45,),
}
_BLEND_WEIGHTS = np.array([0, *(weight for weights in BLEND.values() for weight in weights)], np.float32)


def side_by_side(*blocks: Floats) -> NDArray[np.float32]:
    """(questions, candidates, columns) from signals."""
    return np.concatenate(list(map(np.atleast_3d, blocks)), axis=2, dtype=np.float32)


def columns_of(signals: Signals) -> NDArray[np.float32]:
    """(questions, candidates, columns): the fixed blend, then every signal."""
    columns = side_by_side(np.zeros_like(signals["activity.away"]), *(signals[name] for name in BLEND))
    columns[..., 0] = weighted(columns, _BLEND_WEIGHTS)
    return columns


def weighted(columns: Floats, weights: Floats) -> Floats:
    """`columns @ weights`, but without BLAS, whose threads make a small product slow on a busy machine."""
    return np.asarray(np.einsum("...i,ij->...j" if weights.ndim == 2 else "...i,i->...", columns, weights))


@dataclass(frozen=True)
class Network:
    """One hidden layer beside a linear path. Its output corrects the first column."""

    centre: Floats
    scale: Floats
    hidden: Floats
    bias: Floats
    output: Floats
    direct: Floats

    def scores(self, columns: Floats) -> Floats:
        """(...) from (..., columns)."""
        inputs = standardised(columns, self.centre, self.scale)
        active = np.maximum(weighted(inputs, self.hidden) + self.bias, 0)
        return np.asarray(columns[..., 0] + weighted(active, self.output) + weighted(inputs, self.direct))


def standardised(columns: Floats, centre: Floats, scale: Floats) -> Floats:
    """Clipped, so that a signal far outside what training saw cannot decide alone."""
    inputs: Floats = columns - centre
    inputs *= scale
    return inputs.clip(-8, 8, out=inputs)


@dataclass(frozen=True)
class Ranker:
    network: Network | None
    # How many answered questions it was taught.
    questions: int
    # The share of questions that get an answer.
    answered: float
    # A logistic curve: its slope in the log of a candidate's share, its intercept, and a weight for each of
    # the question's circumstances.
    curve: Floats

    def scores(self, columns: Floats) -> Floats:
        """(...) from (..., columns)."""
        return columns[..., 0] if self.network is None else self.network.scores(columns)

    def chances(self, scores: Floats, circumstances: Floats | tuple[()] = ()) -> Floats:
        """Each candidate's chance of answering unasked, given all the candidates' scores."""
        level = self.curve[1] + self.curve[2:] @ np.asarray(circumstances)
        return self.answered * logistic(self.curve[0] * log_shares(scores) + level)

    def to_state(self) -> State:
        return vars(self) | {"network": self.network and vars(self.network)}

    @classmethod
    def from_state(cls, state: State) -> "Ranker":
        network = state["network"] and Network(**state["network"])
        return cls(network, state["questions"], state["answered"], state["curve"])


def logistic(odds: Floats) -> Floats:
    """Chances from log odds."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(odds, -80))))


def log_shares(scores: Floats) -> Floats:
    """The log of the softmax along the last axis."""
    shifted = np.maximum(scores - scores.max(axis=-1, keepdims=True, initial=-np.inf), -50)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True) + 1e-30))
