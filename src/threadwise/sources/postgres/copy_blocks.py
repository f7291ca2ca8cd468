"""The tables in the text that pg_dump writes. Each is a COPY block, with a line for a row."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import polars as pl

from threadwise.errors import ThreadwiseError

# A post that came by mail holds the whole message, with its attachments.
MAX_ROW_BYTES = 128 << 20
AS_WRITTEN = "Import the file as Discourse wrote it."
_START = re.compile(rb'^COPY (?:"?(\w+)"?\.)?"?([^\s"]+)"? +(?:\((.*)\) )?FROM stdin;\r?\n', re.M)
_ANY_START = re.compile(rb"^COPY public\.|\sFROM\sstdin;", re.M)
# No row starts so, since a backslash in a cell is doubled.
_END = re.compile(rb"\n\\\.")
_ESCAPES = {r"\\": "\\", r"\n": "\n", r"\t": "\t", r"\r": "\r", r"\b": "\b", r"\f": "\f", r"\v": "\v"}


def read_tables(
    path: Path, blocks: Iterable[bytes], wanted: Mapping[str, Collection[str]], *, stops_early: bool = False
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Parts of the wanted tables, at least one of each that is there, with their wanted columns as text.

    If it `stops_early`, what follows the last of them is not read, and so not checked.
    """
    seen = set[str]()
    for table, columns, rows in _parts(path, _whole_lines(path, blocks)):
        if table not in wanted:
            if stops_early and len(seen) == len(wanted):
                return
            continue
        if rows is None and table in seen:
            raise ThreadwiseError(f"{path} holds more than one forum. Give the backup of one.")
        seen.add(table)
        kept = [name for name in columns if name in wanted[table]]
        if not rows or not kept:
            yield table, pl.DataFrame(schema=dict.fromkeys(kept, pl.String))
        else:
            yield table, _frame(path, table, columns, rows, kept)


def unescaped(cells: pl.Expr) -> pl.Expr:
    return cells.str.replace_many(_ESCAPES)


def _parts(path: Path, blocks: Iterable[bytes]) -> Iterator[tuple[str, list[str], bytes | None]]:
    """For each table its name and columns with None, as it begins, and then with each run of its rows."""
    table: str | None = None
    for block in blocks:
        at = 0
        while at < len(block):
            if table is None:
                start = _START.search(block, at)
                # A table that is passed over might be the one that says what is private.
                if _ANY_START.search(block, at, start.start() if start else len(block)):
                    raise ThreadwiseError(
                        f"{path} has a COPY line that pg_dump did not write so. {AS_WRITTEN}"
                    )
                if not start:
                    break
                # A forum that was restored keeps its earlier tables in a schema of their own.
                table = start[2].decode(errors="replace") if start[1] in (None, b"public") else ""
                columns = re.findall(r'[^\s,"]+', (start[3] or b"").decode(errors="replace"))
                at = start.end()
                yield table, columns, None
            else:
                end = at if block.startswith(b"\\.", at) else _end_of_rows(block, at)
                yield table, columns, block[at:end]
                table, at = table if end == len(block) else None, end
    if table is not None:
        raise ThreadwiseError(f"{path} is cut short, in the middle of a table. Download it again.")


def _end_of_rows(block: bytes, at: int) -> int:
    return found.start() + 1 if (found := _END.search(block, at)) else len(block)


def _whole_lines(path: Path, blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if len(rest) + (block.find(b"\n") if end else len(block)) > MAX_ROW_BYTES:
            raise ThreadwiseError(f"{path} has a row of over {MAX_ROW_BYTES >> 20} MB, which no forum does.")
        if end:
            yield rest + memoryview(block)[:end]
        rest = block[end:] if end else rest + block
    if rest.startswith(b"\\."):
        yield rest


def _frame(path: Path, table: str, columns: list[str], rows: bytes, kept: list[str]) -> pl.DataFrame:
    damaged = f"{path} is damaged: a row of its table {table} %s. {AS_WRITTEN}"
    try:
        frame = pl.read_csv(
            rows,
            has_header=False,
            separator="\t",
            quote_char=None,
            null_values=r"\N",
            schema=dict.fromkeys(columns, pl.String),
            columns=[columns.index(name) for name in kept],
        )
    except pl.exceptions.PolarsError as error:
        # Its own message would quote the row, which may be private.
        raise ThreadwiseError(damaged % ("is not UTF-8" if "utf" in str(error) else "is misshapen")) from None
    # With a cell too few, the next would be read in its place.
    if rows.count(b"\t") != frame.height * (len(columns) - 1):
        raise ThreadwiseError(damaged % "is misshapen")
    return frame
