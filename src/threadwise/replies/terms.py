"""The terms of many texts, held as hashes, and linear models over them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.replies.protocol import Floats
from threadwise.text.bags import spans
from threadwise.text.hashes import ODD, HashIndex, Rows, distinct
from threadwise.text.word_stream import WordStream

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Weights = Mapping[str, float]
# Polars may change its hashes, so they are never stored. A model's file holds the terms themselves.
Keys = NDArray[np.uint64]
# A key's lowest bits are given up to the number of its text, if that fits, so that one sort finds its terms.
_TEXT = np.uint64((1 << 20) - 1)


def word_keys(words: pl.Series) -> Keys:
    return words.hash().to_numpy()


def joined(first: Keys, second: Keys) -> Keys:
    """The key of a term, a space and one more word."""
    return first * ODD + second


def term_keys(terms: pl.Series) -> Keys:
    words = terms.str.split(" ")
    sizes = words.list.len().to_numpy().astype(np.intp)
    starts, each = np.cumsum(sizes) - sizes, word_keys(words.explode())
    keys: Keys = each[starts]
    for place in range(1, sizes.max(initial=0)):
        longer = np.flatnonzero(sizes > place)
        keys[longer] = joined(keys[longer], each[starts[longer] + place])
    return keys


@dataclass(frozen=True)
class Bag:
    """The distinct terms of each of some rows."""

    # Pairs of a text and a term in it, sorted by term.
    text: Rows
    key: Keys
    # The text that each row has. The number after the last text's stands for an empty one.
    rows: Rows
    # Each text's number of terms.
    sizes: Rows
    # Gives every term, in any order and however often. Only learning needs to know them.
    spell: Callable[[], pl.Series]

    @classmethod
    def of(cls, texts: int, text: Rows, keys: Keys, spell: Callable[[], pl.Series]) -> Self:
        """From pairs of a text and a term's key, which may repeat."""
        keys = keys & ~_TEXT
        if texts <= _TEXT:
            cells = distinct(keys | text.view(np.uint64))
            keys, text = cells & ~_TEXT, (cells & _TEXT).view(np.intp)
        else:
            pairs = pl.DataFrame({"key": keys, "text": text}).unique().sort("key", "text")
            keys, text = (column.to_numpy() for column in pairs)
        return cls(text, keys, np.arange(texts), np.bincount(text, minlength=texts + 1), spell)

    @classmethod
    def of_words(cls, said: WordStream, chosen: NDArray[np.bool_], terms: pl.Series) -> Self:
        """From the chosen words of a stream. `terms` gives the term for each word of its vocabulary."""
        places = np.flatnonzero(chosen)
        keys = word_keys(terms).take(said.numbers.take(places))
        return cls.of(said.texts, said.text.take(places), keys, lambda: terms)

    @classmethod
    def of_sets(cls, texts: Sequence[Collection[str]]) -> Self:
        terms = pl.Series(list(chain.from_iterable(texts)), dtype=pl.String)
        text = np.repeat(np.arange(len(texts)), [len(some) for some in texts])
        return cls.of(len(texts), text, term_keys(terms), lambda: terms)

    def of_rows(self, rows: Rows, exists: NDArray[np.bool_] | bool = True) -> Self:
        """In which each row has the terms of another, if that `exists`."""
        return replace(self, rows=np.where(exists, self.rows[rows], len(self.sizes) - 1))

    def has(self, text: Rows, keys: Keys) -> NDArray[np.bool_]:
        """Whether each of these texts has the term beside it."""
        own = distinct(joined(self.text.view(np.uint64), self.key))
        return HashIndex(own).places(joined(text.view(np.uint64), keys & ~_TEXT)) < len(own)

    @property
    def scale(self) -> Floats:
        """What gives each row unit length, so that a long text does not win by length."""
        return np.asarray(1 / np.sqrt(self.sizes[self.rows].clip(1)))

    def cells(self) -> tuple[pl.Series, Rows, Rows]:
        """The terms in alphabetical order, and pairs of a row and the place among them of a term in it."""
        terms = self.spell().unique().sort()
        keys, place = np.unique(term_keys(terms) & ~_TEXT, return_index=True)
        by_text = np.argsort(self.text, kind="stable")
        sizes, starts = self.sizes[self.rows], (np.cumsum(self.sizes) - self.sizes)[self.rows]
        columns = place[HashIndex(keys).places(self.key)][by_text][spans(starts, sizes)]
        return terms, np.repeat(np.arange(len(sizes)), sizes), columns

    def sets(self) -> list[set[str]]:
        terms, rows, columns = self.cells()
        found: list[set[str]] = [set() for _ in self.rows]
        for row, term in zip(rows.tolist(), terms.gather(columns).to_list(), strict=True):
            found[row].add(term)
        return found


class TermTable:
    """One or more weights for each term. Looking a term up costs more than adding its weights."""

    def __init__(self, table: pl.DataFrame) -> None:
        """A column of terms, and then those of weights."""
        keys, first = np.unique(term_keys(table.to_series()) & ~_TEXT, return_index=True)
        self._index = HashIndex(keys)
        # The last weight is for unknown terms.
        self._weights = [np.append(column.to_numpy()[first], 0.0) for column in table.get_columns()[1:]]

    def weights(self, keys: Keys) -> list[Floats]:
        places = self._index.places(keys & ~_TEXT).astype(np.intp)
        return [weights.take(places) for weights in self._weights]

    def totals(self, bag: Bag) -> list[Floats]:
        """For each column, each row's summed weights at unit length."""
        scale = bag.scale
        return [
            np.bincount(bag.text, each, len(bag.sizes))[bag.rows] * scale for each in self.weights(bag.key)
        ]


def term_matrix(bag: Bag, least: int = 1) -> "tuple[list[str], csr_array]":
    """The terms that `least` rows or more have, and each row of them at the `scale` of all its terms."""
    from scipy.sparse import csr_array

    terms, rows, columns = bag.cells()
    common = np.bincount(columns, minlength=len(terms)) >= least
    kept = common[columns]
    places = rows[kept].astype(np.int32), (np.cumsum(common, dtype=np.int32) - 1)[columns[kept]]
    matrix = csr_array((bag.scale[places[0]], places), shape=(len(bag.rows), int(common.sum())))
    return terms.filter(common).to_list(), matrix


def side_by_side(columns: Mapping[str, Weights]) -> pl.DataFrame:
    """A row for each term that has a weight in any of these."""
    terms = sorted({term for weights in columns.values() for term in weights})
    filled = {name: [weights.get(term, 0.0) for term in terms] for name, weights in columns.items()}
    return pl.DataFrame({"term": terms} | filled, {"term": pl.String} | dict.fromkeys(columns, pl.Float64))


def to_frame(weights: Weights) -> pl.DataFrame:
    schema = {"term": pl.String, "weight": pl.Float64}
    return pl.DataFrame({"term": list(weights), "weight": list(weights.values())}, schema)


def from_frame(frame: pl.DataFrame) -> dict[str, float]:
    return dict(zip(frame["term"].to_list(), frame["weight"].to_list(), strict=True))
