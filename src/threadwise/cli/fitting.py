"""The `fit` and `status` commands."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from threadwise.cli.options import (
    DEFAULT_FOLDER,
    ClusterOption,
    FolderOption,
    Format,
    FormatOption,
    PlotOption,
    SinceOption,
    UntilOption,
    open_community,
)
from threadwise.cli.output import print_json, print_line, print_record, print_table, say
from threadwise.present.refits import refit_lines
from threadwise.present.words import ago

if TYPE_CHECKING:
    from threadwise.services.fitting import FitReport
    from threadwise.services.summary import Summary

commands = typer.Typer()


@commands.command()
def fit(
    folder: FolderOption = DEFAULT_FOLDER,
    topics: Annotated[
        int | None, typer.Option(help="How many topics. By default 30, or fewer for a small community.")
    ] = None,
    levels: Annotated[int, typer.Option(help="How many levels of expertise to divide scores into.")] = 10,
    time_bin: Annotated[
        str, typer.Option(metavar="BIN", help="month, week, day, hour or weekday.")
    ] = "month",
    min_posts: Annotated[
        int, typer.Option(help="Fit topics only to users with at least this many posts.")
    ] = 0,
    sweeps: Annotated[
        int | None, typer.Option(help="The most passes over the posts. It stops once topics settle.")
    ] = None,
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="default, or paper for the paper's exact sampler and priors.")
    ] = "default",
    seed: Annotated[int, typer.Option(help="Seeds the random choices, so that a fit can be repeated.")] = 0,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start over, with new numbers for the topics.")
    ] = False,
    threads: Annotated[
        int | None, typer.Option(min=1, help="How many processor threads. By default, one a core.")
    ] = None,
    cluster: ClusterOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    embeddings: Annotated[
        bool,
        typer.Option("--embeddings", help="Sort replies with sentence embeddings too."),
    ] = False,
    vectors: Annotated[
        bool | None,
        typer.Option(
            help="Compare questions by meaning, with a 23 MB download. On at first, and remembered."
        ),
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Fit the topics, the router and the reply sorter. Topics continue from the last fit.

    Example: threadwise fit --topics 40 --since 2023-01-01
    """
    options: dict[str, Any] = {"time_bin": time_bin, "preset": preset}
    fitting = partial(
        open_community(folder).fit,
        **options,
        topics=topics,
        levels=levels,
        min_posts=min_posts,
        sweeps=sweeps,
        seed=seed,
        fresh=fresh,
        threads=threads,
        cluster=cluster,
        since=since,
        until=until,
        embeddings=embeddings,
        vectors=vectors,
    )
    fit_and_report(fitting, format)


def fit_and_report(fitting: Callable[[], "FitReport"], format: Format = Format.table) -> None:
    started = time.perf_counter()
    report = fitting()
    seconds = time.perf_counter() - started
    say(
        f"Fitted {report.topics} topics to {report.posts:,} posts in {seconds:.1f} s "
        f"({report.words:,} words, language {report.language}, {report.sweeps} sweeps)."
    )
    for note in report.notes + refit_lines(
        report.start, report.changes, report.unplaced_names, report.dropped_choices
    ):
        say(note)
    if format is Format.json:
        print_json(report)
    elif format is Format.csv:
        print_record(
            vars(report) | {"changes": [f"{one.kind} {one.topic}" for one in report.changes]}, format
        )


@commands.command()
def status(
    folder: FolderOption = DEFAULT_FOLDER,
    since: SinceOption = None,
    until: UntilOption = None,
    plot: PlotOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Show the community's size and dates, and how fresh its models are.

    Example: threadwise status --plot statistics.png
    """
    found = open_community(folder).status(since=since, until=until)
    if plot:
        from threadwise.charts.community import histograms_chart
        from threadwise.charts.saving import save_chart

        save_chart(histograms_chart(found.histograms), plot)
    if format is Format.json:
        print_json(found)
    elif format is Format.csv:
        print_record(
            {key: value for key, value in vars(found).items() if key not in ("models", "histograms")}, format
        )
    else:
        print_status(found)


def print_status(found: "Summary") -> None:
    def of_questions(count: int) -> str:
        return f"{count:,} ({count / max(found.questions, 1):.0%})"

    print_line(
        f"{found.questions:,} questions and {found.replies:,} replies by {found.users:,} users", "bold"
    )
    if found.newest:
        dates = "" if found.has_time_of_day else " Posts have dates only, so there is no hourly view."
        print_line(f"From {found.oldest:%F} to {found.newest:%F}, {ago(found.newest)}.{dates}")
    print_line(f"Users who ask: {found.askers:,}. Who reply: {found.repliers:,}. Tags: {found.tags:,}.")
    print_line(
        f"Questions with no reply: {of_questions(found.unanswered)}. "
        f"With an accepted one: {of_questions(found.accepted)}."
    )
    if found.orphans:
        print_line(f"Replies unused until their question is imported: {found.orphans:,}.")
    if found.labelled:
        print_line(f"Replies labelled as answer or not: {found.labelled:,}.")
    print_line()
    if found.models:
        rows = [(model.name, model.fitted and ago(model.fitted), model.changes) for model in found.models]
        print_table(["model", "fitted", "posts changed since"], rows)
    else:
        print_line("No models yet. Run `threadwise fit`.")
