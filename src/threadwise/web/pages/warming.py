"""Working out the slow findings in the background, so that a page seldom waits for them."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from threading import Event

from threadwise import progress
from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.web.pages.rendering import attempt

_log = logging.getLogger(__name__)
# How long the posts must lie still before the daily pages are worked out again, and before the slower rest.
_DAILY_QUIET_SECONDS, _QUIET_SECONDS = 0.1, 2
# After each round it rests this many times as long as the round took, to leave the processor to requests.
_REST = 5
_STEPS_OF_A_LONG_TASK = 20_000
# Requests wait while threads are judged, which for this many takes a few seconds.
_MOST_JUDGED = 100_000


def keep_warm(community: Community, stopping: Event, underway: dict[str, float]) -> None:
    """Until `stopping`. `underway` has the share that is done of any long task, by its description."""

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

    # Indexing a large community takes minutes, which must hold up neither the server's end nor its queue.
    progress.reporter.set(until_stopping)
    slow = (
        lambda: _judge_threads(community),
        community.search_people,
        lambda: community.search(""),
        lambda: community.recurring(wait=False),
        community.prepare_similar,
    )
    with ThreadPoolExecutor(1) as other:
        other.submit(copy_context().run, _after_changes, community, stopping, slow, _QUIET_SECONDS)
        _after_changes(community, stopping, [community.overview], _DAILY_QUIET_SECONDS)


def _judge_threads(community: Community) -> None:
    """Suggestions show similar threads' statuses, and judging a few costs more than the routing does."""
    if community.search_threads()[1] <= _MOST_JUDGED:
        community.search_threads(status="open")


def _after_changes(
    community: Community, stopping: Event, verbs: Sequence[Callable[[], object]], quiet_seconds: float
) -> None:
    """Use these verbs once the posts or the models have changed, and then lain still."""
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
            stopping.wait(_QUIET_SECONDS)
        rest = max(quiet_seconds, _REST * (time.monotonic() - started))
