"""The `impact` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from threadwise.cli.options import (
    DEFAULT_FOLDER,
    AtOption,
    FolderOption,
    Format,
    FormatOption,
    open_community,
)
from threadwise.cli.output import print_frame, print_json, print_line, print_table, say
from threadwise.present.words import excerpt, percent, wait, who_exactly

if TYPE_CHECKING:
    from threadwise.services.impact import Impact

commands = typer.Typer()
_ROWS, _TITLE_WIDTH = 15, 60


@commands.command()
def impact(
    holdout: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE", help="From now on, leave this share of questions unasked for 3 days. 0 ends it."
        ),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help=f"Print more than {_ROWS} asks and users.")] = False,
    at: AtOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Show what became of the asks and, with a holdout, whether asking helps.

    Example: threadwise impact --holdout 50%
    """
    community = open_community(folder)
    if holdout is not None:
        community.set_asking_terms(holdout=holdout, at=at)
    found = community.impact(at=at)
    if format is Format.json:
        print_json(found)
    elif format is Format.csv:
        print_frame(found.asks, format)
    else:
        _print_impact(found, None if every else _ROWS)
    if found.holdout:
        say(f"{percent(found.holdout)} of questions are held out. --holdout 0 ends that.")
    else:
        say("No questions are held out. To measure whether asking helps, start with --holdout 50%.")


def _print_impact(found: "Impact", most: int | None) -> None:
    from threadwise.present.impact import outcome_text

    for sentence in found.summary:
        print_line(sentence)
    if found.asks.is_empty():
        return
    print_line()
    print_table(["outcome", "asks"], [(outcome_text(one), n) for one, n in found.outcomes.items() if n])
    users = [
        (who_exactly(user, name), asked, answered, _hours(hours), ignored)
        for user, name, asked, answered, hours, ignored in found.users[:most].rows()
    ]
    print_line()
    print_table(["user", "asked", "answered", "typically in", "ignored in a row"], users)
    asks = [
        (
            f"{ask['made']:%F}",
            f"{ask['id']}  {excerpt(ask['title'] or '', _TITLE_WIDTH)}",
            who_exactly(ask["user"], ask["name"]),
            outcome_text(ask["outcome"]),
            _hours(ask["hours"]),
        )
        for ask in found.asks[:most].iter_rows(named=True)
    ]
    print_line()
    print_table(["asked on", "question", "user", "outcome", "after"], asks)
    if most and found.asks.height > most:
        say(f"These are the newest {most} asks. --all prints the rest.")


def _hours(hours: float | None) -> str:
    return "" if hours is None else wait(hours, "hours")
