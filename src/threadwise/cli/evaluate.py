"""The `evaluate` commands: backtests on the community's own history."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from threadwise.cli.evaluate_replies import replies
from threadwise.cli.evaluate_statuses import statuses
from threadwise.cli.evaluate_tables import print_backtest, print_topic_figures
from threadwise.cli.options import (
    DEFAULT_FOLDER,
    ClusterOption,
    FolderOption,
    Format,
    FormatOption,
    PlotOption,
    open_community,
)
from threadwise.cli.output import say
from threadwise.cli.similar import evaluate_similar
from threadwise.errors import ThreadwiseError
from threadwise.routing.methods import METHODS, TOPIC_MODELS

commands = typer.Typer()
evaluate = typer.Typer(
    help="Backtest on the community's own history.", no_args_is_help=True, rich_markup_mode=None
)
commands.add_typer(evaluate, name="evaluate")


Methods = Annotated[
    list[str] | None, typer.Option("--method", metavar="NAME,...", help=f"{', '.join(METHODS)}, or all.")
]
Models = Annotated[
    list[str] | None,
    typer.Option("--method", metavar="NAME,...", help=f"{', '.join(TOPIC_MODELS)}. By default, all."),
]
Protocol = Annotated[
    Literal["replay", "paper"],
    typer.Option(case_sensitive=False, help="paper is the TTEA paper's experiment and settings."),
]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="Learn only from posts from this date on.")]
Split = Annotated[
    str | None,
    typer.Option(
        metavar="DATE",
        help="Where testing starts. By default, at the last fifth of the answered questions, up to 3,000.",
    ),
]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Where testing ends.")]
Topics = Annotated[list[str] | None, typer.Option(metavar="N,...", help="Numbers of topics to try.")]
MinPosts = Annotated[
    list[str] | None,
    typer.Option(
        metavar="N,...", help="Only users with at least this many posts; 6 under the paper's protocol."
    ),
]
Runs = Annotated[int, typer.Option(help="How many seeds to average.")]
Preset = Annotated[
    str | None, typer.Option(metavar="NAME", help="default or paper. It follows the protocol unless given.")
]
Levels = Annotated[int, typer.Option(help="How many levels of expertise.")]
TimeBin = Annotated[
    str | None, typer.Option(metavar="BIN", help="As for fit; day under the paper's protocol.")
]
Sweeps = Annotated[int | None, typer.Option(help="The most sweeps of each sampler.")]
Seed = Annotated[int, typer.Option(help="The first run's seed.")]


def _backtest_command(goal: Literal["answer", "best"]) -> Callable[..., None]:
    def command(
        method: Methods = None,
        protocol: Protocol = "replay",
        since: Since = None,
        split: Split = None,
        until: Until = None,
        after: Annotated[
            str | None,
            typer.Option(
                metavar="TIME",
                help="Test only questions still unanswered after this long, as in 24h, and route them then.",
            ),
        ] = None,
        topics: Topics = None,
        min_posts: MinPosts = None,
        runs: Runs = 1,
        refit_days: Annotated[
            int | None, typer.Option(help="Fit the papers' models again this often.")
        ] = None,
        window_days: Annotated[
            int | None, typer.Option(help="Fit the papers' models to only this many days.")
        ] = None,
        preset: Preset = None,
        levels: Levels = 10,
        time_bin: TimeBin = None,
        sweeps: Sweeps = None,
        seed: Seed = 0,
        cluster: ClusterOption = None,
        rankings: Annotated[
            Path | None, typer.Option(metavar="OUT.jsonl", help="Write each question's top 100 users.")
        ] = None,
        plot: PlotOption = None,
        folder: FolderOption = DEFAULT_FOLDER,
        format: FormatOption = Format.table,
    ) -> None:
        _check_outputs(plot, rankings)
        result = open_community(folder).evaluate_routing(
            _methods(method, METHODS),
            goal=goal,
            protocol=protocol,
            since=since,
            split=split,
            until=until,
            after=after,
            runs=runs,
            cluster=cluster,
            refit_days=refit_days,
            window_days=window_days,
            rankings=rankings is not None,
            **_settings(
                topics, min_posts, preset=preset, levels=levels, time_bin=time_bin, sweeps=sweeps, seed=seed
            ),
        )
        print_backtest(result, format)
        if rankings and result.rankings is not None:
            with rankings.open("wb") as file:
                result.rankings.write_ndjson(file)
            say(f"Wrote the rankings of {result.rankings.height:,} questions to {rankings}.")
        if plot:
            from threadwise.charts.evaluation import backtest_chart
            from threadwise.charts.saving import save_chart

            save_chart(backtest_chart(result), plot)

    return command


evaluate.command(
    "routing",
    help="How often each method names someone who went on to answer.\n\n"
    "Example: threadwise evaluate routing --split 2026-01-01 --method live,ttea-act,bm25 --plot routing.png",
)(_backtest_command("answer"))
evaluate.command(
    "experts",
    help="How often each method names the author of the top-scored answer.\n\n"
    "Example: threadwise evaluate experts --protocol paper --method ttea,tem,cqarank --runs 5",
)(_backtest_command("best"))


@evaluate.command("topics")
def compare_topics(
    method: Models = None,
    protocol: Protocol = "replay",
    since: Since = None,
    split: Split = None,
    until: Until = None,
    topics: Topics = None,
    min_posts: MinPosts = None,
    runs: Runs = 1,
    preset: Preset = None,
    levels: Levels = 10,
    time_bin: TimeBin = None,
    sweeps: Sweeps = None,
    seed: Seed = 0,
    cluster: ClusterOption = None,
    plot: PlotOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Each topic model's held-out perplexity, coherence (NPMI) and diversity.

    Example: threadwise evaluate topics --topics 10,30,50,100 --plot perplexity.png
    """
    _check_outputs(plot)
    figures = open_community(folder).evaluate_topics(
        _methods(method, TOPIC_MODELS),
        protocol=protocol,
        since=since,
        split=split,
        until=until,
        runs=runs,
        cluster=cluster,
        **_settings(
            topics, min_posts, preset=preset, levels=levels, time_bin=time_bin, sweeps=sweeps, seed=seed
        ),
    )
    print_topic_figures(figures, format)
    if plot:
        from threadwise.charts.evaluation import topics_chart
        from threadwise.charts.saving import save_chart

        save_chart(topics_chart(figures), plot)


