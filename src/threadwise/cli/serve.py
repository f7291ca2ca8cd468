"""The `serve` command."""

from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from threadwise.cli.notifying import TeamOption
from threadwise.cli.options import DEFAULT_FOLDER, FolderOption, open_community
from threadwise.cli.output import say
from threadwise.durations import parse_duration
from threadwise.errors import ThreadwiseError

if TYPE_CHECKING:
    from threadwise.community import Community
    from threadwise.web.jobs import Jobs

commands = typer.Typer()
LOOPBACK = "127.0.0.1"


def _interval(text: str) -> timedelta:
    with suppress(ThreadwiseError):
        if (interval := parse_duration(text)) >= timedelta(seconds=1):
            return interval
    raise typer.BadParameter("give at least a second, with its unit, as in 90s, 10m, 6h or 1d.")


HostOption = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")]
PortOption = Annotated[
    int | None, typer.Option(min=0, max=65_535, help="By default 8000, or the next that is free.")
]
SyncOption = Annotated[
    timedelta | None,
    typer.Option(parser=_interval, metavar="TIME", help="Sync the remembered sources this often, as in 10m."),
]
RefitOption = Annotated[
    timedelta | None,
    typer.Option(parser=_interval, metavar="TIME", help="Refit this often if posts have changed, as in 1d."),
]
NotifyOption = Annotated[
    timedelta | None,
    typer.Option(
        parser=_interval, metavar="TIME", help="Look this often for messages that are due, as in 1h."
    ),
]
SendOption = Annotated[
    bool, typer.Option("--send", help="Let it send messages. Without this it only shows them.")
]


@commands.command()
def serve(
    folder: FolderOption = DEFAULT_FOLDER,
    host: HostOption = LOOPBACK,
    port: PortOption = None,
    sync_every: SyncOption = None,
    refit_every: RefitOption = None,
    notify_every: NotifyOption = None,
    send: SendOption = False,
    to: TeamOption = None,
) -> None:
    """Serve the dashboard, the HTTP API and the webhooks.

    The tokens are read from THREADWISE_TOKEN and THREADWISE_READ_ONLY_TOKEN, and the webhooks' secrets from
    THREADWISE_DISCOURSE_WEBHOOK_SECRET and THREADWISE_GITHUB_WEBHOOK_SECRET.

    Example: threadwise serve --sync-every 10m --refit-every 1d
    """
    from threadwise.services.notifying import team_addresses
    from threadwise.web.jobs import Job, Jobs, Sending

    sending = Sending(send, tuple(team_addresses(to or ())))
    if notify_every and not send:
        say("Messages are only shown, at /outbox. Add --send to send them.")
    jobs = Jobs(Job(sync_every), Job(refit_every), notify=Job(notify_every), sending=sending)
    serve_dashboard(open_community(folder), host, port, jobs=jobs)


def serve_dashboard(
    community: "Community",
    host: str = LOOPBACK,
    port: int | None = None,
    *,
    browser: bool = False,
    jobs: "Jobs | None" = None,
) -> None:
    """Serve until Ctrl-C. `browser` opens a window on the dashboard."""
    import webbrowser
    from threading import Thread

    from threadwise.web.jobs import Jobs
    from threadwise.web.server import run_server

    def announce(url: str) -> None:
        say(f"The dashboard is at {url} and the API's reference at {url}/api/docs. Stop with Ctrl-C.")
        if browser:
            # Some browsers return only when they are closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    run_server(community, host, port, jobs or Jobs(), announce)
