"""Rows that are worked out thread by thread, when first asked for, and again when their thread changes."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from threadwise import progress
from threadwise.derived.kind import Derived, Kind
from threadwise.state import State
from threadwise.store.database import Changes

THREADS_AT_ONCE = 1_000
# Fewer rows than this are worked out again faster than a table is saved.
_LEAST_WORTH_SAVING = 500
# Every addition is a chunk, and every chunk slows a lookup.
_MOST_CHUNKS = 8


@dataclass
class ThreadRows:
    # A thread's rows are all there or none, and in their own order.
    rows: pl.DataFrame
    unsaved: int = 0


class ThreadTable(Kind[ThreadRows]):
    # Has `thread`.
    schema: pl.Schema
    # What a progress bar calls the work.
    doing: str

    def compute(self, derived: Derived, threads: pl.Series) -> pl.DataFrame:
        raise NotImplementedError

    def rows(self, derived: Derived, threads: Iterable[str] | pl.Series) -> pl.DataFrame:
        """The rows of these threads."""
        wanted = threads if isinstance(threads, pl.Series) else pl.Series(list(threads), dtype=pl.String)
        found: list[pl.DataFrame] = []

        def fill(table: ThreadRows) -> ThreadRows:
            found[:] = [table.rows.filter(table.rows["thread"].is_in(wanted.implode()))]
            if found[0]["thread"].n_unique() == len(wanted):
                return table
            missing = wanted.filter(~wanted.is_in(found[0]["thread"].implode())).unique(maintain_order=True)
            if missing.is_empty():
                return table
            with progress.task(self.doing, len(missing)) as advance:
                for start in range(0, len(missing), THREADS_AT_ONCE):
                    some = missing.slice(start, THREADS_AT_ONCE)
                    found.append(self.compute(derived, some))
                    advance(len(some))
            added = pl.concat(found[1:], rechunk=True)
            rows = pl.concat([table.rows, added], rechunk=table.rows.n_chunks() >= _MOST_CHUNKS)
            return ThreadRows(rows, table.unsaved + added.height)

        derived.extend(self, fill)
        return pl.concat(found) if len(found) > 1 else found[0]

    def build(self, derived: Derived) -> ThreadRows:
        return ThreadRows(self.schema.to_frame())

    def take_in(self, derived: Derived, value: ThreadRows, changes: Changes) -> ThreadRows:
        return ThreadRows(
            value.rows.filter(~pl.col("thread").is_in(changes.threads)).rechunk(), value.unsaved
        )

    def is_worth_saving(self, value: ThreadRows) -> bool:
        if is_due := value.unsaved >= max(_LEAST_WORTH_SAVING, value.rows.height / 100):
            value.unsaved = 0
        return is_due

    def to_state(self, value: ThreadRows) -> State:
        return {"rows": value.rows}

    def from_state(self, derived: Derived, state: State) -> ThreadRows:
        return ThreadRows(state["rows"])
