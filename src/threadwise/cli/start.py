"""The `start` command: from nothing to results."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadwise.cli.fitting import fit_and_report, print_status
from threadwise.cli.importing import (
    ColumnOption,
    MaxThreadsOption,
    SiteOption,
    SourcesArgument,
    column_names,
    say_problems,
    summary,
)
from threadwise.cli.options import DEFAULT_FOLDER, FolderOption, open_community
from threadwise.cli.output import print_line, print_table, say
from threadwise.cli.serve import LOOPBACK, HostOption, PortOption, serve_dashboard
from threadwise.cli.topics import change, print_topics
from threadwise.errors import ThreadwiseError

if TYPE_CHECKING:
    from threadwise.community import Community

commands = typer.Typer()


@commands.command()
def start(
    context: typer.Context,
    sources: SourcesArgument = None,
    column: ColumnOption = None,
    max_threads: MaxThreadsOption = None,
    site: SiteOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    host: HostOption = LOOPBACK,
    port: PortOption = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no window.")] = False,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Print the overview and stop.")] = False,
) -> None:
    """Import, fit and open the dashboard.

    With no source it opens the community that -C names, or else a synthetic sample in a folder of its own.
    Of a live forum it fetches the last three months first, and the rest while the dashboard is open.

    Example: threadwise start beer.stackexchange.com.7z
    """
    community, has_more = open_community(folder), False
    is_named = (origin := context.get_parameter_source("folder")) is not None and origin.name != "DEFAULT"
    if sources:
        was_fetched = _was_fetched(community, sources)
        try:
            tally = community.import_(
                *sources,
                columns=column_names(column),
                max_threads=max_threads,
                site=site,
                only_recent=not no_serve,
            )
        except ThreadwiseError as error:
            if not was_fetched:
                raise
            say(f"{error} Going on with the posts that were fetched before.", "yellow")
        else:
            say(summary(tally))
            say_problems(tally)
            has_more = tally.has_more
        if has_more:
            say("The last three months are in. Older threads will be fetched while the dashboard is open.")
    elif not (is_named and folder.exists()):
        if folder.exists():
            say("This opens the sample. For your own community, run `threadwise serve`.")
        community = open_community(Path(f"{folder}-sample"))
        community.make_sample()
    if not community.is_fitted():
        fit_and_report(community.refit)
    _print_overview(community)
    if not no_serve:
        from threadwise.web.jobs import Jobs

        jobs = Jobs(is_finishing=has_more, tell=say)
        serve_dashboard(community, host, port, browser=not no_browser, jobs=jobs)
        if has_more and not jobs.sync.last_success:
            say(
                "Not every thread was fetched. The same command goes on from where this one stopped.",
                "yellow",
            )


def _was_fetched(community: "Community", sources: list[str]) -> bool:
    """Whether these are all addresses that it has been synced with, so that it can open without a network."""
    from threadwise.sources.recognise import is_address, name_of

    known = community.sources() if community.store.exists() else []
    return all(is_address(source) and name_of(source) in known for source in sources)


def _print_overview(community: "Community") -> None:
    from threadwise.present.trends import compared_dates

    if community.is_synthetic():
        say("This is a synthetic sample: its users and posts are invented.", "yellow")
    print_status(community.status())
    print_line()
    print_topics(community.topics())
    movers = [(mover["topic"], mover["label"], change(mover)) for mover in community.movers().to_dicts()]
    if moving := [mover for mover in movers if mover[-1]]:
        dates = compared_dates(community.movers().row(0, named=True))
        print_line()
        print_table(["topic", "label", "share of threads"], moving, f"Rising and falling: {dates}")
    where = "" if community.folder == DEFAULT_FOLDER else f" -C {shlex.quote(str(community.folder))}"
    say(f'\nNext: threadwise route "your question"{where}, or queue, health, experts, trends or sort.')
