"""Working out the slow findings in the background, so that a page seldom waits for them."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from threadwise import progress
from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.web.pages.rendering import attempt

_log = logging.getLogger(__name__)
_QUIET_SECONDS = 2
# After each round it rests this many times as long as the round took, to leave the processor to requests.
_REST = 5
_STEPS_OF_A_LONG_TASK = 20_000


def keep_warm(community: Community, stopping: Event, underway: dict[str, float]) -> None:
    """Until `stopping`: once the posts and models have changed and then lain still for a moment.

    `underway` has the share that is done of any long task, by its description.
    """

    @contextmanager
    def until_stopping(description: str, total: int | None) -> Iterator[progress.Advance]:
        def advance(steps: int) -> None:
            if stopping.is_set():
                raise ThreadwiseError("The server is stopping.")
            if total and description in underway:
                underway[description] += steps / total

        if total and total >= _STEPS_OF_A_LONG_TASK:
            underway[description] = 0
        try:
            yield advance
        finally:
            underway.pop(description, None)

    # Indexing a large community takes minutes, which must not hold up the server's end.
    progress.reporter.set(until_stopping)
    verbs = (
        community.overview,
        community.search_threads,
        community.search_people,
        lambda: community.search(""),
        lambda: community.recurring(wait=False),
        community.prepare_similar,
    )
    seen = warmed = None
    rest = 0.0
    while not stopping.wait(rest):
        started = time.monotonic()
        try:
            version = community.version()
            if version != warmed and seen in (version, None):
                warmed = version
                for verb in verbs:
                    if not stopping.is_set():
                        attempt(verb)
            seen = version
        except Exception:
            _log.exception("The dashboard's findings could not be prepared.")
        rest = max(_QUIET_SECONDS, _REST * (time.monotonic() - started))
