"""The terms of one bag, each with its weight in the linear model and its naive Bayes log-ratio."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.replies.parsed_threads import Rows
from threadwise.replies.protocol import Floats
from threadwise.replies.terms import Weights, term_matrix, unit_scale

# Added to a term's uses in each kind of reply, so that a rare term says little.
_SMOOTHING = 4
_FEWEST_USES = 2
# Multiples of this add up exactly, so that the order of a set cannot show in the result.
_STEP = 2.0**-20


class Lexicon:
    """Looking a term up costs far more than adding its weights, so one look-up serves both models."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table

    @classmethod
    def of(cls, weights: Weights, ratios: Weights) -> Self:
        terms = pl.Series("term", sorted({*weights, *ratios}), pl.String)
        columns = {
            name: np.round(np.fromiter(map(values.get, terms, repeat(0.0)), np.float64) / _STEP) * _STEP
            for name, values in (("weight", weights), ("ratio", ratios))
        }
        return cls(terms.to_frame().with_columns(**columns))

    def totals(self, texts: Iterable[Collection[str]]) -> tuple[Floats, Floats]:
        """Each text's summed weights and summed ratios, at unit length."""
        row_of, weights, ratios = self._index
        found: list[int] = []
        sizes = []
        for terms in texts:
            found += map(row_of.get, terms, repeat(-1))
            sizes.append(len(terms))
        rows, text = np.fromiter(found, np.intp), np.repeat(np.arange(len(sizes)), sizes)
        lengths = np.sqrt(np.maximum(sizes, 1))
        return (
            np.bincount(text, weights[rows], len(sizes)) / lengths,
            np.bincount(text, ratios[rows], len(sizes)) / lengths,
        )

    @cached_property
    def _index(self) -> tuple[dict[str, int], Floats, Floats]:
        """The last row of the arrays is for unknown terms."""
        terms, weights, ratios = self.table
        row_of = dict(zip(terms.to_list(), range(len(terms)), strict=True))
        return row_of, np.append(weights.to_numpy(), 0), np.append(ratios.to_numpy(), 0)


def naive_bayes(
    texts: Sequence[Collection[str]], answers: NDArray[np.bool_], others: NDArray[np.bool_], threads: Rows
) -> tuple[Weights, Floats]:
    """Each term's log-ratio of use in `answers` to use in `others`, and each text's total of them.

    A text's total leaves its own thread out of the counts, so it is as it would be for a new thread.
    """
    terms, matrix = term_matrix(texts, unit_scale(texts), _FEWEST_USES)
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

    totals = np.bincount(cells.row, cells.data * ratios(counts[:, cells.col] - own), len(texts))
    return dict(zip(terms, ratios(counts).tolist(), strict=True)), totals.astype(np.float64)
