"""The `search` command."""

from typing import Annotated

import typer

from threadwise.cli import options
from threadwise.cli.options import DEFAULT_FOLDER, FolderOption, Format, FormatOption, open_community
from threadwise.cli.output import print_frame, print_line, print_marked, say
from threadwise.present import words

commands = typer.Typer()


@commands.command()
def search(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help='Any text. "Quotes" ask for a phrase.')],
    status: options.StatusFilter = None,
    topic: options.TopicFilter = None,
    category: options.CategoryFilter = None,
    user: options.UserFilter = None,
    asked_by: options.AskedByFilter = None,
    answered_by: options.AnsweredByFilter = None,
    since: options.AskedSince = None,
    until: options.AskedUntil = None,
    questions: options.QuestionsFilter = False,
    unanswered: options.UnansweredFilter = False,
    n: Annotated[int, typer.Option("-n", help="How many threads.")] = 10,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Search every post, and list the threads that match best.

    The first search builds the index. Put -- before a text that begins with a dash.

    Example: threadwise search "chain skips" --status solved
    """
    found = open_community(folder).search(
        " ".join(text),
        status=status,
        topic=topic,
        category=category,
        user=user,
        asked_by=asked_by,
        answered_by=answered_by,
        since=since,
        until=until,
        questions=questions,
        unanswered=unanswered,
        n=n,
    )
    if format is not Format.table:
        return print_frame(found, format)
    if found.is_empty():
        return say("No thread matches.")
    lacking = found.filter(~found["has_every_word"])["id"].first()
    for row in found.iter_rows(named=True):
        if row["id"] == lacking:
            print_line("These hold only some of the words.\n", "italic")
        print_marked(words.marked(row["title"] or "Untitled", row["title_highlights"]), "bold")
        facts = [
            row["id"],
            f"{row['created']:%F}",
            words.status(row["status"]),
            words.replies(row["replies"]),
        ]
        print_line(" · ".join([*facts, *filter(None, [words.web_address(row["url"])])]), "dim")
        if row["excerpt"]:
            print_marked(words.marked(row["excerpt"], row["highlights"]))
        print_line()
    return None
