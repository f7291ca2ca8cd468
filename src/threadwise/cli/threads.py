"""The `threads` and `delete` commands."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from threadwise.cli import options
from threadwise.cli.options import (
    DEFAULT_FOLDER,
    FolderOption,
    Format,
    FormatOption,
    YesOption,
    open_community,
)
from threadwise.cli.output import confirm, print_frame, print_line, print_record, print_table, say
from threadwise.errors import ThreadwiseError
from threadwise.present import words

if TYPE_CHECKING:
    import polars as pl

    from threadwise.community import Community

commands = typer.Typer()
_ROWS = 25


@commands.command()
def threads(
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="One thread, with why it has its status.")
    ] = None,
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
    n: Annotated[
        int | None, typer.Option("-n", help=f"How many. By default {_ROWS} in a table, and otherwise all.")
    ] = None,
    set_status: Annotated[
        str | None,
        typer.Option(metavar="S", help="Correct thread ID until its next post. auto takes that back."),
    ] = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """List threads, newest first, with whose turn each is.

    Example: threadwise threads --status open -n 10
    """
    community = open_community(folder)
    if id is not None:
        if set_status is not None:
            community.set_status(id, None if set_status.lower() == "auto" else set_status)
        return _print_one(community, id, format)
    if set_status is not None:
        raise ThreadwiseError(
            "Say which thread to correct, as in `threadwise threads 42 --set-status solved`."
        )
    is_cut = n is None and format is Format.table
    found = community.threads(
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
        n=_ROWS if is_cut else n,
    )
    if format is not Format.table:
        return print_frame(found, format)
    _print_list(found)
    if is_cut and found.height == _ROWS:
        say(f"These are the newest {_ROWS}. -n gives more, and --format json or csv gives all.")
    return None


@commands.command()
def delete(
    id: Annotated[str, typer.Argument(metavar="ID", help="A reply, or a question with its replies.")],
    yes: YesOption = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Delete a post, or a thread, for good. No later sync brings it back.

    At a terminal it asks first.

    Example: threadwise delete 1377 --yes
    """
    community = open_community(folder)
    if not yes and sys.stdin.isatty():
        thread = community.thread(id)
        what = f"reply {id} of “{thread.title}”"
        if thread.question.id == id:
            what = f"“{thread.title}”, with its {words.replies(len(thread.replies))},"
        if not confirm(f"Delete {what} for good?"):
            raise ThreadwiseError("Nothing was deleted. Answer y, or give --yes.")
    deleted = community.delete_post(id, missing_ok=False).deleted
    if format is Format.table:
        print_line(f"Deleted {words.counted(deleted, 'post')}." if deleted else f"{id} was deleted already.")
    else:
        print_record({"deleted": deleted}, format)


def _print_list(found: "pl.DataFrame") -> None:
    if found.is_empty():
        return say("No thread fits.")
    columns = found["id", "created", "status", "replies", "title", "label"]
    rows = [(id, f"{asked:%F}", words.status(status), *rest) for id, asked, status, *rest in columns.rows()]
    return print_table(["id", "asked", "status", "replies", "title", "topic"], rows)


def _print_one(community: "Community", id: str, format: Format) -> None:
    thread = community.thread(id)
    found = thread.status
    if format is not Format.table:
        import polars as pl

        record = {"id": found.id, "title": thread.title, "status": found.status, "topic": thread.topic}
        return print_frame(pl.DataFrame([record | vars(found)]), format)
    print_line(f"{found.id}  {thread.title or ''}", "bold")
    basis = (
        "as corrected, until its next post" if found.corrected else f"{words.percent(found.confidence)} sure"
    )
    print_line(f"{words.sentence(words.status(found.status))} ({basis}).")
    if found.words and not found.corrected:
        print_line(f"Post {found.decided_by}: “{found.words}”")
    return None
