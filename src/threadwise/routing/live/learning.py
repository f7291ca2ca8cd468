"""Fitting a ranker to replayed questions, by listwise softmax loss."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.ranker import Network, Ranker, log_shares, logistic, standardised
from threadwise.routing.live.tallies import Floats

# With fewer answered questions than this, the fixed blend is used alone.
FEWEST_QUESTIONS = 100
# Chances follow the newest questions alone, since how many people answer one drifts over the years.
CALIBRATION_QUESTIONS = 1_000
# A small community gets smaller batches, or its network would hardly move.
_FEWEST_STEPS = 80
_HIDDEN, _BATCH, _EPOCHS, _RATE, _DECAY, _DROPOUT = 32, 64, 6, 0.007, 1.0, 0.1


class Examples(NamedTuple):
    """Answered questions, oldest first, each with a sample of its candidates."""

    columns: NDArray[np.float32]  # (questions, candidates, columns)
    stands_for: NDArray[np.float32]  # (questions, candidates): how many candidates; 0 in an empty place
    met: NDArray[np.bool_]  # (questions, candidates): who answered
    weights: NDArray[np.float32]  # (questions)
    circumstances: Floats  # (questions, any): what moves the chances of all a question's candidates

    @classmethod
    def joined(cls, parts: Sequence["Examples"], circumstances: int = 0) -> "Examples":
        """`circumstances` is how many each question has, which matters if there are no parts."""
        if parts:
            return cls(*map(np.concatenate, zip(*parts, strict=True)))
        none = np.zeros((0, 1), np.float32)
        return cls(none[..., None], none, none > 0, none[:, 0], np.zeros((0, circumstances)))

    def take(self, questions: NDArray[np.bool_] | slice) -> "Examples":
        return Examples._make(part[questions] for part in self)


def learn_ranker(examples: Examples, answered: float) -> Ranker:
    """`answered` is the share of recent questions that got an answer."""
    questions = len(examples.columns)
    network = _learn_network(examples) if questions >= FEWEST_QUESTIONS and examples.met.any() else None
    ranker = Ranker(network, questions, answered, np.r_[1.0, 0, np.zeros(examples.circumstances.shape[1])])
    return replace(ranker, curve=_curve(ranker, examples.take(slice(-CALIBRATION_QUESTIONS, None))))


def _curve(ranker: Ranker, examples: Examples) -> Floats:
    """Platt scaling, drawn towards the ranker's own curve."""
    # Those who answered are always in the sample, so they stand for themselves alone.
    counts, present = np.where(examples.met, 1, examples.stands_for), examples.stands_for > 0
    offsets = _offsets(counts)
    logs = (log_shares(ranker.scores(examples.columns) + offsets) - offsets)[present]
    inputs = np.column_stack([logs, np.ones(len(logs)), examples.circumstances[present.nonzero()[0]]])
    curve = logistic_weights(inputs, examples.met[present], ranker.curve, counts[present])
    # A higher score never means a lower chance.
    curve[0] = max(curve[0], 0.1)
    return curve


def _offsets(stands_for: Floats) -> Floats:
    """Added to a sample's scores, these make its softmax that of all the candidates."""
    return np.where(stands_for > 0, np.log(np.maximum(stands_for, 1)), -1e4).astype(np.float32)


def _learn_network(examples: Examples) -> Network:
    """AdamW from zero output, so that what little history cannot teach stays as the blend has it."""
    random = np.random.default_rng(0)
    columns, targets = examples.columns, examples.met * examples.weights[:, None]
    every = max(len(columns) // 1_000, 1)
    sample = columns[::every][examples.stands_for[::every] > 0]
    spread = sample.std(axis=0)
    centre, scale = sample.mean(axis=0), (spread > 1e-4) / (spread + np.float32(0.02))
    inputs, blend = standardised(columns, centre, scale), columns[..., 0] + _offsets(examples.stands_for)

    width, telling = columns.shape[2], np.flatnonzero(examples.met.any(axis=1))
    hidden = random.standard_normal((width, _HIDDEN), np.float32) * np.float32(0.5 / width**0.5)
    weights = [hidden, *(np.zeros(size, np.float32) for size in (_HIDDEN, _HIDDEN, width))]
    means, squares = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    order = np.concatenate([random.permutation(telling) for _ in range(_EPOCHS)])
    batches = np.array_split(order, max(len(order) // _BATCH, min(_FEWEST_STEPS, len(order))))
    for step, batch in enumerate(batches, 1):
        kept = (random.random((len(batch), 1, width)) > _DROPOUT) / np.float32(1 - _DROPOUT)
        gradients = _gradients(weights, inputs[batch] * kept, blend[batch], targets[batch])
        rate = _RATE * min(step / 10, 1) * (1 - (step - 1) / len(batches))
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weight *= 1 - rate * _DECAY
            weight -= rate / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    return Network(centre, scale, *weights)


def _gradients(weights: list[Floats], inputs: Floats, blend: Floats, targets: Floats) -> list[Floats]:
    """Of the cross-entropy between `targets` and the softmax of `Network.scores` over each question."""
    hidden, bias, output, direct = weights
    flat = inputs.reshape(-1, inputs.shape[2])
    active = np.maximum(flat @ hidden + bias, 0)
    scores = blend + (active @ output + flat @ direct).reshape(blend.shape)
    errors = (np.exp(log_shares(scores)) * targets.sum(axis=1, keepdims=True) - targets).ravel() / len(inputs)
    back = (active > 0) * errors[:, None]
    return [flat.T @ back * output, back.sum(axis=0) * output, errors @ active, errors @ flat]


def logistic_weights(
    inputs: Floats, met: NDArray[np.bool_], prior: Floats, counts: Floats | float = 1, pull: float = 4
) -> Floats:
    """Logistic regression on (cases, columns), by Newton's method, drawn towards the weights `prior`.

    Each case is counted `counts` times.
    """
    weights = prior.copy()
    for _ in range(25):
        chances = logistic(inputs @ weights)
        curvature = (inputs.T * (counts * chances * (1 - chances))) @ inputs + pull * np.eye(len(prior))
        step = np.linalg.solve(curvature, (counts * (met - chances)) @ inputs - pull * (weights - prior))
        weights += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-3:
            break
    return weights
