"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from threadwise.community import Community

DEFAULT_FOLDER = Path("community")


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


FolderOption = Annotated[
    Path,
    typer.Option(
        "-C", "--community", envvar="THREADWISE_COMMUNITY", metavar="DIR", help="The community's folder."
    ),
]
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")
]
SinceOption = Annotated[str | None, typer.Option(metavar="DATE", help="Only posts from this date on.")]
UntilOption = Annotated[str | None, typer.Option(metavar="DATE", help="Only posts before this date.")]
AtOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="The time to take as now. By default, that of the newest post."),
]
ClusterOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler's address, or local:N for N workers here."),
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .html.")
]

# The filters of a list of threads.
_STATUSES = "open, waiting, answered, solved or not_a_question"
StatusFilter = Annotated[
    str | None, typer.Option(metavar="S", help=f"Only threads with this status: {_STATUSES}.")
]
TopicFilter = Annotated[int | None, typer.Option(metavar="N", help="Only threads in this topic.")]
CategoryFilter = Annotated[str | None, typer.Option(metavar="NAME", help="Only threads in this category.")]
UserFilter = Annotated[
    str | None, typer.Option("--user", metavar="USER", help="Only threads that this user posted in.")
]
AskedByFilter = Annotated[
    str | None, typer.Option(metavar="USER", help="Only threads that this user started.")
]
AnsweredByFilter = Annotated[
    str | None,
    typer.Option(
        metavar="USER", help="Only threads that this user answered. Dates then mean their answer's."
    ),
]
QuestionsFilter = Annotated[bool, typer.Option("--questions", help="Only what health counts as a question.")]
UnansweredFilter = Annotated[
    bool, typer.Option("--unanswered", help="Only questions with no answer, or none before --until.")
]
AskedSince = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only threads asked on or after this date.")
]
AskedUntil = Annotated[str | None, typer.Option(metavar="DATE", help="Only threads asked before this date.")]


def open_community(folder: Path) -> "Community":
    from threadwise.community import Community

    return Community(folder)
