"""What a worker's thread keeps between sweeps, and what it is sent for each."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.topics.chain import Moves
from threadwise.topics.kernels.bag_terms import Counts
from threadwise.topics.kernels.stacking import topic_table
from threadwise.topics.ttea_chain import Shard

_LISTED_CELL_BYTES = 12


class Changes(NamedTuple):
    """What everyone's moves did to the shared counts, as a list of cells.

    Where so many changed that a byte for every cell is less to send, the list holds only what overflows.
    """

    every_cell: NDArray[np.int8] | None
    cells: NDArray[np.int64]
    amounts: NDArray[np.int32]
    totals: NDArray[np.int32]

    @classmethod
    def since(cls, sent: NDArray[np.int32], counts: Counts) -> "Changes":
        """From the item counts last `sent`, which it brings up to date."""
        old, new = sent.reshape(-1), counts.items.reshape(-1)
        cells, every_cell = np.flatnonzero(old != new), None
        if len(cells) * _LISTED_CELL_BYTES > len(new):
            every_cell = (new - old).astype(np.int8)
            old += every_cell
            cells = np.flatnonzero(old != new)
        amounts = new[cells] - old[cells]
        old[cells] += amounts
        return cls(every_cell, cells, amounts, counts.totals.copy())

    def apply(self, counts: Counts) -> None:
        items = counts.items.reshape(-1)
        if self.every_cell is not None:
            items += self.every_cell
        items[self.cells] += self.amounts
        counts.totals[:] = self.totals


class StaleShardError(Exception):
    """This is a copy that Dask made earlier, which has missed sweeps."""


@dataclass
class WorkerShard:
    """Some of a chain's posts, with a copy of the shared counts, after `sweeps` sweeps."""

    shard: Shard
    counts: Counts
    sweeps: int
    moves: Moves | None = None

    def sweep(self, changes: Changes, sweep: int, key: np.uint64) -> Moves:
        if self.moves is None:
            # Arrays arrive read-only, in the buffer of their message.
            items = topic_table(len(self.counts.items), self.counts.topics)
            items[:] = self.counts.items
            self.counts = self.counts._replace(items=items, totals=self.counts.totals.copy())
            self.shard = replace(self.shard, topics=self.shard.topics.copy())
        elif sweep == self.sweeps:
            # Dask may run a task twice.
            return self.moves
        if sweep != self.sweeps + 1:
            raise StaleShardError(f"asked for sweep {sweep} after sweep {self.sweeps}")
        changes.apply(self.counts)
        self.sweeps, self.moves = sweep, self.shard.sweep(self.counts, key)
        return self.moves
