"""Between the posts table as a frame and as rows of the database."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

import polars as pl
from polars.datatypes import DataTypeClass

from threadwise.posts import DETAILS, SCHEMA, TIME, in_threads
from threadwise.sources.screening import trimmed

# SQLite joins each column into one string and Polars splits it, which is several times faster than a
# Python object for each cell. So stored text never holds these separators, nor NUL.
_CELL_END = "\x1f"
_TAG_END = "\x1e"
_RESERVED = "[\x00\x1e\x1f]"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)

COLUMNS = pl.Schema({**SCHEMA, **DETAILS})
# A post whose source named no site belongs to the first.
SITE = "ifnull(site, (SELECT min(number) FROM sites))"
BODY = "(SELECT body FROM bodies WHERE bodies.position = posts.position)"
# The posts table as readers see it.
SHOWN = {name: name for name in COLUMNS} | {
    "position": "position",
    "changed": "changed",
    "site": SITE,
    "body": BODY,
    "is_answer": "coalesce((SELECT is_answer FROM labels WHERE labels.id = posts.id), is_answer)",
    "author_name": "coalesce((SELECT name FROM names WHERE names.author = posts.author), author_name)",
}
AMONG = "IN (SELECT value FROM json_each(?))"
_ROWS_A_STATEMENT = (512, 32, 1)
_REPLIES_SAMPLED = 2_000


def as_json(values: Iterable[str] | pl.Series) -> str:
    """The parameter for `AMONG`."""
    return json.dumps(values.to_list() if isinstance(values, pl.Series) else list(values))


def to_milliseconds(time: datetime) -> int:
    """A time as it is stored, rounded up so that it can bound a period."""
    return -((_EPOCH - time) // _MILLISECOND)


def from_milliseconds(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else _EPOCH + milliseconds * _MILLISECOND


def as_stored_time(time: datetime) -> datetime:
    return _EPOCH + to_milliseconds(time) * _MILLISECOND


def clock_milliseconds() -> int:
    return to_milliseconds(datetime.now(UTC))


def nested(name: str, values: Iterable[object], kind: pl.DataType) -> pl.Series:
    """A column of lists or structs, whose times are given as they are stored.

    Polars reads these from JSON many times faster than from Python's objects.
    """

    def as_stored(kind: pl.DataType | DataTypeClass) -> pl.DataType | DataTypeClass:
        if isinstance(kind, pl.List):
            return pl.List(as_stored(kind.inner))
        if isinstance(kind, pl.Struct):
            return pl.Struct({field.name: as_stored(field.dtype) for field in kind.fields})
        return pl.Int64 if kind == TIME else kind

    return pl.Series(name, map(json.dumps, values), pl.String).str.json_decode(as_stored(kind)).cast(kind)


def storable(posts: pl.DataFrame) -> pl.DataFrame:
    """These columns of the posts table in their proper types, as they will read back."""

    def text(cells: pl.Expr) -> pl.Expr:
        cleaned = cells.str.replace_all(_RESERVED, "")
        return pl.when(cleaned != "").then(cleaned)

    def column(name: str) -> pl.Expr:
        cells = pl.col(name).cast(COLUMNS[name])
        if name == "tags":
            return cells.list.eval(text(pl.element())).list.drop_nulls().fill_null([])
        return text(cells) if COLUMNS[name] == pl.String else cells

    return trimmed(posts.select(column(name).alias(name) for name in COLUMNS if name in posts.columns))


def select_posts(
    connection: sqlite3.Connection,
    columns: Mapping[str, str],
    where: str,
    parameters: Sequence[object],
    page_size: int,
) -> Iterator[pl.DataFrame]:
    """Pages of the named SQL expressions over the posts that match, in the source's order. At least one."""
    cells = ", ".join(f"group_concat(ifnull({sql}, ''), '{_CELL_END}')" for sql in columns.values())
    for page, page_parameters in _pages(connection, where, parameters, page_size):
        query = f"SELECT group_concat(position, '{_CELL_END}'), {cells} FROM posts WHERE {page}"
        positions, *joined = connection.execute(query, page_parameters).fetchone()
        frame = pl.DataFrame([_column(name, text) for name, text in zip(columns, joined, strict=True)])
        order = _column("position", positions)
        yield frame if order.is_sorted() else frame[order.arg_sort()]


