"""Tables that are imported together, of which one may hold the questions and another their replies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.sources.protocol import Batch, Cursor
from threadwise.sources.tables.columns import MissingColumnError
from threadwise.sources.tables.openings import find_openings, with_openings, without_openings
from threadwise.sources.tables.readers import TableReader
from threadwise.sources.tables.source import Table
from threadwise.sources.tables.threads import without_marks_for_none

_PLACING = ("thread", "parent_id")


def join_up(tables: Sequence[Table], *, known_apart: bool = False) -> None:
    """Settle for these tables whether replies are numbered apart, where no earlier import has."""
    if len(tables) < 2:
        return
    roles = [(table, _role(table)) for table in tables]
    questions, replies = (
        [table for table, role in roles if role == wanted] for wanted in ("questions", "replies")
    )
    if not (questions and replies):
        return
    asked = pl.concat(_column(table, "id") for table in questions)
    # Where its thread ids name the other table's rows, a table's first post of a thread is no question.
    is_apart = (
        known_apart
        or any(table.apart for table in questions + replies)
        or any(
            _column(table, name).is_in(asked.implode()).any()
            for table in replies
            for name in ("id", "thread")
            if table.apart is None
        )
    )
    for table in replies:
        table.apart = is_apart if table.apart is None else table.apart
    for table in questions:
        table.apart = any(other.apart for other in replies)
    _join_openings(
        [table for table in questions if not _has_bodies(table)], list(filter(_has_bodies, replies))
    )
    marks: list[pl.DataFrame] = []
    for table in questions + replies:
        table.marks = marks


def _join_openings(titles: Sequence[Table], replies: Sequence[Table]) -> None:
    def read(tables: Sequence[Table]) -> Iterator[Batch]:
        return (batch for table in tables for batch in table.batches(None))

    if titles and replies and (openings := find_openings(read(titles), read(replies))) is not None:
        for tables, move in ((titles, with_openings), (replies, without_openings)):
            for table in tables:
                table.move_openings = partial(move, openings=openings)


def _has_bodies(table: Table) -> bool:
    return "body" in next(table.rows(TableReader(table.name, table.options))).columns


def _role(table: Table) -> str | None:
    """ "questions" or "replies" if its first rows are all of one kind."""
    rows = next(table.rows(TableReader(table.name, table.options)), None)
    if rows is None or rows.is_empty():
        return None
    placing = without_marks_for_none(rows).select(name for name in _PLACING if name in rows.columns)
    placed = (
        sum(placing.select(pl.any_horizontal(pl.all().is_not_null())).to_series()) if placing.width else 0
    )
    is_titled = "title" in rows.columns and (~rows["title"].str.contains("(?i)^re:")).any()
    if not placed:
        return "questions"
    return "replies" if placed == rows.height and not is_titled else None


def _column(table: Table, name: str) -> pl.Series:
    parts = (
        rows[name] for rows in table.rows(TableReader(table.name, table.options)) if name in rows.columns
    )
    return pl.concat([pl.Series(name, [], pl.String), *parts])


@dataclass
class Tables:
    """A folder's tables. Those that hold no posts, such as a list of users, are left out with a note."""

    tables: list[Table]
    notes: list[str]
    apart: bool | None = None
    site: None = None

    @property
    def heeds(self) -> set[str]:
        return {name for table in self.tables for name in table.heeds}

    @classmethod
    def among(cls, tables: Sequence[Table]) -> "Tables":
        kept, notes = [], []
        for table in tables:
            reader = TableReader(table.name, table.options)
            try:
                next(table.rows(reader), None)
            except MissingColumnError as error:
                notes.append(f"Left out: {error}")
                continue
            if reader.names.keys() & {"title", "body", "tags"}:
                kept.append(table)
            else:
                notes.append(f"Left out: {table.name} has no title, body or tags column.")
        if not kept:
            raise ThreadwiseError(notes[0].removeprefix("Left out: "))
        return cls(kept, notes)

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        for table in self.tables:
            table.apart = False if self.apart is False else None
            table.marks = table.move_openings = None
        join_up(self.tables, known_apart=bool(self.apart))
        notes = self.notes
        for table in self.tables:
            for batch in table.batches(cursor):
                yield replace(batch, problems=[*notes, *batch.problems])
                notes = []
        self.apart = any(table.apart for table in self.tables)
