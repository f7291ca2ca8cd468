"""Rows that are worked out thread by thread, when first asked for, and again when their thread changes."""

from collections.abc import Iterable

import polars as pl

from threadwise import progress
from threadwise.derived.keyed_rows import KeyedRows
from threadwise.derived.kind import Derived, Kind
from threadwise.state import State
from threadwise.store.database import Changes

THREADS_AT_ONCE = 1_000
# Fewer rows than this are worked out again faster than a table is saved.
_LEAST_WORTH_SAVING = 500


class ThreadRows:
    """A thread's rows are all there or none, and in their own order."""

    def __init__(self, rows: pl.DataFrame | KeyedRows, unsaved: int = 0) -> None:
        self.by_thread = rows if isinstance(rows, KeyedRows) else KeyedRows.of("thread", rows)
        self.unsaved = unsaved

    @property
    def rows(self) -> pl.DataFrame:
        return self.by_thread.all()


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
            found[:] = [table.by_thread.rows(wanted)]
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
            return ThreadRows(table.by_thread.replaced(wanted.clear(), added), table.unsaved + added.height)

        derived.extend(self, fill)
        return pl.concat(found) if len(found) > 1 else found[0]

    def build(self, derived: Derived) -> ThreadRows:
        return ThreadRows(self.schema.to_frame())

    def take_in(self, derived: Derived, value: ThreadRows, changes: Changes) -> ThreadRows:
        stale = pl.Series(changes.threads, dtype=pl.String)
        return ThreadRows(value.by_thread.replaced(stale, self.schema.to_frame()), value.unsaved + len(stale))

    def is_worth_saving(self, value: ThreadRows) -> bool:
        if is_due := value.unsaved >= max(_LEAST_WORTH_SAVING, value.by_thread.height / 100):
            value.unsaved = 0
        return is_due

    def to_state(self, value: ThreadRows) -> State:
        return value.by_thread.to_state()

    def from_state(self, derived: Derived, state: State) -> ThreadRows:
        return ThreadRows(KeyedRows.from_state(state))
