"""`sort`, `label`, and the lists of threads and replies that deserve a look."""

import sys
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from threadwise.cli.options import DEFAULT_FOLDER, FolderOption, Format, FormatOption, open_community
from threadwise.cli.output import print_frame, print_line, print_table, say
from threadwise.present.words import counted, excerpt

if TYPE_CHECKING:
    import polars as pl

    from threadwise.community import Community

commands = typer.Typer()
CountOption = Annotated[int, typer.Option("-n", min=1, help="How many to show.")]
_Done = Annotated[list[str] | None, typer.Option(metavar="ID", help="Take a thread off the list, as done.")]
_Skip = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Take a thread off the list, as skipped.")
]
_Restore = Annotated[list[str] | None, typer.Option(metavar="ID", help="Put a thread back on the list.")]
_KEYS = "[y] answers it  [n] does not  [s] skip  [u] undo  [q] quit"
_LABEL_OF = {"y": True, "n": False}


@commands.command()
def sort(
    source: Annotated[str, typer.Argument(metavar="THREAD|FILE|URL")],
    method: Annotated[
        str, typer.Option(help="context, or the paper's nb or svm, which need labels.")
    ] = "context",
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Sort replies, best first, thread by thread.

    Stores nothing. A file or URL needs no community, but gains from one that is fitted.

    Example: threadwise sort threads.csv
    """
    replies = open_community(folder).sort(source, method.lower(), with_text=format is Format.table)
    if replies.is_empty():
        say("There are no replies to sort.")
    if format is not Format.table:
        return print_frame(replies if format is Format.json else replies.drop("facts"), format)
    for (thread, title), rows in groupby(replies.to_dicts(), lambda row: (row["parent_id"], row["title"])):
        cells = [
            (
                f"{row['probability']:4.0%}",
                row["id"],
                row["author"],
                excerpt(row["text"], 160),
                row["reasons"],
            )
            for row in rows
        ]
        print_table(["answer", "id", "author", "reply", "reasons"], cells, f"{thread}  {title}")
        print_line()
    return None


@commands.command()
def label(
    n: Annotated[int, typer.Option("-n", min=1, help="How many replies to offer.")] = 50,
    folder: FolderOption = DEFAULT_FOLDER,
) -> None:
    """Label replies as answers or not, the least certain first.

    Each takes one key press. Labels are saved as you go, and the reply models learn from them when you stop.

    Example: threadwise label -n 20
    """
    community = open_community(folder)
    replies = community.uncertain_replies(n).to_dicts()
    if not replies:
        return say("No reply with text is left to label.")
    if given := _ask(community, replies):
        say(f"Saved {counted(given, 'label')}.")
        say(community.fit_replies())
    return None


@commands.command()
def unmarked(
    n: CountOption = 20,
    done: _Done = None,
    skip: _Skip = None,
    restore: _Restore = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """List threads that look solved but have no accepted answer, with the reply to mark.

    Example: threadwise unmarked -n 50
    """
    community = open_community(folder)
    _review(community, "solved", done=done, skipped=skip, pending=restore)
    _print_list(community.unmarked_solutions(n), format, "No unmarked thread looks solved.")


@commands.command()
def buried(
    n: CountOption = 20,
    done: _Done = None,
    skip: _Skip = None,
    restore: _Restore = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """List good answers that are buried under weaker replies that have more votes.

    Example: threadwise buried --format csv
    """
    community = open_community(folder)
    _review(community, "buried", done=done, skipped=skip, pending=restore)
    _print_list(community.buried_answers(n), format, "No good answer looks buried.")


def _review(community: "Community", kind: str, **by_state: list[str] | None) -> None:
    for state, ids in by_state.items():
        for id in ids or ():
            community.mark_reviewed(kind, id, state)


def _print_list(found: "pl.DataFrame", format: Format, if_none: str) -> None:
    if found.is_empty():
        say(if_none)
    if format is not Format.table:
        print_frame(found, format)
    elif found.height:
        print_frame(found if found["url"].count() else found.drop("url"), format)


def _ask(community: "Community", replies: list[dict[str, Any]]) -> int:
    """Take a key for each reply, and say how many ended up labelled."""
    keys: list[str] = []
    while len(keys) < len(replies):
        reply = replies[len(keys)]
        print_line(f"\n{len(keys) + 1}/{len(replies)}  {reply['title']}", "bold")
        print_line(excerpt(reply["question"], 700), "dim")
        print_line(f"\n{reply['author'] or 'Someone'}{', who asked,' * reply['by_asker']} replied:", "bold")
        print_line(excerpt(reply["text"], 1500) or "(no text)")
        say(_KEYS, "cyan")
        if (key := _next_key()) == "q":
            break
        if key != "u":
            keys.append(key)
            if key in _LABEL_OF:
                community.label(reply["id"], _LABEL_OF[key])
        elif keys and keys.pop() in _LABEL_OF:
            community.label(replies[len(keys)]["id"], None)
    return sum(key in _LABEL_OF for key in keys)


def _next_key() -> str:
    while True:
        try:
            key = typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1) or "q"
        except (KeyboardInterrupt, EOFError):
            return "q"
        if key.lower() in {*"ynsuq"}:
            return key.lower()
