"""How alike questions are, from 0 to 1: by their sentence vectors, or by their words alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy import sparse

Places = NDArray[np.intp]
_ROWS_AT_ONCE = 500
_TITLE_SHARE_OF_WORDS, _TITLE_SHARE_OF_VECTORS = 0.6, 0.45
_SHARE_OF_VECTORS = 0.7
# A title with fewer telling words than this names a subject rather than a question, and counts for less.
_FULL_TITLE = 4
_ENOUGH_BY_WORDS, _ENOUGH_WITH_VECTORS = 0.4, 0.51
# A word of more than this share of titles, such as the product's name, is no subject.
_EVERYWHERE = 0.05
# In a small community, what is common may be one question that keeps being asked.
_LEAST_QUESTIONS, _DOUBT = 200, 20


@dataclass(frozen=True)
class Likeness:
    # Each has a row for each question. The products of two questions' rows add up to their likeness.
    words: "sparse.csr_array"
    vectors: NDArray[np.float32] | None
    # The least mean likeness at which questions are taken for one.
    enough: float

    def __len__(self) -> int:
        return int(self.words.shape[0])

    def between(self, some: Places | slice, others: Places | slice) -> NDArray[np.float32]:
        alike = np.asarray((self.words[others] @ self.words[some].T).toarray().T, np.float32)
        return alike if self.vectors is None else alike + self.vectors[some] @ self.vectors[others].T

    def of_centres(self, groups: Sequence[Places]) -> "Likeness":
        """A row for each group: the sum of its questions' rows, at unit length."""
        from scipy import sparse

        places, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        lengths = np.sqrt([self.between(group, group).sum() for group in groups], dtype=np.float32)
        adding = sparse.csr_array(
            ((1 / lengths).repeat(np.diff(starts)), places, starts), (len(groups), len(self))
        )
        return Likeness(
            adding @ self.words, None if self.vectors is None else adding @ self.vectors, self.enough
        )

    def alike_pairs(self, first: int = 0) -> Iterator[tuple[Places, Places]]:
        """In blocks, the places of each question from `first` on and of each earlier one that is like it."""
        for start in range(first, len(self), _ROWS_AT_ONCE):
            stop = start + _ROWS_AT_ONCE
            later, earlier = np.nonzero(self.between(slice(start, stop), slice(0, stop)) >= self.enough)
            is_pair = earlier < later + start
            yield later[is_pair] + start, earlier[is_pair]


def by_words(gists: pl.DataFrame, common: Sequence[int]) -> Likeness:
    """The cosines of titles and of whole questions, with words weighed by how rare they are."""
    from scipy import sparse

    both = gists.select(pl.col("title").list.set_union("body")).to_series()
    parts = zip((gists["title"], both), _shares(gists, _TITLE_SHARE_OF_WORDS), strict=True)
    words = sparse.hstack([_weighed(keys, common, share) for keys, share in parts], "csr")
    return Likeness(words, None, _ENOUGH_BY_WORDS)


def with_vectors(
    words: Likeness, gists: pl.DataFrame, titles: NDArray[np.float32], questions: NDArray[np.float32]
) -> Likeness:
    """Add the cosines of sentence vectors, less what they owe to the words that are everywhere here."""
    rows, keys = flattened(gists["title"])
    distinct, counts = np.unique(keys, return_counts=True)
    everywhere = distinct[counts > _EVERYWHERE * max(gists.height, 5 * _LEAST_QUESTIONS)]
    has_word = np.zeros((gists.height, len(everywhere) + 1), np.float32)
    has_word[:, -1] = gists.height >= _LEAST_QUESTIONS
    for column, key in enumerate(everywhere):
        has_word[rows[keys == key], column] = 1
    # A ridge regression of the vectors on those words.
    solver = np.linalg.inv(has_word.T @ has_word + _DOUBT * np.eye(has_word.shape[1], dtype=np.float32))
    parts = []
    for vectors, share in zip((titles, questions), _shares(gists, _TITLE_SHARE_OF_VECTORS), strict=True):
        rest = vectors - has_word @ (solver @ (has_word.T @ vectors))
        rest *= np.sqrt(share * _SHARE_OF_VECTORS / np.einsum("ij,ij->i", rest, rest))[:, None]
        parts.append(rest)
    scaled = words.words * np.float32((1 - _SHARE_OF_VECTORS) ** 0.5)
    return Likeness(scaled, np.hstack(parts), _ENOUGH_WITH_VECTORS)


def flattened(keys: pl.Series) -> tuple[Places, NDArray[np.uint32]]:
    """The row and the value of each item of a column of lists."""
    sizes = keys.list.len().to_numpy()
    return np.repeat(np.arange(len(keys)), sizes), keys.explode().drop_nulls().to_numpy()


def _shares(gists: pl.DataFrame, of_title: float) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """What each question's title counts for, and the whole of it."""
    share = (of_title * np.minimum(gists["title"].list.len().to_numpy() / _FULL_TITLE, 1)).astype(np.float32)
    return share, 1 - share


def _weighed(keys: pl.Series, common: Sequence[int], share: NDArray[np.float32]) -> "sparse.csr_array":
    from scipy import sparse

    rows, values = flattened(keys)
    distinct, columns, counts = np.unique(values, return_inverse=True, return_counts=True)
    rarity = np.log1p(max(len(keys), _LEAST_QUESTIONS) / counts) * ~np.isin(distinct, common)
    matrix = sparse.csr_array(
        (rarity[columns].astype(np.float32), (rows, columns)), (len(keys), len(distinct))
    )
    lengths = np.sqrt(matrix.power(2).sum(axis=1) / np.maximum(share, 1e-9))
    matrix.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(matrix.indptr))
    return matrix
