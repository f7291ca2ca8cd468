"""The `similar` and `evaluate similar` commands."""

from pathlib import Path
from typing import Annotated

import typer

from threadwise.cli.options import DEFAULT_FOLDER, FolderOption, Format, FormatOption, open_community
from threadwise.cli.output import print_frame, print_json, print_line, print_record, print_table, say
from threadwise.cli.routing import QuestionOption, TagOption, TextArgument, read_text
from threadwise.present import words
from threadwise.present.similar import NONE_LIKELY, words_only_text

commands = typer.Typer()
_CSV = ("id", "title", "status", "chance", "answer", "answer_id", "created", "url", "reply")


@commands.command()
def similar(
    text: TextArgument = "",
    question: QuestionOption = None,
    tag: TagOption = None,
    n: Annotated[int, typer.Option("-n", help="The most threads.")] = 5,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Find earlier threads that may answer a question.

    Example: threadwise similar "Why does my chain skip?"
    """
    found = open_community(folder).similar(read_text(text), question=question, tags=tag or (), n=n)
    if format is Format.json:
        print_json(found.threads)
    elif format is Format.csv:
        import polars as pl

        print_frame(pl.DataFrame({key: [getattr(one, key) for one in found.threads] for key in _CSV}), format)
    else:
        for one in found.threads:
            print_line(f"{words.percent(one.chance):>4}  {one.title or 'A thread'}", "bold")
            facts = [words.status(one.status), f"{one.created:%F}", f"thread {one.id}", one.url]
            print_line(f"      {', '.join(filter(None, facts))}", "dim")
            print_line(f"      {one.answer}\n" if one.answer else "")
    if not found.threads:
        say(NONE_LIKELY)
    _say_if_words_only(found.words_only)


def evaluate_similar(
    split: Annotated[
        str | None, typer.Option(metavar="DATE", help="Test the questions from this date on.")
    ] = None,
    rankings: Annotated[
        Path | None, typer.Option(metavar="OUT.jsonl", help="Write the top 20 for each of those questions.")
    ] = None,
    no_vectors: Annotated[bool, typer.Option("--no-vectors", help="Compare by words alone.")] = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """How often `similar` finds the earlier thread that a reply linked.

    Example: threadwise evaluate similar --split 2023-01-01
    """
    result = open_community(folder).evaluate_similar(split, rankings=rankings, vectors=not no_vectors)
    figures = vars(result.figures) if result.figures else {"questions": 0}
    figures = {name.replace("_at_", "@"): value for name, value in figures.items()}
    if format is not Format.table:
        print_record(figures | {"words_only": result.words_only}, format)
    elif result.figures:
        row = [value if name == "questions" else f"{value:.3f}" for name, value in figures.items()]
        print_table([name.replace("_", " ") for name in figures], [row], "Questions answered with a link")
    if not result.figures:
        say("The rankings are written, but no question in those dates was answered with a link.")
    _say_if_words_only(result.words_only)


def _say_if_words_only(reason: str | None) -> None:
    if note := words_only_text(reason):
        say(note, "dim")
