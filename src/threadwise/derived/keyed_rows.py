"""A table of any size, in which reading or replacing the rows of a few keys costs only their blocks."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import polars as pl

from threadwise.state import Packed, State

BLOCK_ROWS = 16_384


@dataclass(frozen=True)
class KeyedRows:
    """Each block has a range of keys. A key's rows keep their order, and no other order is promised."""

    # The column of keys, which are strings.
    key: str
    # The least key of each block but the first.
    starts: pl.Series
    blocks: list[Packed]
    height: int

    @classmethod
    def of(cls, key: str, rows: pl.DataFrame) -> Self:
        if rows.height <= 2 * BLOCK_ROWS:
            return cls(key, rows[key].clear(), [Packed(rows.rechunk())], rows.height)
        order = rows.select(pl.arg_sort_by(key, maintain_order=True)).to_series()
        keys = rows[key].gather(order)
        starts = keys[::BLOCK_ROWS].unique(maintain_order=True)[1:]
        edges = pairwise([0, *keys.search_sorted(starts, "left"), rows.height])
        return cls(key, starts, [Packed(rows[order[start:end]]) for start, end in edges], rows.height)

    def all(self) -> pl.DataFrame:
        return pl.concat(block.frame for block in self.blocks)

    def rows(self, keys: pl.Series) -> pl.DataFrame:
        places = self._places(keys).unique().sort() if len(keys) and len(self.starts) else [0]
        rows = pl.concat(self.blocks[place].frame for place in places)
        return rows.filter(rows[self.key].is_in(keys.implode()))

    def replaced(self, keys: pl.Series, rows: pl.DataFrame) -> "KeyedRows":
        """Without the rows of `keys`, and with `rows`, whose keys are among those or new."""
        dropped, added = self._by_block(keys.to_frame(self.key)), self._by_block(rows)
        starts, blocks, height = self.starts.to_list(), list(self.blocks), self.height
        for place in sorted({*dropped, *added}, reverse=True):
            kept = before = blocks[place].frame
            if place in dropped:
                kept = before.filter(~before[self.key].is_in(dropped[place].to_series().implode()))
            split = KeyedRows.of(self.key, pl.concat([kept, added[place]]) if place in added else kept)
            starts[place:place], blocks[place : place + 1] = split.starts, split.blocks
            height += split.height - before.height
        return KeyedRows(self.key, pl.Series(self.key, starts, pl.String), blocks, height)

    def to_state(self) -> State:
        blocks = {str(place): block for place, block in enumerate(self.blocks)}
        return {"starts": self.starts.to_frame(self.key), "blocks": blocks, "height": self.height}

    @classmethod
    def from_state(cls, state: State) -> Self:
        starts = state["starts"].to_series()
        return cls(starts.name, starts, list(state["blocks"].values()), state["height"])

    def _places(self, keys: pl.Series) -> pl.Series:
        return self.starts.search_sorted(keys, "right")

    def _by_block(self, rows: pl.DataFrame) -> dict[int, pl.DataFrame]:
        if rows.is_empty() or self.starts.is_empty():
            return {0: rows} if rows.height else {}
        placed = rows.with_columns(self._places(rows[self.key]).alias("block"))
        parts = placed.partition_by("block", as_dict=True, include_key=False)
        return {place: part for (place,), part in parts.items()}
