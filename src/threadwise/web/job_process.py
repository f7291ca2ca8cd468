"""One background job, as the server runs it. Prints whether it failed, and a sentence, as JSON."""

import json
import os
import signal
import sys
from collections.abc import Callable
from datetime import timedelta
from threading import Thread

import polars as pl

from threadwise import audience, progress
from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.present.outbox import tally
from threadwise.services.fitting import OvertakenError
from threadwise.web.job_progress import printing


def _sync(community: Community) -> tuple[bool, str]:
    progress.reporter.set(printing)
    tally = community.import_()
    done = f"{tally.added:,} added, {tally.updated:,} updated and {tally.deleted:,} deleted."
    return bool(tally.problems), " ".join([done, *tally.problems[:1]])


def _refit(community: Community) -> tuple[bool, str]:
    if community.is_fitted():
        return False, "No post has changed since the last fit."
    if sys.platform != "win32":
        # Requests come first.
        os.nice(5)
    try:
        report = community.refit()
    except OvertakenError as error:
        return False, str(error)
    return False, f"Fitted {report.topics} topics to {report.posts:,} posts."


def _backtest(community: Community) -> tuple[bool, str]:
    community.measure_accuracy()
    return False, "The suggestions were tested."


def _notify(community: Community, send: bool, to: list[str], seconds: float) -> tuple[bool, str]:
    found = community.notify(send=send, to=to, every=timedelta(seconds=seconds))
    faults = found.messages.filter(pl.col("state").is_in(["failed", "unsure"]))["why"]
    return found.went_wrong, " ".join([tally(found.messages["state"]), *faults[:1]])


_WORK: dict[str, Callable[..., tuple[bool, str]]] = {
    "sync": _sync,
    "refit": _refit,
    "backtest": _backtest,
    "notify": _notify,
}


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(name: str, folder: str) -> None:
    # Ctrl-C reaches this process too, and is no cause for a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    options = json.loads(sys.stdin.readline())
    # A job takes no options from a request, and a page rewords what it shows.
    audience.current.set(audience.Audience.COMMAND_LINE)
    Thread(target=_end_with_the_server, daemon=True).start()
    try:
        outcome = _WORK[name](Community(folder), **options)
    except (ThreadwiseError, OSError) as error:
        outcome = True, str(error)
    print(json.dumps(outcome))


if __name__ == "__main__":
    main(*sys.argv[1:])
