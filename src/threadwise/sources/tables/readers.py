"""A table's rows under our column names, their cells still as the file spelled them."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.sources.decoding import USUAL, likeliest
from threadwise.sources.files import check_expansion, open_bytes
from threadwise.sources.spreadsheet import unguarded
from threadwise.sources.tables.columns import (
    PLACE,
    header_score,
    match_columns,
    plain_name,
    unread_note,
)
from threadwise.sources.tables.json_text import json_values
from threadwise.sources.tables.levels import Levels
from threadwise.sources.tables.nesting import PostFinder
from threadwise.sources.tables.options import TableOptions
from threadwise.sources.unread import refuse_chat_table, refuse_issue_comments

BATCH_ROWS = 10_000
MAX_CELL_CHARACTERS = 10_000_000
_HEADER_WITHIN = 50
_ENCODINGS = (*USUAL, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


class TableReader:
    def __init__(self, name: str, options: TableOptions) -> None:
        self.name = name
        self.options = options
        self.unit = "row"
        # What the table calls each field, without case or punctuation.
        self.names: dict[str, str] = {}
        # Whether questions and replies stand in lists of their own.
        self.has_levels = False
        self.notes: list[str] = []
        self._unread: list[str] = []

    def all_notes(self) -> list[str]:
        return self.notes + self._unread

    def frame(self, frame: pl.DataFrame | pl.LazyFrame) -> Iterator[pl.DataFrame]:
        rows = frame.lazy()
        structs = [name for name, kind in rows.collect_schema().items() if kind == pl.Struct]
        rows = rows.unnest(structs, separator=".") if structs else rows
        places = self._match(rows.collect_schema().names())
        rows = rows.select(pl.nth(place).alias(field) for field, place in places.items())
        yield from rows.with_row_index(PLACE, 1).collect_batches(chunk_size=BATCH_ROWS)

    def parquet(self, path: Path) -> Iterator[pl.DataFrame]:
        try:
            rows = pl.scan_parquet(path, glob=False)
            with progress.task(f"Reading {path.name}", rows.select(pl.len()).collect().item()) as advance:
                for frame in self.frame(rows):
                    advance(frame.height)
                    yield frame
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).partition("\n")[0]
            raise ThreadwiseError(
                f"{path} is cut short or not Parquet ({cause}). Export it again."
            ) from error

    def workbook(self, path: Path) -> Iterator[pl.DataFrame]:
        """The sheet whose header names most of our columns."""
        import fastexcel

        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as parts:
                    check_expansion(
                        path, path.stat().st_size, sum(part.file_size for part in parts.infolist())
                    )
            book = fastexcel.read_excel(path.read_bytes())
            sheets = [
                book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
                for name in book.sheet_names
            ]
        except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
            raise ThreadwiseError(
                f"{path} is damaged or not a spreadsheet. Save it again as xlsx, or unpack it if it is a zip."
            ) from error
        headers = [self._find_header(sheet.head(_HEADER_WITHIN).rows()) for sheet in sheets]
        best = max(range(len(sheets)), key=lambda sheet: headers[sheet][0])
        score, above, header = headers[best]
        places = self._match(header)
        if sum(other[0] == score for other in headers) > 1:
            self.notes.append(f"Only the sheet {book.sheet_names[best]!r} of {path} was read.")
        rows = sheets[best].select(pl.nth(place).alias(field) for field, place in places.items())
        for part in rows.with_row_index(PLACE, 1).slice(above + 1).iter_slices(BATCH_ROWS):
            yield _tidied(part, header, places)

    def delimited(self, path: Path) -> Iterator[pl.DataFrame]:
        if not (table := self.header_and_records(path)):
            return
        header, records = table
        places = self._match(header)
        while part := list(islice(records, BATCH_ROWS)):
            cells = {field: [row[place] for row in part] for field, place in places.items()}
            rows = pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).select(
                unguarded(pl.all()).name.keep()
            )
            yield _tidied(rows.with_columns(pl.Series(PLACE, [row[-1] for row in part])), header, places)

    def header_and_records(self, path: Path) -> tuple[list[str], Iterator[list[Any]]] | None:
        """Of a delimited file, unless it is empty. A record is its cells and its line's number."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.unit = "line"
        lines = self._lines(path)
        if not (top := list(islice(lines, _HEADER_WITHIN))):
            return None
        # A line at a time, so that a stray quote in a title cannot swallow the header.
        found = {
            separator: self._find_header([next(csv.reader([line], delimiter=separator), []) for line in top])
            for separator in ",;\t|"
        }
        separator = max(found, key=lambda key: (found[key][0], len(found[key][2])))
        _, above, header = found[separator]
        padded = any(name.startswith(" ") for name in header)
        return header, self._records(
            chain(top[above + 1 :], lines), separator, padded, len(header), above + 2
        )

    def json(self, path: Path) -> Iterator[pl.DataFrame]:
        """JSON Lines, or one document. Numbers keep their spelling, as the id 1.10 must."""
        finder = PostFinder(self.options.columns, self.name)
        values = json_values(self._lines(path, is_json=True), self.name)
        entries = (entry for place, value in values for entry in finder.posts_in(value, place))
        levels = Levels(self.options.columns, self.name)
        while part := list(islice(entries, BATCH_ROWS)):
            rows = levels.frame(part)
            self._match(levels.header)
            self.unit, self.has_levels = "line" if part[0].place else "item", len(levels.keys) > 1
            if self.has_levels:
                self._unread = levels.notes()
            yield rows

    def _match(self, header: Sequence[str]) -> dict[str, int]:
        refuse_chat_table(header, self.name)
        places = match_columns(header, self.options.columns, self.name)
        refuse_issue_comments(header, places, self.name)
        self.names = {field: plain_name(header[place]) for field, place in places.items()}
        self._unread = unread_note(header, places, self.name)
        return places

    def _find_header(self, rows: Sequence[Sequence[str | None]]) -> tuple[int, int, list[str]]:
        """The best row's score, the number of rows above it, and its cells."""
        scores = [header_score(row, self.options.columns) for row in rows]
        if not any(scores):
            return 0, 0, [cell or "" for cell in next(filter(any, rows), [])]
        above = scores.index(max(scores))
        return scores[above], above, [cell or "" for cell in rows[above]]

    def _lines(self, path: Path, *, is_json: bool = False) -> Iterator[str]:
        encoding = self.options.encoding or _encoding_of(path)
        if not self.options.encoding and not encoding.lower().startswith("utf"):
            self.notes.append(f"{path} was read as {encoding}. If its text looks wrong, give --encoding.")
        with open_bytes(path) as file:
            text = io.TextIOWrapper(file, encoding, newline="")
            try:
                # A JSON document may be all on its first line.
                yield from [text.readline()] if is_json else []
                for line in iter(lambda: text.readline(MAX_CELL_CHARACTERS), ""):
                    if len(line) == MAX_CELL_CHARACTERS:
                        raise ThreadwiseError(
                            f"{path} has a line of over 10 MB. Save it with one post a line."
                        )
                    yield line
            except UnicodeError as error:
                raise ThreadwiseError(
                    f"{path} is not all {encoding} text ({error}). Save it as UTF-8, or give --encoding."
                ) from error

    def _records(
        self, lines: Iterable[str], separator: str, padded: bool, width: int, first_line: int
    ) -> Iterator[list[Any]]:
        """Rows of `width` cells, and then the line that each starts on."""
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=not padded)
        line = first_line
        try:
            for row in reader:
                if len(row) != width:
                    if "".join(row[width:]).strip():
                        raise csv.Error(f"{len(row)} cells under a header of {width}")
                    row = row[:width] + [""] * (width - len(row))
                yield [*row, line]
                line = first_line + reader.line_num
        except csv.Error as error:
            raise ThreadwiseError(
                f"{self.name}, line {line}: the row cannot be read ({error}). Check that the file is whole, "
                f"that cells holding {separator!r} or a quote are in quotes, and inner quotes doubled."
            ) from error


def _encoding_of(path: Path) -> str:
    with open_bytes(path) as file:
        blocks = iter(lambda: file.read(1 << 16) + file.readline(1 << 16), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), None)
    if sample is None:
        return "utf-8"
    return likeliest(sample, _ENCODINGS)


def _tidied(rows: pl.DataFrame, header: Sequence[str], places: dict[str, int]) -> pl.DataFrame:
    """Without a header repeated further down, and without padding if the header shows that cells have it."""
    rows = rows.filter(
        pl.any_horizontal(pl.col(name).ne_missing(header[places[name]]) for name in ("id", "created"))
    )
    padded = sum(name != name.strip() for name in header) > 1
    return rows.with_columns(pl.col(pl.String).str.strip_chars()) if padded else rows
