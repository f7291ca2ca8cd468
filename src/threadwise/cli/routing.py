"""The `route` and `experts` commands."""

import sys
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
from threadwise.present.words import ago, percent

if TYPE_CHECKING:
    from threadwise.services.suggestions import Link, SimilarThread, Suggestions

commands = typer.Typer()

TextArgument = Annotated[
    str,
    typer.Argument(metavar="[TEXT]", show_default=False, help="The question, or - to read it from stdin."),
]
TagOption = Annotated[list[str] | None, typer.Option("--tag", help="A tag or category. May be repeated.")]
AskerOption = Annotated[str | None, typer.Option(metavar="USER", help="Who asks. They are never suggested.")]
QuestionOption = Annotated[
    str | None, typer.Option(metavar="ID", help="A stored question, in place of TEXT.")
]
CountOption = Annotated[int, typer.Option("-n", help="How many users.")]
MethodOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="live, ttea, ttea-act, tem, tem-act, cqarank, uqa, grostot, lda, recent, bm25 or random.",
    ),
]


@commands.command()
def route(
    text: TextArgument = "",
    tag: TagOption = None,
    asker: AskerOption = None,
    question: QuestionOption = None,
    n: CountOption = 10,
    method: MethodOption = "live",
    at: AtOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Suggest who will answer a question, and say why.

    Example: threadwise route "Why does my chain skip?" --tag bikes -n 5
    """
    found = open_community(folder).route(
        read_text(text), tags=tag or (), asker=asker, question=question, n=n, method=method, at=at
    )
    print_suggestions(found, format)


@commands.command()
def experts(
    text: TextArgument = "",
    topic: Annotated[int | None, typer.Option(metavar="N", help="The experts of this topic.")] = None,
    tag: TagOption = None,
    asker: AskerOption = None,
    question: QuestionOption = None,
    n: CountOption = 10,
    method: MethodOption = "live",
    at: AtOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Suggest who will answer a question best, or list the experts of a topic or tag.

    Example: threadwise experts --tag plumbing
    """
    found = open_community(folder).experts(
        read_text(text),
        topic=topic,
        tags=tag or (),
        asker=asker,
        question=question,
        n=n,
        method=method,
        at=at,
    )
    print_suggestions(found, format)


def print_suggestions(found: "Suggestions", format: Format = Format.table) -> None:
    if format is Format.json:
        print_json(found.users)
    elif format is Format.csv:
        import polars as pl

        columns = ["user", "name", "score", "chance", "reasons", "last_active"]
        print_frame(
            pl.DataFrame({name: [getattr(one, name) for one in found.users] for name in columns}), format
        )
    elif found.users:
        has_chances = found.users[0].chance is not None
        rows = [
            (
                f"{one.name} ({one.user})" if one.name else one.user,
                one.score if one.chance is None else percent(one.chance),
                "\n".join(["; ".join(one.reasons), *(f"  see {_cited(link)}" for link in one.answers[:1])]),
            )
            for one in found.users
        ]
        print_table(["user", "chance" if has_chances else "score", "why"], rows)
    if found.similar and format is Format.table:
        print_line("\nAlready answered", "bold")
        for thread in found.similar:
            print_line(f"  {_cited(thread)}{', solved' * (thread.status == 'solved')}")
    if found.reply_chance is not None and found.users:
        from threadwise.present.reasons import reply_chance_text

        say(reply_chance_text(found.reply_chance))
    if found.note:
        say(found.note, "yellow")
    elif not found.users:
        say("Nobody else has answered anything like this.")
    say(f"As of {found.now:%F}, {ago(found.now)}.", "dim")


def _cited(post: "Link | SimilarThread") -> str:
    return f"{post.title or 'a thread'} ({post.url or f'thread {post.thread}'})"


def read_text(text: str) -> str:
    return sys.stdin.read() if text == "-" else text
