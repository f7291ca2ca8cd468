"""The `import` and `export` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from threadwise.present.words import counted

if TYPE_CHECKING:
    from threadwise.store.merging import Tally

commands = typer.Typer()

SourcesArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SOURCE]...", show_default=False, help="Files, folders or URLs."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(metavar="OURS=THEIRS", help="What your table calls one of our columns. May be repeated."),
]
MaxThreadsOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="Fetch only the N newest threads. A crawl reads N more with each run."),
]
SiteOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The site that these posts belong to, where they do not say."),
]
_PROBLEMS_SHOWN = 20


@commands.command("import")
def import_(
    sources: SourcesArgument = None,
    column: ColumnOption = None,
    date_order: Annotated[
        str | None,
        typer.Option(metavar="ORDER", help="How to read a date such as 03/04/2020: dmy, mdy or ymd."),
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The time zone of times that name none. UTC by default."),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The encoding of text that is not Unicode, such as cp1252."),
    ] = None,
    tag_separator: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What stands between tags.")
    ] = None,
    max_threads: MaxThreadsOption = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="Fetch only threads with this tag. May be repeated.")
    ] = None,
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Also take restricted posts and private channels.")
    ] = False,
    site: SiteOption = None,
    full: Annotated[
        bool,
        typer.Option("--full", help="Read the whole source again, and remove posts that it no longer has."),
    ] = False,
    yes: YesOption = False,
    show: Annotated[bool, typer.Option("--list", help="List the remembered sources.")] = False,
    drop: Annotated[
        bool, typer.Option("--drop", help="Stop syncing these sources. Their posts stay.")
    ] = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Add and update posts. With no source, sync the remembered ones.

    Example: threadwise import posts.csv --column author=Poster
    """
    community = open_community(folder)
    if show or drop:
        for source in (sources or []) if drop else []:
            community.drop_source(source)
        print_line("\n".join(community.sources()) or "No source is remembered.")
        return
    tally = community.import_(
        *sources or (),
        columns=column_names(column),
        date_order=date_order,
        timezone=timezone,
        encoding=encoding,
        tag_separator=tag_separator,
        max_threads=max_threads,
        tags=tag or (),
        include_private=include_private,
        site=site,
        full=full,
        yes=yes or (lambda gone: confirm(f"Remove {counted(gone, 'post')} that the source no longer has?")),
    )
    if format is Format.table:
        print_line(summary(tally))
    else:
        print_record(
            vars(tally) | ({"skipped": tally.skipped.total()} if format is Format.csv else {}), format
        )
    say_problems(tally)
    if full and tally.gone:
        raise ThreadwiseError("Nothing was removed. Answer y, or give --yes.")


def column_names(pairs: list[str] | None) -> dict[str, str]:
    if wrong := [pair for pair in pairs or [] if "=" not in pair]:
        raise ThreadwiseError(f"--column is {wrong[0]!r}. Write it as OURS=THEIRS, as in author=Poster.")
    return {ours.strip(): theirs.strip() for ours, _, theirs in (pair.partition("=") for pair in pairs or [])}


def summary(tally: "Tally") -> str:
    deleted = f", deleted {tally.deleted:,}" if tally.deleted else ""
    counts = (
        f"Added {tally.added:,} posts, updated {tally.updated:,}{deleted}, "
        f"found {tally.unchanged:,} unchanged and skipped {tally.skipped.total():,}."
    )
    skipped = [f"  {count:,} skipped: {why}" for why, count in tally.skipped.most_common()]
    gone = f"Gone from the source, but still stored: {counted(tally.gone, 'post')}. --full removes them."
    return "\n".join([counts, *skipped, *[gone] * bool(tally.gone)])


def say_problems(tally: "Tally") -> None:
    for problem in tally.problems[:_PROBLEMS_SHOWN]:
        say(problem, "yellow")
    if len(tally.problems) > _PROBLEMS_SHOWN:
        say(f"And {len(tally.problems) - _PROBLEMS_SHOWN:,} more, which --format json lists.", "yellow")


@commands.command()
def export(
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="A .parquet, .csv or .jsonl file, or .csv.gz or .jsonl.gz.")
    ],
    table: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="In place of the posts: user-topic, topic-user, topic-word, topic-tag, topic-time, "
            "time-topic, user-topic-time or user-topic-level.",
        ),
    ] = None,
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Also write the restricted posts that were imported.")
    ] = False,
    folder: FolderOption = DEFAULT_FOLDER,
) -> None:
    """Write the posts table, or one of the model's distributions.

    Example: threadwise export interests.csv --table user-topic
    """
    community = open_community(folder)
    rows = community.export(out, table=table, include_private=include_private)
    say(f"Wrote {rows:,} rows to {out}.")
    if not (table or include_private) and (private := community.store.posts(["private"])["private"].sum()):
        say(f"Private posts left out: {private:,}. --include-private writes them too.", "yellow")
