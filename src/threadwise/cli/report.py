"""The `report` command."""

from pathlib import Path
from typing import Annotated

import typer

from threadwise.cli.options import DEFAULT_FOLDER, FolderOption, Format, FormatOption, open_community
from threadwise.cli.output import print_json, print_line, print_record, say

commands = typer.Typer()
_PERIOD = "Such as 2024, 2024-Q3 or 2024-07, or month, quarter or year for the last whole one."


@commands.command()
def report(
    out: Annotated[Path, typer.Argument(metavar="OUT.html", dir_okay=False, help="The file to write.")],
    period: Annotated[str | None, typer.Option(metavar="NAME", help=_PERIOD)] = None,
    days: Annotated[int | None, typer.Option(help="How many days the report covers. By default, 90.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="The period's first day.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The day after the period's last.")
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The report's title. By default, the site's name.")
    ] = None,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Leave out users' names and ids, and links to threads.")
    ] = False,
    accuracy: Annotated[
        bool,
        typer.Option("--accuracy", help="First test the suggestions on past questions. It can take minutes."),
    ] = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Write a report on a period, compared with the one before, as one file to send or print.

    Example: threadwise report board.html --period quarter --title "Our forum" --anonymous
    """
    from dataclasses import replace

    from threadwise.web.report_file import check_destination, write_report

    check_destination(out)
    community = open_community(folder)
    found = community.report(period, days=days, since=since, until=until, title=title, anonymous=anonymous)
    if accuracy:
        community.measure_accuracy()
        found = replace(found, accuracy=community.accuracy())
    write_report(community, out, found)
    if format is Format.json:
        print_json(found)
    elif format is Format.csv:
        overall = {name: value for name, value in vars(found.overall).items() if name != "facts"}
        print_record(vars(found.period) | overall | {"wait_unit": found.wait_unit}, format)
    else:
        print_line("\n".join(found.summary))
    say(f"Wrote {out}.")