def sample_of_site(connection: sqlite3.Connection, site: int) -> pl.DataFrame:
    """Some whole threads from all through a site's history, as `in_threads` gives them."""
    query = f"SELECT position FROM posts WHERE parent_id NOT NULL AND {SITE} = ?"
    count = connection.execute(f"SELECT count(*) FROM ({query})", [site]).fetchone()[0]
    share = 10_007 * _REPLIES_SAMPLED / max(count, 1)
    # Every thread has one first reply, so long threads are no likelier to be drawn than short ones.
    firsts = f"""SELECT parent_id FROM posts AS reply
        WHERE position IN ({query} AND position * 7919 % 10007 < ?)
        AND position = (SELECT min(position) FROM posts WHERE parent_id = reply.parent_id)"""
    threads = as_json(id for (id,) in connection.execute(firsts, (site, share)))
    # Of a body, only whether it is very short matters.
    columns = {name: name for name in ("id", "parent_id", "author", "created")} | {
        "body": f"substr({BODY}, 1, 99)"
    }
    where = f"id {AMONG} OR parent_id {AMONG}"
    return in_threads(pl.concat(select_posts(connection, columns, where, [threads] * 2, 4_000)))


def _pages(
    connection: sqlite3.Connection, where: str, parameters: Sequence[object], size: int
) -> Iterator[tuple[str, Sequence[object]]]:
    if not where:
        last = connection.execute("SELECT ifnull(max(position), 0) FROM posts").fetchone()[0]
        for start in range(0, max(last, 1), size):
            yield "position > ? AND position <= ?", (start, start + size)
        return
    query = f"SELECT json_group_array(position) FROM posts WHERE {where}"
    positions = sorted(json.loads(connection.execute(query, parameters).fetchone()[0]))
    for start in range(0, max(len(positions), 1), size):
        page = positions[start : start + size]
        if page and page[-1] - page[0] == len(page) - 1:
            yield "position BETWEEN ? AND ?", (page[0], page[-1])
        else:
            yield f"position {AMONG}", (json.dumps(page),)


def _column(name: str, joined: str | None) -> pl.Series:
    """One column from its joined cells. A name that is not the posts table's is an integer's."""
    kind = COLUMNS.get(name, pl.Int64())
    if joined is None:
        return pl.Series(name, [], kind)
    # Each Polars call has a fixed cost, which would be most of a small read.
    if len(joined) < 2_000:
        return _small_column(name, kind, joined.split(_CELL_END))
    cell: pl.Expr = pl.when(pl.col(name) != "").then(pl.col(name))
    if kind == pl.List:
        cell = cell.str.split(_TAG_END).fill_null([])
    elif kind == pl.Boolean:
        cell = cell == "1"
    elif kind != pl.String:
        cell = cell.cast(pl.Int64).cast(kind)
    split = pl.Series(name, [joined]).str.split(_CELL_END)[0]
    return pl.DataFrame({name: split}).select(cell).to_series()


def _small_column(name: str, kind: pl.DataType, cells: list[str]) -> pl.Series:
    if kind == pl.String:
        return pl.Series(name, [cell or None for cell in cells], kind)
    if kind == pl.List:
        return pl.Series(name, [cell.split(_TAG_END) if cell else [] for cell in cells], kind)
    if kind == pl.Boolean:
        return pl.Series(name, [cell == "1" if cell else None for cell in cells], kind)
    return pl.Series(name, [int(cell) if cell else None for cell in cells], pl.Int64).cast(kind)


def insert(connection: sqlite3.Connection, into: str, frame: pl.DataFrame) -> None:
    """Run `into`, such as "INSERT INTO posts", for each row, many rows a statement."""
    cells = frame.select(
        pl.exclude(TIME, pl.Boolean, pl.List(pl.String)),
        pl.col(TIME, pl.Boolean).cast(pl.Int64),
        pl.col(pl.List(pl.String)).list.join(_TAG_END),
    )
    cells = cells.select(column for column in cells if column.null_count() < len(column))
    if cells.is_empty():
        return
    # Python binds None several times slower than a value, and stored text is never empty.
    slots = ["nullif(?, '')" if column.dtype == pl.String and column.has_nulls() else "?" for column in cells]
    row, width = f"({', '.join(slots)})", cells.width
    values: list[object] = [None] * (cells.height * width)
    for place, column in enumerate(cells):
        values[place::width] = (column.fill_null("") if column.dtype == pl.String else column).to_list()
    start = 0
    # Statements of a few fixed sizes are prepared once and then reused.
    for rows in _ROWS_A_STATEMENT:
        statement = f"{into} ({', '.join(cells.columns)}) VALUES {', '.join([row] * rows)}"
        while (end := start + rows * width) <= len(values):
            connection.execute(statement, values[start:end])
            start = end
