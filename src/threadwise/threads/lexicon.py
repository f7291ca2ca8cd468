"""What a post's terms say of it, by several linear models over one set of hashed terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.threads.evidence import Evidence
from threadwise.threads.stream import Floats, Hashes, Rows, look_up

# The columns of `Lexicon.scores`: log-odds, each learned from the kind of post that it is about.
SCORES = (
    # A first post seeks no help.
    "tells",
    # A reply is in a thread that seeks none.
    "comments",
    # What the asker's reply does.
    "needs",
    "acknowledges",
    "confirms",
    # What someone else's does.
    "attempts",
    "inquires",
    "chats",
    # A reply is the asker's own.
    "own",
)


class Cells(NamedTuple):
    """A sparse matrix of posts by terms, sorted by column. Each row has unit length."""

    row: Rows
    column: Rows
    value: Floats


@dataclass(frozen=True)
class Lexicon:
    # Sorted.
    terms: Hashes
    rarity: NDArray[np.floating]
    # (terms, scores), (traits, scores) and (scores).
    term_weights: NDArray[np.floating]
    trait_weights: NDArray[np.floating]
    bias: NDArray[np.floating]

    def scores(self, evidence: Evidence) -> Floats:
        """(posts, scores)."""
        row, column, value = cells_of(evidence, self.terms, self.rarity)
        posts = len(evidence.traits)
        by_terms = [np.bincount(row, weights.take(column) * value, posts) for weights in self._by_score]
        return np.asarray(np.column_stack(by_terms) + evidence.traits @ self.trait_weights + self.bias)

    @cached_property
    def _by_score(self) -> Floats:
        return np.ascontiguousarray(self.term_weights.T, np.float64)


def cells_of(evidence: Evidence, terms: Hashes, rarity: NDArray[np.floating]) -> Cells:
    # Sorted by term, the search reads the vocabulary in order, which is several times quicker.
    pairs = np.sort(evidence.terms.astype(np.uint64) << 32 | evidence.rows.astype(np.uint64))
    pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]
    found, column = look_up(terms, (pairs >> 32).astype(np.uint32))
    row = pairs[found].astype(np.uint32).astype(np.intp)
    value = rarity[column].astype(np.float64)
    return Cells(row, column, value / np.sqrt(np.bincount(row, value**2))[row])
