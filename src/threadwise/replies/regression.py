"""Ridge regressions that start from what is already believed, and move only as far as the data demands."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize

from threadwise.blas import one_blas_thread
from threadwise.replies.evidence import Evidence
from threadwise.replies.linear import Linear
from threadwise.replies.protocol import Floats, probability
from threadwise.replies.terms import term_matrix
from threadwise.text.hashes import Rows

# From scores to the summed loss and its slope in each score.
Loss = Callable[[Floats], tuple[float, Floats]]


def label_loss(labels: Floats, weights: Floats | float = 1.0) -> Loss:
    """Logistic loss."""

    def loss(scores: Floats) -> tuple[float, Floats]:
        each = np.logaddexp(0.0, scores) - labels * scores
        return float((weights * each).sum()), weights * (probability(scores) - labels)

    return loss


def choice_loss(votes: Floats, threads: Rows) -> Loss:
    """Softmax loss within each thread. It says which replies beat which, and calls none a non-answer."""
    cast = np.bincount(threads, votes)[threads]

    def loss(scores: Floats) -> tuple[float, Floats]:
        odds = np.exp(scores.clip(-50, 50))
        shares = odds / np.bincount(threads, odds)[threads]
        return float(-(votes * np.log(shares)).sum()), cast * shares - votes

    return loss


class Regression:
    """Corrections to the model `start`.

    `freedom` is the prior's standard deviation for the `bias`, the `signals`, each bag and the `meaning`.
    What it does not name, and the signals in `fixed`, stay as they are.
    """

    def __init__(
        self, evidence: Evidence, start: Linear, freedom: Mapping[str, float], fixed: Collection[str] = ()
    ) -> None:
        self._start = start
        self._offset = start.log_odds(evidence)
        self._usual = dict(start.usual)
        # For each part of the model: its names, and what turns a fitted weight into the model's.
        self._parts: dict[str, tuple[list[str], Floats | float]] = {"bias": ([""], freedom.get("bias", 0.0))}
        dense = [np.full((len(self._offset), 1), freedom.get("bias", 0.0))]
        if "signals" in freedom:
            names = [name for name in evidence.signals if name not in fixed]
            values = np.column_stack([evidence.signals[name] for name in names])
            replies = values[evidence.parsed.is_reply]
            self._usual = dict(zip(names, replies.mean(axis=0).tolist(), strict=True)) | self._usual
            # The floor keeps a rare signal from taking a large weight on a few cases.
            scale = freedom["signals"] / replies.std(axis=0).clip(0.25)
            dense.append((values - [self._usual[name] for name in names]) * scale)
            self._parts["signals"] = (names, scale)
        if "meaning" in freedom and evidence.meaning is not None:
            dense.append(evidence.meaning * freedom["meaning"])
            self._parts["meaning"] = ([""] * evidence.meaning.shape[1], freedom["meaning"])
        blocks = [sparse.csr_array((len(self._offset), 0))]
        for name, bag in evidence.bags.items():
            if name in freedom:
                terms, counts = term_matrix(bag, least=2)
                blocks.append(counts * freedom[name])
                self._parts[name] = (terms, freedom[name])
        self._dense = np.hstack(dense)
        self._sparse = sparse.csr_array(sparse.hstack(blocks))

    def solve(self, rows: NDArray[np.bool_], loss: Loss) -> tuple[Linear, Floats]:
        """The model that fits these rows best, and its log-odds for every row."""
        dense, terms, offset = self._dense[rows], self._sparse[rows], self._offset[rows]
        split, transposed = dense.shape[1], terms.T

        def objective(weights: Floats) -> tuple[float, Floats]:
            value, slope = loss(offset + dense @ weights[:split] + terms @ weights[split:])
            gradient = np.concatenate([slope @ dense, transposed @ slope]) + weights
            return value + float(np.square(weights).sum()) / 2, gradient

        options: Any = {"maxiter": 200, "ftol": 1e-6}
        start = np.zeros(split + terms.shape[1])
        with one_blas_thread():
            weights = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
        return self._model(weights), self._offset + self._dense @ weights[:split] + self._sparse @ weights[
            split:
        ]

    def _model(self, weights: Floats) -> Linear:
        start = self._start
        bias, meaning, tables = start.bias, start.meaning, {"signals": start.signals, **start.bags}
        for part, (names, scale) in self._parts.items():
            change, weights = weights[: len(names)] * scale, weights[len(names) :]
            if part == "bias":
                bias += float(change[0])
            elif part == "meaning":
                meaning = (change + (meaning or 0.0)).tolist()
            else:
                summed = Counter(dict(zip(names, change.tolist(), strict=True)))
                summed.update(tables.get(part, {}))
                tables[part] = dict(summed)
        return Linear(bias, tables.pop("signals"), self._usual, tables, meaning)
