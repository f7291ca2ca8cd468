"""Keeping up with a service that lists its threads by last activity, and serves them one at a time."""

import json
import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.sources.http import FetchError
from threadwise.sources.protocol import Batch, Cursor

# Accepting an answer or deleting a post does not move a thread up its list, so a sync looks back this far.
LOOK_BACK_SECONDS = 7 * 86400
# What reading a service's JSON raises when it is not shaped as documented.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
_MAX_FAILURES_IN_A_ROW = 5


class Listed(NamedTuple):
    """A thread as its list shows it. `state` changes when the thread does; `active` is in epoch seconds."""

    id: str
    active: float
    state: str
    pinned: bool = False


@dataclass
class FetchedThread:
    """The posts that may be kept. A `whole` thread with none is one that has gone from the source."""

    id: str
    posts: list[Post] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    whole: bool = True
    problem: str | None = None

    def add(self, post: Post | str) -> None:
        """Keep a post, or count the reason why one is left out."""
        if isinstance(post, str):
            self.skipped[post] += 1
        else:
            self.posts.append(post)


class Service(Protocol):
    @property
    def site(self) -> str: ...

    def list_threads(self) -> Iterator[Listed]:
        """Most recently active first, but for pinned ones."""

    def thread(self, thread_id: str) -> FetchedThread: ...


def to_batch(threads: Sequence[FetchedThread], cursor: Cursor | None = None) -> Batch:
    return Batch(
        to_table(post for thread in threads for post in thread.posts),
        skipped=sum((thread.skipped for thread in threads), Counter()),
        whole_threads=[thread.id for thread in threads if thread.whole],
        problems=[thread.problem for thread in threads if thread.problem],
        cursor=cursor,
    )


def digest(state: object) -> str:
    """A short mark that changes when this JSON does."""
    return f"{zlib.crc32(json.dumps(state).encode()):x}"


@contextmanager
def readable(what: str) -> Iterator[None]:
    """Report JSON of an unexpected shape as the service's fault."""
    try:
        yield
    except MALFORMED as error:
        raise FetchError(f"{what} came in a form that could not be read. Try again later.") from error


def read_thread(service: Service, thread_id: str) -> FetchedThread:
    with readable(f"Thread {thread_id} of {service.site}"):
        return service.thread(thread_id)


@dataclass(frozen=True)
class SingleThread:
    """The source of one thread, which every import fetches afresh."""

    service: Service
    thread_id: str

    @property
    def site(self) -> str:
        return self.service.site

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        thread = read_thread(self.service, self.thread_id)
        if cursor is None and thread.problem and not thread.posts:
            raise FetchError(f"{thread.problem} Check the address.")
        yield to_batch([thread], {"thread": self.thread_id})


@dataclass(frozen=True)
class ListedThreads:
    """The source of a service's threads, or of the `max_threads` most recently active.

    The cursor holds each fetched thread's `states`, the threads to `retry`, and the time up to which the
    whole list has been `synced`. It starts again when `scope`, which names what is kept, changes.
    """

    service: Service
    scope: str
    max_threads: int | None = None

    @property
    def site(self) -> str:
        return self.service.site

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        cursor = cursor or {}
        states = dict(cursor.get("states", {}))
        retry, synced = set(cursor.get("retry", ())), cursor.get("synced")
        if cursor.get("scope") != self.scope:
            # What an earlier scope let in is fetched again, so that what is now private leaves.
            retry, synced = retry | set(states), None
        listed, reached, complete = self._list(synced)
        changed = [id for id, entry in listed.items() if states.get(id) != [entry.active, entry.state]]
        vanished = [id for id, (active, _) in states.items() if active > reached and id not in listed]
        # Threads that failed before go last, so that they can never hold up the others.
        wanted = [id for id in [*changed, *vanished] if id not in retry] + sorted(retry)

        def position() -> Cursor:
            return {"scope": self.scope, "synced": synced, "retry": sorted(retry), "states": dict(states)}

        fetched: list[FetchedThread] = []
        try:
            for thread, failed in self._fetch(wanted):
                fetched.append(thread)
                if failed:
                    retry.add(thread.id)
                else:
                    retry.discard(thread.id)
                    states.pop(thread.id, None)
                    if entry := listed.get(thread.id):
                        states[thread.id] = [entry.active, entry.state]
                # The cursor grows with the community, so a large one is saved less often.
                if len(fetched) > len(states) // 1000:
                    yield to_batch(fetched, position())
                    fetched = []
        except ThreadwiseError:
            yield to_batch(fetched, position())
            raise
        if complete:
            synced = max((entry.active for entry in listed.values()), default=synced)
        yield to_batch(fetched, position())

    def _list(self, synced: float | None) -> tuple[dict[str, Listed], float, bool]:
        """The threads to look at, the time that the list was read back to, and whether that is far enough."""
        horizon = -math.inf if synced is None else synced - LOOK_BACK_SECONDS
        listed: dict[str, Listed] = {}
        in_order = 0
        reached, complete = -math.inf, True
        with readable(f"A list of {self.site}"), progress.task(f"Listing {self.site}") as advance:
            for entry in self.service.list_threads():
                if not entry.pinned and (entry.active < horizon or in_order == self.max_threads):
                    reached, complete = entry.active, entry.active < horizon
                    break
                in_order += not entry.pinned and entry.id not in listed
                listed[entry.id] = entry
                advance(1)
        newest = sorted(listed.values(), key=lambda entry: -entry.active)
        if self.max_threads is not None and len(newest) > self.max_threads:
            reached, complete = max(reached, newest[self.max_threads].active), False
        return {entry.id: entry for entry in newest[: self.max_threads]}, reached, complete

    def _fetch(self, thread_ids: Sequence[str]) -> Iterator[tuple[FetchedThread, bool]]:
        """Each thread, and whether it failed."""
        failures = 0
        with progress.task(f"Fetching the threads of {self.site}", len(thread_ids)) as advance:
            for thread_id in thread_ids:
                try:
                    thread, failed = read_thread(self.service, thread_id), False
                except FetchError as error:
                    thread, failed = FetchedThread(thread_id, whole=False, problem=str(error)), True
                failures = failures + 1 if failed else 0
                yield thread, failed
                advance(1)
                if failures == _MAX_FAILURES_IN_A_ROW:
                    raise ThreadwiseError(
                        f"{failures} threads in a row failed, the last because {thread.problem} "
                        "Run the import again later: it goes on from where it stopped."
                    )
