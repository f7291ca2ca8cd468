"""Ids by their numbers and numbers by their ids, without a Python object for each that was saved."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np
import polars as pl
from numpy.typing import NDArray

# A search costs about as much as putting this many ids in a dictionary.
_IDS_A_SEARCH = 100


class Numbering:
    """Read as a list. The saved ids are searched in their sorted `order`, until a dictionary would pay."""

    def __init__(self, saved: pl.Series | None = None, order: NDArray[np.uint32] | None = None) -> None:
        self._saved = pl.Series(dtype=pl.String) if saved is None else saved.rechunk()
        self._order = self._saved.arg_sort().to_numpy() if order is None else order
        self._searches_left = len(self._saved) // _IDS_A_SEARCH
        # How many of the saved ids have not been cut off, and those that follow them.
        self._kept, self._later = len(self._saved), list[str]()
        self._numbers: dict[str, int] = {}
        self.numbers = _Numbers(self)

    def __len__(self) -> int:
        return self._kept + len(self._later)

    def __getitem__(self, number: int) -> str:
        return self._saved[int(number)] if number < self._kept else self._later[number - self._kept]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._saved[: self._kept], *self._later])

    def take(self, numbers: NDArray[np.integer]) -> list[str]:
        if numbers.max(initial=0) < self._kept:
            return self._saved.gather(numbers).to_list()
        return [self[number] for number in numbers.tolist()]

    def number_of(self, id: str) -> int | None:
        if (number := self._numbers.get(id)) is not None or not self._kept:
            return number
        if not self._searches_left:
            self._later = list(self)
            self._kept, self._numbers = 0, dict(zip(self._later, count()))
            return self._numbers.get(id)
        self._searches_left -= 1
        place = bisect_left(self._order, id, key=lambda number: self._saved[int(number)])
        number = int(self._order[place]) if place < len(self._order) else self._kept
        return number if number < self._kept and self._saved[number] == id else None

    def extend(self, ids: list[str]) -> None:
        self._numbers.update(zip(ids, count(len(self))))
        self._later += ids

    def cut(self, first: int) -> None:
        """Drop the ids from this number on."""
        start = max(first - self._kept, 0)
        for id in self._later[start:]:
            del self._numbers[id]
        del self._later[start:]
        self._kept = min(self._kept, first)

    def to_series(self) -> pl.Series:
        return pl.concat([self._saved[: self._kept].rename(""), pl.Series(self._later, dtype=pl.String)])


class _Numbers(Mapping[str, int]):
    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering

    def __getitem__(self, id: str) -> int:
        if (number := self._numbering.number_of(id)) is None:
            raise KeyError(id)
        return number

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbering)

    def __len__(self) -> int:
        return len(self._numbering)
