"""An inverted index that can be read as it stood at any earlier row."""

from copy import copy
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.text.bags import Ids, spans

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


class _Run(NamedTuple):
    entries: NDArray[np.int64]
    # Its entries for this row and later ones are void. Taking them out would mean copying the rest.
    end: int = _ROW_MASK

    def valid(self) -> NDArray[np.int64]:
        if self.end == _ROW_MASK:
            return self.entries
        return self.entries[(self.entries >> _WEIGHT_BITS & _ROW_MASK) < self.end]

    def place(self, keys: NDArray[np.int64], row: Ids | int) -> NDArray[np.intp]:
        """Where each key's valid entries from `row` on begin."""
        row = row if self.end == _ROW_MASK else np.minimum(row, self.end)
        return self.entries.searchsorted(keys + (np.int64(row) << _WEIGHT_BITS))


class Postings:
    """Sorted runs of entries. Each run's rows are later than those of the run before."""

    def __init__(self, entries: NDArray[np.int64] | None = None) -> None:
        self._runs = [_Run(np.empty(0, np.int64) if entries is None else entries)]

    def add(self, new: NDArray[np.int64]) -> None:
        """Take over `new`, whose rows must follow all that are here."""
        new.sort()
        runs = list(self._runs)
        while runs and len(runs[-1].entries) <= _RUN_RATIO * len(new):
            new = _merged([runs.pop().valid(), new])
        self._runs = [*runs, _Run(new)] if len(new) or not runs else runs

    def copy(self) -> "Postings":
        """One that shares its runs, which are never changed in place."""
        return copy(self)

    def count(self, field: IntEnum, ids: Ids, before: int) -> NDArray[np.int64]:
        """How many rows before `before` each id has."""
        keys = _keys(field, ids)
        return np.asarray(sum(run.place(keys, before) - run.place(keys, 0) for run in self._runs))

    def truncate(self, rows: int) -> None:
        self._runs = [_Run(run.entries, min(run.end, rows)) for run in self._runs]

    def find(
        self, field: IntEnum, ids: Ids, before: Ids | int, most: int = _ROW_MASK, since: int = 0
    ) -> Hits:
        """For each id, its newest `most` rows from `since` and before `before`."""
        keys = _keys(field, ids)
        room: NDArray[np.intp] | int = most
        found, places = [], []
        for run in reversed(self._runs):
            ends = run.place(keys, before)
            counts = np.minimum(ends - run.place(keys, since), room)
            room = room - counts
            places.append(np.arange(len(keys)).repeat(counts))
            found.append(run.entries[spans(ends - counts, counts)])
        hits = np.concatenate(found[::-1])
        weights = (hits & FULL_WEIGHT) * (1 / FULL_WEIGHT)
        return Hits(hits >> _WEIGHT_BITS & _ROW_MASK, np.concatenate(places[::-1]), weights)

    def merged(self) -> NDArray[np.int64]:
        """All entries as one run, which is what the constructor takes."""
        return _merged([run.valid() for run in self._runs])


def _keys(field: IntEnum, ids: Ids) -> NDArray[np.int64]:
    return (ids.astype(np.int64) + (field << _ID_BITS)) << (_ROW_BITS + _WEIGHT_BITS)


def _merged(runs: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    runs = [run for run in runs if len(run)] or runs[:1]
    if len(runs) == 1:
        return runs[0]
    whole = np.concatenate(runs)
    # The stable sort notices that its input is a few sorted runs.
    whole.sort(kind="stable")
    return whole