evaluate.command()(replies)
evaluate.command()(statuses)
evaluate.command("similar")(evaluate_similar)


def _listed(values: list[str] | None) -> list[str]:
    """An option may be repeated, or hold a list."""
    return " ".join(values or ()).replace(",", " ").lower().split()


def _methods(values: list[str] | None, every: tuple[str, ...]) -> list[str]:
    return [method for name in _listed(values) for method in (every if name == "all" else [name])]


def _settings(topics: list[str] | None, min_posts: list[str] | None, **others: Any) -> dict[str, Any]:
    for name, values in (("topics", _listed(topics)), ("min_posts", _listed(min_posts))):
        if wrong := [value for value in values if not value.isdecimal()]:
            option = name.replace("_", "-")
            raise ThreadwiseError(f"--{option} has {wrong[0]!r}, but takes whole numbers, as in 15,30,50.")
        others[name] = list(map(int, values))
    return others


def _check_outputs(plot: Path | None, rankings: Path | None = None) -> None:
    """Before a backtest that may take minutes, rather than after it."""
    for path in filter(None, (plot, rankings)):
        if path.is_dir() or not path.parent.is_dir():
            raise ThreadwiseError(f"Cannot write {path}. Name a file in a folder that exists.")
    if plot:
        from threadwise.charts.saving import KINDS

        if plot.suffix.lower() not in KINDS:
            raise ThreadwiseError(f"--plot takes a file whose name ends with one of {', '.join(KINDS)}.")
