"""The terms of one bag, each with its weight in the linear model and its naive Bayes log-ratio."""

from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.replies.protocol import Floats
from threadwise.replies.terms import Bag, TermTable, Weights, side_by_side, term_matrix
from threadwise.text.hashes import Rows

# Added to a term's uses in each kind of reply, so that a rare term says little.
_SMOOTHING = 4
_FEWEST_USES = 2


class Lexicon:
    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table

    @classmethod
    def of(cls, weights: Weights, ratios: Weights) -> Self:
        return cls(side_by_side({"weight": weights, "ratio": ratios}))

    def totals(self, bag: Bag) -> list[Floats]:
        """Each row's summed weights and summed ratios, at unit length."""
        return self._terms.totals(bag)

    @cached_property
    def _terms(self) -> TermTable:
        return TermTable(self.table)


def naive_bayes(
    bag: Bag, answers: NDArray[np.bool_], others: NDArray[np.bool_], threads: Rows
) -> tuple[Weights, Floats]:
    """Each term's log-ratio of use in `answers` to use in `others`, and each text's total of them.

    A text's total leaves its own thread out of the counts, so it is as it would be for a new thread.
    """
    terms, matrix = term_matrix(bag, _FEWEST_USES)
    cells = matrix.tocoo()
    _, in_thread = np.unique(threads[cells.row] * len(terms) + cells.col, return_inverse=True)
    used = np.array([answers[cells.row], others[cells.row]])
    counts = np.array([np.bincount(cells.col, kind, len(terms)) for kind in used])
    own = np.array([np.bincount(in_thread, kind)[in_thread] for kind in used])
    # One kind of reply is the wordier, which no single term should get credit for.
    shares = (used.sum(axis=1, keepdims=True) + 1) / (used.sum() + 2)

    def ratios(uses: NDArray[np.number]) -> Floats:
        in_answers, in_others = uses / shares + _SMOOTHING
        return np.where(uses.sum(axis=0) >= _FEWEST_USES, np.log(in_answers / in_others), 0)

    totals = np.bincount(cells.row, cells.data * ratios(counts[:, cells.col] - own), len(bag.rows))
    return dict(zip(terms, ratios(counts).tolist(), strict=True)), totals.astype(np.float64)
