"""Many small multisets of ids, such as the words of each post, in two flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threadwise.text.spool import let_go

Ids = NDArray[np.integer[Any]]

# Working arrays are several times the size of the items, so a large community is taken in runs of bags.
_RUN = 100_000
# Bags that lie far apart in a file each bring their surroundings into memory.
_TAKEN_AT_ONCE = 4_000


@dataclass(frozen=True)
class Bags:
    """Bag `n` is `items[starts[n]:starts[n + 1]]`, with an id repeated as often as it occurs.

    It is ascending, unless it is said to be in the order of its text. Then `distinct` and `capped` must wait.
    """

    starts: NDArray[np.int64]
    items: NDArray[np.int32]

    @classmethod
    def from_pairs(cls, owners: Ids, items: Ids, size: int) -> "Bags":
        """`size` bags from (bag, item) pairs in any order. Negative items are left out."""
        kept = items >= 0
        owners = owners[kept].astype(np.int64)
        pairs = np.sort(owners << 32 | items[kept])
        return cls(starts_of(np.bincount(owners, minlength=size)), pairs.astype(np.int32))

    @classmethod
    def concatenate(cls, parts: Sequence["Bags"]) -> "Bags":
        nothing = np.empty(0, np.int32)
        return cls(
            starts_of(np.concatenate([nothing, *(part.lengths for part in parts)])),
            np.concatenate([nothing, *(part.items for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, bag: int) -> NDArray[np.int32]:
        return self.items[self.starts[bag] : self.starts[bag + 1]]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def owners(self) -> NDArray[np.int32]:
        """The bag that each of `items` is in."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def runs(self) -> Iterator["Bags"]:
        for first in range(0, len(self), _RUN):
            starts = self.starts[first : first + _RUN + 1]
            yield Bags(starts - starts[0], self.items[starts[0] : starts[-1]])
            let_go(self.items)

    def uses(self, alphabet: int) -> NDArray[np.int64]:
        """How often each item occurs, in all the bags together."""
        return sum(
            (np.bincount(run.items, minlength=alphabet) for run in self.runs()), np.zeros(alphabet, np.int64)
        )

    def by_group(self, alphabet: int, groups: Ids, count: int) -> NDArray[np.int32]:
        """(alphabet, count): how often each item occurs in the bags of each of their `groups`."""
        table = np.zeros(alphabet * count, np.int32)
        for place, run in enumerate(self.runs()):
            cells = run.items * np.int64(count) + groups[place * _RUN + run.owners]
            np.add.at(table, cells, np.int32(1))
        return table.reshape(alphabet, count)

    def take(self, bags: Ids) -> "Bags":
        starts = starts_of(self.starts[bags + 1] - self.starts[bags])
        items = np.empty(starts[-1], self.items.dtype)
        for first in range(0, len(bags), _TAKEN_AT_ONCE):
            edges = starts[first : first + _TAKEN_AT_ONCE + 1]
            places = spans(self.starts[bags[first : first + _TAKEN_AT_ONCE]], np.diff(edges))
            items[edges[0] : edges[-1]] = self.items[places]
            let_go(self.items)
        return Bags(starts, items)

    def only(self, kept: NDArray[np.bool_]) -> "Bags":
        """The same bags with only these of `items`."""
        places = np.flatnonzero(kept)
        return Bags(places.searchsorted(self.starts), self.items[places])

    def renumbered(self, new_ids: NDArray[np.int32]) -> "Bags":
        """Each item replaced where it stands by `new_ids[item]`, or dropped where that is negative."""
        items = new_ids[self.items]
        return Bags(self.starts, items).only(items >= 0)

    def joined(self, size: int) -> "Bags":
        """Every `size` bags in a row as one."""
        return Bags(self.starts[::size].copy(), self.items)

    def sort(self) -> "Bags":
        """Make each bag ascending, in place."""
        for run in self.runs():
            run.items[:] = np.sort(run.owners.astype(np.int64) << 32 | run.items)
        return self

    def distinct(self) -> tuple["Bags", NDArray[np.int64]]:
        """The bags without repeats, and how often each remaining item occurred."""
        is_first = np.ones(len(self.items) + 1, np.bool_)
        is_first[1:-1] = self.items[1:] != self.items[:-1]
        is_first[self.starts] = True
        firsts = np.flatnonzero(is_first)
        return Bags(np.searchsorted(firsts, self.starts), self.items[firsts[:-1]]), np.diff(firsts)

    def capped(self, most: int) -> "Bags":
        """The same bags with no item more than `most` times."""
        if len(self) > _RUN:
            return Bags.concatenate([run.capped(most) for run in self.runs()])
        once, counts = self.distinct()
        counts = np.minimum(counts, most)
        return Bags(starts_of(counts)[once.starts], np.repeat(once.items, counts))

    def sums(self, table: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each bag, the sum of the rows of `table` that its items number."""
        if len(self) == 1:
            return np.asarray(table[self.items].sum(axis=0, keepdims=True))
        from scipy.sparse import csr_array

        ones = np.ones(len(self.items), table.dtype)
        return np.asarray(csr_array((ones, self.items, self.starts), (len(self), len(table))) @ table)


def spans(starts: Ids, sizes: Ids) -> NDArray[np.intp]:
    """The places of each span, one span after another."""
    shifts: NDArray[np.intp] = (starts + sizes - sizes.cumsum()).repeat(sizes)
    shifts += np.arange(len(shifts))
    return shifts


def starts_of(lengths: Ids) -> NDArray[np.int64]:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
