"""An inverted index that can be read as it stood at any earlier row."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.text.bags import Ids

# An entry is one integer: field (3 bits), id (24), row (28), weight (8). So sorting entries indexes them.
_ID_BITS, _ROW_BITS, _WEIGHT_BITS = 24, 28, 8
_ROW_MASK = (1 << _ROW_BITS) - 1
FULL_WEIGHT = (1 << _WEIGHT_BITS) - 1
# Each run is at least this many times the next, so that adding is cheap and a look-up reads few runs.
_RUN_RATIO = 32


class Field(IntEnum):
    """What an id stands for, and which rows are listed under it."""

    ASKED_WORD = 0  # a word: answers to questions that have it
    ASKED_TAG = 1  # a tag: the same
    WRITTEN_WORD = 2  # a word: questions, and replies to others, that have it themselves
    ASKER = 3  # a user: answers to their questions
    AUTHOR = 4  # a user: all their posts
    THREAD = 5  # a question's row: its replies


class Hits(NamedTuple):
    rows: NDArray[np.int64]
    # The place, among the ids looked up, of the one that each row is listed under.
    places: NDArray[np.intp]
    weights: NDArray[np.float64]


def entries(field: IntEnum, ids: Ids, rows: Ids, weights: Ids | int = 0) -> NDArray[np.int64]:
    """The entries that list `rows` under `ids`, with weights up to `FULL_WEIGHT`."""
    return _keys(field, ids) | rows.astype(np.int64) << _WEIGHT_BITS | weights


class Postings:
    """Sorted runs of entries. Each run's rows are later than those of the run before."""

    def __init__(self, *runs: NDArray[np.int64]) -> None:
        self._runs = list(runs) or [np.empty(0, np.int64)]

    def add(self, new: NDArray[np.int64]) -> None:
        """Take over `new`, whose rows must follow all that are here."""
        new.sort()
        while self._runs and len(self._runs[-1]) <= _RUN_RATIO * len(new):
            new = _merged([self._runs.pop(), new])
        if len(new) or not self._runs:
            self._runs.append(new)

    def copy(self) -> "Postings":
        """One that shares its runs, which are never changed in place."""
        return Postings(*self._runs)

    def count(self, field: IntEnum, ids: Ids, before: int) -> NDArray[np.int64]:
        """How many rows before `before` each id has."""
        keys = _keys(field, ids)
        ends = keys + (before << _WEIGHT_BITS)
        return np.asarray(sum(run.searchsorted(ends) - run.searchsorted(keys) for run in self._runs))

    def truncate(self, rows: int) -> None:
        self._runs = [run[(run >> _WEIGHT_BITS & _ROW_MASK) < rows] for run in self._runs]

    def find(
        self, field: IntEnum, ids: Ids, before: Ids | int, most: int = _ROW_MASK, since: int = 0
    ) -> Hits:
        """For each id, its newest `most` rows from `since` and before `before`."""
        keys = _keys(field, ids)
        lowest, highest = keys + (since << _WEIGHT_BITS), keys + (np.int64(before) << _WEIGHT_BITS)
        room: NDArray[np.intp] | int = most
        found, places = [], []
        for run in reversed(self._runs):
            ends = run.searchsorted(highest)
            counts = np.minimum(ends - run.searchsorted(lowest), room)
            room = room - counts
            places.append(np.arange(len(keys)).repeat(counts))
            found.append(run[(ends - counts.cumsum()).repeat(counts) + np.arange(len(places[-1]))])
        hits = np.concatenate(found[::-1])
        weights = (hits & FULL_WEIGHT) * (1 / FULL_WEIGHT)
        return Hits(hits >> _WEIGHT_BITS & _ROW_MASK, np.concatenate(places[::-1]), weights)

    def merged(self) -> NDArray[np.int64]:
        """All entries as one run, which is what the constructor takes."""
        return _merged(self._runs)


def _keys(field: IntEnum, ids: Ids) -> NDArray[np.int64]:
    return (ids.astype(np.int64) + (field << _ID_BITS)) << (_ROW_BITS + _WEIGHT_BITS)


def _merged(runs: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    whole = np.concatenate(runs)
    # The stable sort notices that its input is a few sorted runs.
    whole.sort(kind="stable")
    return whole
