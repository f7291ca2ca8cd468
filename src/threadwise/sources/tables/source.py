"""A table as a source of posts."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile

import polars as pl

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.posts import to_table
from threadwise.sources.protocol import Batch, Cursor
from threadwise.sources.stack_exchange_rows import posts_batch
from threadwise.sources.tables import cells
from threadwise.sources.tables.columns import PLACE
from threadwise.sources.tables.dates import read_dates
from threadwise.sources.tables.engines import in_our_terms
from threadwise.sources.tables.kinds import (
    BOARD,
    FAULT,
    SUBJECT,
    board_names,
    by_kind,
    with_hidden_deleted,
    with_kinds_from_shape,
    with_subjects,
)
from threadwise.sources.tables.nesting import ABOVE, LEVEL, ROW
from threadwise.sources.tables.numbering import from_nesting, names_questions, numbered_apart, shares_ids
from threadwise.sources.tables.options import TYPED_OPTIONS, TableOptions
from threadwise.sources.tables.readers import TableReader
from threadwise.sources.tables.threads import with_questions, without_marks_for_none

_PROSE = ("title", "body", "category", "author_name", "url")
_MARKS = ("accepted", "closed", "is_answer", "deleted")
_NULL_WORDS = "NULL null Null \\N NA N/A n/a #N/A NaN nan None <NA> NaT -".split()  # noqa: SIM905
_POSITIONS = (PLACE, ROW, ABOVE, LEVEL)
_PROSE_IN_MEMORY = 64_000_000


@dataclass
class Table:
    """How a table writes dates, tags and nulls shows only in whole columns, so it is read to the end first.

    Meanwhile its prose, which is most of it, waits in a temporary file.
    """

    name: str
    read: Callable[[TableReader], Iterable[pl.DataFrame]]
    options: TableOptions
    heeds: tuple[str, ...] = TYPED_OPTIONS
    # Whether its replies are numbered apart from the questions. None leaves that to what it shows when read.
    apart: bool | None = None
    # The accepted replies that tables of questions have named, shared with the tables of their replies.
    marks: list[pl.DataFrame] | None = None
    # Moves the opening posts of threads from the table of their replies to that of their titles.
    move_openings: Callable[[Batch], Batch] | None = None
    site: None = None

    def rows(self, reader: TableReader) -> Iterator[pl.DataFrame]:
        return (in_our_terms(_plain_rows(rows), reader.names) for rows in self.read(reader))

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        reader = TableReader(self.name, self.options)
        with SpooledTemporaryFile(_PROSE_IN_MEMORY) as spool:
            parts, sizes, boards = [], [], dict[str, str]()
            for rows in self.rows(reader):
                boards |= board_names(rows)
                prose = rows.select(PLACE, *(name for name in _PROSE if name in rows.columns))
                sizes.append(spool.write(prose.write_ipc(None).getbuffer()))
                parts.append(with_subjects(rows).drop(_PROSE, strict=False))
            if not parts:
                return
            heights = [part.height for part in parts]
            facts = pl.concat(parts, how="diagonal")
            parts.clear()
            null_words = _null_words(facts)
            facts = self._threaded(self._typed(_without(facts, null_words), reader), reader)
            spool.seek(0)
            start = 0
            with progress.task("Storing posts", facts.height) as advance:
                for height, size in zip(heights, sizes, strict=True):
                    prose = _without(pl.read_ipc(io.BytesIO(spool.read(size))).drop(PLACE), null_words)
                    batch = _batch(facts.slice(start, height).with_columns(prose.get_columns()), boards)
                    batch = self.move_openings(batch) if self.move_openings else batch
                    yield replace(batch, problems=reader.all_notes()) if start == 0 else batch
                    start += height
                    advance(height)
                    if self.marks is not None and batch.accepted_replies is not None:
                        self.marks.append(batch.accepted_replies)
        if self.marks and "accepted_reply" not in reader.names:
            yield Batch(to_table([]), accepted_replies=pl.concat(self.marks))

    def _typed(self, facts: pl.DataFrame, reader: TableReader) -> pl.DataFrame:
        for name in facts.drop(*_POSITIONS, "id", "kind", "hidden", SUBJECT, strict=False).columns:
            try:
                facts = facts.with_columns(self._column(facts[name], facts["id"], reader).alias(name))
            except cells.CellError as error:
                place = f"{self.name}, {reader.unit} {facts[PLACE][error.index]}"
                cell = str(facts[name][error.index])[:60]
                raise ThreadwiseError(f"{place}: {name} {cell!r} {error.complaint}") from None
        return facts.drop(PLACE)

    def _threaded(self, facts: pl.DataFrame, reader: TableReader) -> pl.DataFrame:
        facts = without_marks_for_none(facts)
        if (
            reader.names["id"] == "answerid"
            and names_questions(reader.names)
            and "parent_id" in facts.columns
        ):
            facts = facts.with_columns(id=pl.coalesce("id", "parent_id"))
        if self.apart is None:
            self.apart = shares_ids(facts, reader.names, has_levels=reader.has_levels)
        facts = from_nesting(numbered_apart(facts) if self.apart else facts, apart=self.apart)
        facts = with_questions(
            by_kind(with_kinds_from_shape(facts), self.name),
            threads_are_questions=names_questions(reader.names),
        )
        if {"accepted", "parent_id"} <= set(facts.columns):
            # Some tables mark a question that has an accepted reply. A closed one was closed as solved.
            is_open = pl.col("closed").ne_missing(True) if "closed" in facts.columns else True
            is_question = pl.col("parent_id").is_null() & pl.col("accepted") & is_open
            facts = facts.with_columns(accepted=pl.when(~is_question).then("accepted"))
        return with_hidden_deleted(facts)

    def _column(self, column: pl.Series, ids: pl.Series, reader: TableReader) -> pl.Series:
        if column.name == "created":
            return read_dates(column, self.options)
        if column.name == "score":
            return cells.read_whole_numbers(column)
        if column.name in _MARKS:
            return cells.read_marks(column, dates_are_true=column.name in ("closed", "deleted"))
        if column.name != "tags":
            return cells.without_float_tail(column, ids)
        if column.dtype == pl.List:
            return column
        separator = self.options.tag_separator
        if not separator and cells.separated_by_spaces(column):
            separator = " "
            reader.notes.append(
                f"Tags in {self.name} were split at spaces. For one tag a cell, give --tag-separator ','."
            )
        return cells.read_tags(column, separator)


def _batch(rows: pl.DataFrame, boards: dict[str, str]) -> Batch:
    if boards and BOARD in rows.columns and "category" not in rows.columns:
        rows = rows.with_columns(category=pl.col(BOARD).replace_strict(boards, default=None))
    if FAULT not in rows.columns:
        return posts_batch(rows)
    batch = posts_batch(rows.filter(pl.col(FAULT).is_null()))
    return replace(batch, skipped=batch.skipped + Counter(rows[FAULT].drop_nulls()))


def _plain_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Without empty rows, and with every cell as text or null, but for typed times and lists of tags."""

    def plain(column: pl.Series) -> pl.Series:
        if column.name in _POSITIONS or (column.name == "created" and column.dtype in (pl.Datetime, pl.Date)):
            return column
        if column.name == "tags" and isinstance(column.dtype, pl.List) and not column.dtype.inner.is_nested():
            return column.cast(pl.List(pl.String))
        text = cells.as_text(column)
        return (text if column.name in _PROSE else text.str.strip_chars()).alias(column.name)

    rows = _without(pl.DataFrame([plain(column) for column in rows]), [""])
    return rows.filter(pl.any_horizontal(pl.exclude(_POSITIONS).is_not_null()))


def _null_words(facts: pl.DataFrame) -> list[str]:
    """The table's words for null: those that it uses where they can be nothing else. "None" may be a user."""
    telling = [
        name for name in ("parent_id", "created", "score", *_MARKS) if facts.schema.get(name) == pl.String
    ]
    used = {word for name in telling for word in facts[name].filter(facts[name].is_in(_NULL_WORDS)).unique()}
    return [word for word in used if not (facts["id"] == word).any()]


def _without(rows: pl.DataFrame, words: list[str]) -> pl.DataFrame:
    text = (pl.selectors.string() - pl.selectors.by_name(LEVEL, require_all=False)).as_expr()
    return rows.with_columns(pl.when(~text.is_in(words)).then(text)) if words else rows
