"""The `backup`, `restore` and `forget` commands."""

from pathlib import Path
from typing import Annotated

import typer

from threadwise.cli.options import (
    DEFAULT_FOLDER,
    FolderOption,
    Format,
    FormatOption,
    YesOption,
    open_community,
)
from threadwise.cli.output import confirm, print_line, print_record, say
from threadwise.errors import ThreadwiseError
from threadwise.present.words import counted, replies, who_exactly

commands = typer.Typer()


@commands.command()
def backup(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The file to write.")],
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Write the posts and all that people decided to one private file.

    It is safe while a server runs. To share the posts, use export.

    Example: threadwise backup community.backup
    """
    open_community(folder).backup(out)
    say(f"Wrote {out}, which only you can read. `threadwise restore` brings it back.")
    if format is not Format.table:
        print_record({"file": str(out), "bytes": out.stat().st_size}, format)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="BACKUP", help="A file that backup wrote.")],
    yes: YesOption = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Bring a community back to the state of a backup, and fit it again.

    It asks before replacing a community. What was forgotten or deleted since the backup stays erased.

    Example: threadwise restore BACKUP -C moved
    """
    community = open_community(folder)
    question = f"Replace the posts and decisions in {folder} by those in {file}?"
    if community.store.exists() and not yes and not confirm(question):
        raise ThreadwiseError("Nothing was restored. Answer y, or give --yes.")
    done = community.restore_backup(file)
    if format is Format.table:
        fitted = " The models were fitted again." * done.refitted
        print_line(f"Restored {_posts(done.questions, done.replies)}.{fitted}")
    else:
        print_record({name: value for name, value in vars(done).items() if name != "notes"}, format)
    for note in done.notes:
        say(note, "yellow")


@commands.command()
def forget(
    user: Annotated[str, typer.Argument(metavar="USER", help="Their id, or a name that only they have.")],
    no_id: Annotated[
        bool, typer.Option("--no-id", help="Erase the posts that have this name but no user's id.")
    ] = False,
    yes: YesOption = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Erase a user's posts and name from the store and the models, for good.

    Example: threadwise forget 1234 --yes
    """
    community = open_community(folder)
    found = community.footprint(user, no_id=no_id)
    who = who_exactly(found.user, found.name) if found.user else str(found.name)
    if not found.is_erased:
        question = f"Erase {who}, with {_posts(found.questions, found.replies)}, for good?"
        if not yes and not confirm(question):
            raise ThreadwiseError("Nothing was erased. Answer y, or give --yes.")
        # Just whom the question named, whoever has posted since.
        user, no_id = found.user or who, found.user is None
    done = community.forget(user, no_id=no_id)
    if format is Format.table:
        quoted = f", and quotations or mentions of them in {counted(done.quotations, 'post')}" * bool(
            done.quotations
        )
        erased = f"Erased {who}: {_posts(done.questions, done.replies)}{quoted}."
        opening = (
            f"Nothing was left to erase: {who} was erased already." if done.was_erased_already else erased
        )
        print_line(opening + " The models were fitted again without them." * done.refitted)
    else:
        print_record({name: value for name, value in vars(done).items() if name != "notes"}, format)
    for note in done.notes:
        say(note, "yellow")


def _posts(question_count: int, reply_count: int) -> str:
    return f"{counted(question_count, 'question')} and {replies(reply_count)}"
