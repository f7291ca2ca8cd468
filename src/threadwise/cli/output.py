"""Results to stdout and messages to stderr, with users' text kept as text."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from threadwise.cli.options import Format
from threadwise.progress import Advance

if TYPE_CHECKING:
    import polars as pl

# Control characters could drive the terminal, and direction overrides could disguise a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PERCENTAGE = re.compile(r"[<+-]?[\d.]+%")
_PIPE_WIDTH = 160
# Wrapping cells to the terminal takes half a millisecond a row, and nobody reads thousands on a screen.
_MOST_WRAPPED_ROWS = 500


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def harmless(text: str) -> str:
    return _CONTROLS.sub("", text)


def say(message: str, style: str = "") -> None:
    """A message for the person, on stderr."""
    _console(stderr=True).print(harmless(message), style=style, soft_wrap=True)


def confirm(question: str) -> bool:
    say(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def print_line(text: str = "", style: str = "") -> None:
    _console().print(harmless(text), style=style, soft_wrap=True)


def print_marked(pieces: Iterable[tuple[str, bool]], style: str = "") -> None:
    """A line of these pieces, with the marked ones standing out."""
    parts = [(harmless(text), "bold yellow" if is_marked else "") for text, is_marked in pieces]
    _console().print(Text.assemble(*parts, style=style), soft_wrap=True)


def print_json(result: object) -> None:
    """Frames become lists of objects, dataclasses objects, and times ISO 8601."""
    text = json.dumps(result, default=_plain, ensure_ascii=False)
    print(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    cells = list(rows)
    if title:
        print_line(title, "bold")
    numeric = [any(_is_number(row[place]) for row in cells) for place in range(len(headers))]
    texts = [[harmless(_cell(value)) for value in row] for row in cells]
    if len(texts) > _MOST_WRAPPED_ROWS:
        _print_columns([list(map(harmless, headers)), *texts], numeric)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for header, right in zip(headers, numeric, strict=True):
        table.add_column(Text(harmless(header)), justify="right" if right else "left", overflow="fold")
    for row in texts:
        table.add_row(*map(Text, row))
    console = _console()
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def _print_columns(rows: list[list[str]], numeric: list[bool]) -> None:
    """A line a row, however wide."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (
            gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, numeric, strict=True)
        )
        print("   ".join(padded).rstrip())


def print_frame(frame: "pl.DataFrame", format: Format, title: str | None = None) -> None:
    """A frame in the format asked for."""
    if format is Format.json:
        print_json(frame)
    elif format is Format.csv:
        from threadwise.sources.spreadsheet import csv_text

        sys.stdout.write(harmless(csv_text(frame)))
    else:
        print_table([name.replace("_", " ") for name in frame.columns], frame.rows(), title)


def print_record(record: dict[str, Any], format: Format) -> None:
    """One JSON object, or a table of one row."""
    import polars as pl

    if format is Format.json:
        print_json(record)
    else:
        print_frame(pl.DataFrame([record]), format)


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Advance]:
    """A `progress.Reporter` that draws on stderr, where that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    from rich.progress import Progress, TextColumn

    columns = (TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:])
    with Progress(*columns, console=_console(stderr=True), transient=True) as bars:
        bar = bars.add_task(harmless(description), total=total)
        yield lambda steps: bars.advance(bar, steps)


def _plain(value: Any) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if hasattr(value, "to_dicts"):
        return value.fill_nan(None).to_dicts()
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _is_number(value: object) -> bool:
    if isinstance(value, str):
        return _PERCENTAGE.fullmatch(value) is not None
    return isinstance(value, int | float) and not isinstance(value, bool)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        case list() | tuple():
            return ", ".join(map(_cell, value))
    return str(value)
