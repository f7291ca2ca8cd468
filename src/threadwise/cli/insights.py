"""The `queue`, `exclude` and `health` commands."""

from dataclasses import replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from threadwise.cli.health_tables import print_health, print_health_csv
from threadwise.cli.options import (
    DEFAULT_FOLDER,
    AtOption,
    FolderOption,
    Format,
    FormatOption,
    open_community,
)
from threadwise.cli.output import print_frame, print_json, print_line, say
from threadwise.cli.queue_tables import (
    print_queue,
    print_queue_csv,
    print_waiting,
    say_of_queue,
)
from threadwise.errors import ThreadwiseError

if TYPE_CHECKING:
    from threadwise.community import Community

commands = typer.Typer()
_ROWS = 25


class QueueFormat(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"


@commands.command()
def queue(
    days: Annotated[int, typer.Option(help="List the questions of the last so many days.")] = 14,
    max_per_user: Annotated[int, typer.Option(help="The most questions for one user in a week.")] = 3,
    n: Annotated[int, typer.Option("-n", help="How many users to suggest for a question.")] = 2,
    every: Annotated[
        bool, typer.Option("--all", help=f"Print more than {_ROWS} questions in the table.")
    ] = False,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="List instead the questions where it is the asker's turn.")
    ] = False,
    dismiss: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Take a question off the queue for good. May be repeated."),
    ] = None,
    snooze: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Take a question off for some days. May be repeated."),
    ] = None,
    snooze_days: Annotated[int, typer.Option(help="How long --snooze lasts.")] = 3,
    asked: Annotated[
        tuple[str, str] | None, typer.Option(metavar="ID USER", help="Record that you asked this user.")
    ] = None,
    mark_asked: Annotated[
        bool, typer.Option("--mark-asked", help="Print the queue, and record all its users as asked.")
    ] = False,
    restore: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Put a question back on the queue. May be repeated."),
    ] = None,
    marks: Annotated[
        bool, typer.Option("--marks", help="List what was dismissed, snoozed and asked.")
    ] = False,
    categories: Annotated[
        bool, typer.Option("--categories", help="List which categories are for questions.")
    ] = False,
    add_category: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="From now on, this category is for questions.")
    ] = None,
    drop_category: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="From now on, leave this category out.")
    ] = None,
    at: AtOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: Annotated[
        QueueFormat,
        typer.Option("--format", case_sensitive=False, help="markdown gives a digest for each user."),
    ] = QueueFormat.table,
) -> None:
    """List the questions that still need an answer, and who to ask.

    Example: threadwise queue --days 7 --format markdown --mark-asked
    """
    community = open_community(folder)
    for id in restore or ():
        say(f"Restored {id}." if community.restore(id) else f"{id} had nothing to undo.")
    for id in dismiss or ():
        community.dismiss(id)
        say(f"Dismissed {id}. Undo with --restore {id}.")
    for id in snooze or ():
        community.snooze(id, snooze_days, at=at)
        say(f"Snoozed {id} for {snooze_days} day{'s' * (snooze_days > 1)}.")
    if asked:
        community.mark_asked(*asked, at=at)
        say(f"Recorded that {asked[1]} was asked about {asked[0]}.")
    for names, for_questions in ((add_category, True), (drop_category, False)):
        for name in names or ():
            community.set_question_category(name, for_questions)
    plain = Format.table if format is QueueFormat.markdown else Format(format)
    if categories or add_category or drop_category:
        _print_categories(community, plain)
    elif marks:
        print_frame(community.queue_marks(at=at), plain)
    elif waiting:
        found = community.queue(days, at=at)
        print_waiting(found) if plain is Format.table else print_frame(found.waiting, plain)
    elif mark_asked or not (restore or dismiss or snooze or asked):
        found = printed = community.queue(days, max_per_user=max_per_user, n=n, at=at)
        if format is QueueFormat.markdown:
            # No digest names a private thread, so nobody is recorded as asked about one.
            printed = replace(found, questions=found.questions.filter(private=False))
            if (digests := community.digests(found)).height:
                print_line("\n\n---\n\n".join(digests["markdown"]))
        elif format is QueueFormat.json:
            print_json(found.questions)
        elif format is QueueFormat.csv:
            print_queue_csv(found)
        else:
            print_queue(found, None if every or mark_asked else _ROWS)
        say_of_queue(found, community.question_categories())
        if mark_asked:
            say(f"Suggestions recorded as asked: {community.mark_all_asked(printed, at=at):,}.")


def _print_categories(community: "Community", format: Format) -> None:
    found = community.question_categories()
    if found.height or format is not Format.table:
        print_frame(found, format)
    if found.is_empty():
        say("These posts have no categories.")


@commands.command()
def exclude(
    user: Annotated[
        str | None, typer.Argument(metavar="[USER]", help="An id or a name. With none, list the excluded.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Suggest this user again.")] = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Never suggest this user. Their posts still count.

    Example: threadwise exclude 42
    """
    community = open_community(folder)
    if user is None:
        if undo:
            raise ThreadwiseError("Say who to suggest again, as in `threadwise exclude 42 --undo`.")
        excluded = community.excluded_users()
        if excluded.height or format is not Format.table:
            print_frame(excluded, format)
        else:
            say("Nobody is excluded.")
    elif undo:
        say(f"User {community.include(user)} can be suggested again.")
    else:
        say(f"User {community.exclude(user)} will not be suggested. Add --undo to take that back.")


@commands.command()
def health(
    days: Annotated[int, typer.Option(help="How many days to compare with the same number before.")] = 30,
    at: AtOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Show how well questions get answered, and where that rests on too few people.

    Example: threadwise health --days 90
    """
    found = open_community(folder).health(days, at=at)
    if format is Format.json:
        print_json(found)
    elif format is Format.csv:
        print_health_csv(found)
    else:
        print_health(found, days)
    for note in found.notes:
        say(note)
