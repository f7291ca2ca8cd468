"""What a post's terms say of it, by several linear models over one set of hashed terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.text.hashes import HashIndex, Rows, Unsigned, distinct, is_first
from threadwise.threads.evidence import Evidence
from threadwise.threads.stream import Floats, Hashes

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
    """A sparse matrix of posts by terms, sorted by row. Each row has unit length."""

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
        row, column = _known_terms(evidence, self._index, len(self.terms))
        starts = np.flatnonzero(is_first(row))
        *sums, squares = (np.add.reduceat(weights.take(column), starts) for weights in self._by_score)
        scores = evidence.traits @ self.trait_weights + self.bias
        scores[row[starts]] += (sums / np.sqrt(squares)).T
        return np.asarray(scores)

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.terms)

    @cached_property
    def _by_score(self) -> Floats:
        """What each term adds to each score, and last to the square of its post's length."""
        rarity = self.rarity.astype(np.float64)
        return np.ascontiguousarray(np.vstack([self.term_weights.T, rarity]) * rarity)


def cells_of(evidence: Evidence, terms: Hashes, rarity: NDArray[np.floating]) -> Cells:
    row, column = _known_terms(evidence, HashIndex(terms), len(terms))
    value = rarity[column].astype(np.float64)
    return Cells(row.astype(np.intp), column, value / np.sqrt(np.bincount(row, value**2))[row])


def _known_terms(evidence: Evidence, index: HashIndex, terms: int) -> tuple[Unsigned, Rows]:
    """Each post's distinct terms, as pairs of its row and a term's place in the index."""
    bits, places = terms.bit_length(), index.places(evidence.terms)
    # Narrow numbers sort quicker.
    kind = np.min_scalar_type(len(evidence.traits) + 1 << bits)
    cells = distinct((evidence.rows.astype(kind) << bits | places.astype(kind)).compress(places < terms))
    return cells >> bits, (cells & (1 << bits) - 1).astype(np.intp)
