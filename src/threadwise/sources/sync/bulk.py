"""A first import from a service that can give the posts of many threads in one request."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Protocol

from threadwise.sources.protocol import Cursor
from threadwise.sources.sync.known_threads import KnownThreads
from threadwise.sources.sync.threads import FetchedThread

# A community can be used once it has the threads of this long before its newest post, and enough to fit.
RECENT_SECONDS = 92 * 86400
FEWEST_RECENT = 50


class Milestone(Enum):
    recent_are_in = auto()


# What a sync does next: fetch the thread with this id, keep threads that came with no request of their
# own, or say how far it is.
Step = str | list[FetchedThread] | Milestone


class Bulk(Protocol):
    # Once it has been read to its end: the time up to which it has shown all that the lists would.
    read_to: float | None

    def steps(self, known: KnownThreads, saved: Cursor) -> Iterator[Step]:
        """They end with no `read_to` if the service will not give its posts so."""

    def saved(self) -> Cursor:
        """Where to go on from, given that the steps so far are done."""


def is_past_recent(known: KnownThreads, newest: float, reached: float) -> bool:
    return reached < newest - RECENT_SECONDS and len(known.states) >= FEWEST_RECENT
