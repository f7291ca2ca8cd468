"""The `recurring` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadwise.cli.options import (
    DEFAULT_FOLDER,
    AskedSince,
    AskedUntil,
    FolderOption,
    Format,
    FormatOption,
    open_community,
)
from threadwise.cli.output import harmless, print_frame, print_line, say
from threadwise.errors import ThreadwiseError
from threadwise.present import words

if TYPE_CHECKING:
    import polars as pl

commands = typer.Typer()
_ROWS, _IDS_SHOWN, _ANSWER_WIDTH = 15, 12, 240
_BARS = "·▁▂▃▄▅▆▇█"


@commands.command()
def recurring(
    since: AskedSince = None,
    until: AskedUntil = None,
    bursts: Annotated[
        bool, typer.Option("--bursts", help="List what was suddenly asked far more than usual.")
    ] = False,
    linked: Annotated[
        bool, typer.Option("--linked", help="List the threads and pages that replies link to most.")
    ] = False,
    faq: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a FAQ draft in Markdown. Give - to print it.")
    ] = None,
    n: Annotated[
        int | None,
        typer.Option("-n", help=f"How many. By default {_ROWS}, or every question as JSON or CSV."),
    ] = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """List the questions that keep being asked, each with its best answer.

    Example: threadwise recurring -n 5
    """
    if bursts + linked + (faq is not None) > 1:
        raise ThreadwiseError("Give only one of --bursts, --linked and --faq.")
    community, some = open_community(folder), _ROWS if n is None else n
    if faq is not None:
        return _write(harmless(community.faq(since=since, until=until, n=some)), faq)
    if linked:
        found = community.most_linked(since=since, until=until, n=some)
        is_shown = found.height or format is not Format.table
        return print_frame(found, format) if is_shown else say("Nothing is linked from two threads.")
    found = community.recurring(
        since=since, until=until, bursts=bursts, n=some if format is Format.table else n
    )
    if community.is_on_words_alone():
        from threadwise.present.faq import WORDS_ALONE

        say(WORDS_ALONE)
    if format is not Format.table:
        return print_frame(found, format)
    if found.is_empty():
        return say(
            "Nothing was suddenly asked beyond chance." if bursts else "No question was asked three times."
        )
    return _print_groups(found)


def _write(draft: str, file: Path) -> None:
    if str(file) == "-":
        print(draft, end="")
    else:
        file.write_text(draft, "utf-8")
        say(f"Wrote {file}.")


def _print_groups(found: "pl.DataFrame") -> None:
    from threadwise.present.faq import asked, burst_text

    for row in found.to_dicts():
        counts = [period["count"] for period in row["counts"]]
        bars = "".join(_BARS[-(-count * (len(_BARS) - 1) // max(counts))] for count in counts)
        print_line(" ".join(row["label"].split()), "bold")
        print_line(f"{bars}  {asked(row)}.")
        if burst := row["burst"]:
            error = f" They share “{burst['error']}”." if burst["error"] not in (None, row["label"]) else ""
            print_line(f"Burst: {burst_text(burst)}.{error}", "yellow")
        if row["answer"]:
            print_line(
                f"Best answer, in {row['answer_thread']}: {words.excerpt(row['answer'], _ANSWER_WIDTH)}"
            )
        more = "…" * (len(row["threads"]) > _IDS_SHOWN)
        print_line(f"Threads: {', '.join(row['threads'][:_IDS_SHOWN])}{more}\n", "dim")
