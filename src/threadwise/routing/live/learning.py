"""Fitting a ranker to replayed questions, by listwise softmax loss."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.ranker import GOALS, Network, Ranker, log_shares
from threadwise.routing.live.signals import CANDIDATES
from threadwise.routing.live.tallies import Floats

# With fewer answered questions than this, the fixed blend is used alone.
FEWEST_QUESTIONS = 100
# Chances follow the newest questions alone, since how many people answer one drifts over the years.
CALIBRATION_QUESTIONS = 1_000
_HIDDEN, _BATCH, _EPOCHS, _RATE, _DECAY, _DROPOUT = 64, 64, 4, 0.007, 1.0, 0.1


class Example(NamedTuple):
    """One row of each array of `Examples`, for as many candidates as its question had."""

    columns: Floats
    met: NDArray[np.bool_]
    weights: tuple[float, float]


@dataclass(frozen=True)
class Examples:
    """Answered questions, each with its candidates padded to one length."""

    columns: NDArray[np.float32]  # (questions, candidates, columns)
    present: NDArray[np.bool_]  # (questions, candidates)
    met: NDArray[np.bool_]  # (questions, goals, candidates): who answered, and who answered best
    weights: NDArray[np.float32]  # (questions, goals): zero where the goal has no known outcome
    answered: float  # the share of recent questions that got an answer

    @classmethod
    def of(cls, each: Iterable[Example], most: int, answered: float) -> "Examples":
        columns = np.zeros((0, CANDIDATES, 1), np.float32)
        present = np.zeros((most, CANDIDATES), np.bool_)
        met = np.zeros((most, len(GOALS), CANDIDATES), np.bool_)
        weights = np.zeros((most, len(GOALS)), np.float32)
        size = 0
        for size, one in enumerate(each, 1):
            users = slice(len(one.columns))
            if size == 1:
                columns = np.zeros((most, CANDIDATES, one.columns.shape[1]), np.float32)
            columns[size - 1, users], present[size - 1, users] = one.columns, True
            met[size - 1, :, users], weights[size - 1] = one.met, one.weights
        return cls(columns[:size], present[:size], met[:size], weights[:size], answered)


def learn_ranker(examples: Examples) -> Ranker:
    network = _learn_network(examples) if len(examples.columns) >= FEWEST_QUESTIONS else None
    ranker = Ranker(network, len(examples.columns), examples.answered, np.zeros((len(GOALS), 2)))
    for goal in range(len(GOALS)):
        known = np.flatnonzero(examples.weights[:, goal])[-CALIBRATION_QUESTIONS:]
        present = examples.present[known]
        logs = log_shares(np.where(present, ranker.scores(examples.columns[known])[..., goal], -1e4))
        ranker.curves[goal] = _logistic_curve(logs[present], examples.met[known, goal][present])
    return ranker


def _learn_network(examples: Examples) -> Network:
    """AdamW from zero output, so that what little history cannot teach stays as the blend has it."""
    random = np.random.default_rng(0)
    columns, present = examples.columns, examples.present
    targets = examples.met * examples.weights[..., None]
    every = max(len(columns) // 500, 1)
    sample = columns[::every][present[::every]]
    spread = sample.std(axis=0)
    centre, scale = sample.mean(axis=0), (spread > 1e-4) / (spread + np.float32(0.02))
    inputs = (columns - centre) * scale
    inputs.clip(-8, 8, out=inputs)
    blend = np.where(present, columns[..., 0], np.float32(-1e4))

    width = columns.shape[2]
    hidden = random.standard_normal((width, _HIDDEN), np.float32) * np.float32(0.5 / width**0.5)
    weights = [hidden, *(np.zeros(shape, np.float32) for shape in (_HIDDEN, (_HIDDEN, 2), (width, 2)))]
    means, squares = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    order = np.concatenate([random.permutation(len(columns)) for _ in range(_EPOCHS)])
    batches = np.array_split(order, max(len(order) // _BATCH, 1))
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
    answer, best = (output.T @ active.T + direct.T @ flat.T).reshape(2, *blend.shape)
    scores = np.stack([blend + answer, blend + answer + best], axis=1)
    errors = (np.exp(log_shares(scores)) * targets.sum(axis=2, keepdims=True) - targets) / len(inputs)
    steps = np.stack([errors.sum(axis=1), errors[:, 1]], axis=2).reshape(-1, 2)
    back = steps @ output.T
    back *= active > 0
    return [flat.T @ back, back.sum(axis=0), active.T @ steps, flat.T @ steps]


def _logistic_curve(logs: Floats, met: NDArray[np.bool_]) -> Floats:
    """Platt scaling, drawn towards taking the shares as they are."""
    curve = logistic_weights(np.column_stack([logs, np.ones(len(logs))]), met, np.array([1.0, 0.0]))
    # A higher score never means a lower chance.
    return curve.clip([0.1, -np.inf])


def logistic_weights(inputs: Floats, met: NDArray[np.bool_], prior: Floats) -> Floats:
    """Logistic regression on (cases, columns), by Newton's method, drawn towards the weights `prior`."""
    weights = prior.copy()
    for _ in range(25):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + 4 * np.eye(len(prior))
        step = np.linalg.solve(curvature, (met - chances) @ inputs - 4 * (weights - prior))
        weights += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-3:
            break
    return weights
