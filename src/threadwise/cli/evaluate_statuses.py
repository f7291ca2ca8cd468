"""`evaluate statuses`."""

from pathlib import Path
from typing import Annotated

import typer

from threadwise.cli.options import DEFAULT_FOLDER, FolderOption, Format, FormatOption, open_community
from threadwise.cli.output import print_frame, print_json, print_table, say


def statuses(
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV file of threads' id and known status.")
    ] = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """How often threads' statuses agree with your corrections, or with a file.

    Example: threadwise evaluate statuses --test known.csv
    """
    result = open_community(folder).evaluate_statuses(test)
    figures = result.figures
    if format is Format.json:
        print_json(result)
    elif format is Format.csv:
        print_frame(figures, format)
    else:
        rows = [
            (
                name.replace("_", " ").replace("f1", "F1"),
                *(n if name == "threads" else f"{n:.3f}" for n in figures[name]),
            )
            for name in figures.columns[1:]
        ]
        print_table(["", *figures["sample"]], rows, f"Statuses against {result.truth}")
    if test is None:
        say("People mostly correct what is wrong, so this shows how the hardest threads fare.")
