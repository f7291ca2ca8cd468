"""The source of a service's threads: which of them a sync fetches, and in what order."""

import heapq
import math
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Protocol

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.sources.http import FetchError
from threadwise.sources.protocol import Batch, Cursor
from threadwise.sources.sync.known_threads import KnownThreads
from threadwise.sources.sync.listing import MAX_FAILURES_IN_A_ROW, Listed, Listing, Page, Survey
from threadwise.sources.sync.rotation import Rotation
from threadwise.sources.sync.threads import FetchedThread, Service, read_thread, readable, to_batch

_RESUME = "Run the import again later: it goes on from where it stopped."


class ListingService(Service, Protocol):
    def survey(self, memory: Cursor) -> Survey:
        """Called first, with the `memory` of the last sync."""

    def memory(self) -> Cursor: ...


@dataclass(frozen=True)
class ListedThreads:
    """All of a service's threads, or the `max_threads` most recently active. `scope` names what is kept."""

    service: ListingService
    scope: str
    max_threads: int | None = None

    @property
    def site(self) -> str:
        return self.service.site

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        return _Sync(self, cursor or {}).batches()


class _Sync:
    """One run."""

    def __init__(self, source: ListedThreads, cursor: Cursor) -> None:
        self._source, self._service = source, source.service
        self._known, self._rotation = KnownThreads(cursor), Rotation(cursor)
        with readable(f"A list of {source.site}"):
            survey = self._service.survey(cursor.get("service", {}))
        self._known.doubt_groups(survey.changed_groups)
        if is_rescoped := cursor.get("scope") != source.scope:
            # What an earlier scope let in is fetched again, so that what is now private leaves.
            self._known.doubt_all()
        starts_again = is_rescoped or survey.has_opened or cursor.get("limit") != source.max_threads
        self._listing = Listing(
            source.site, survey.lists, {} if starts_again else deepcopy(cursor.get("lists", {}))
        )
        self._lists_done = self._listing.progress
        self._fetched: list[FetchedThread] = []

    def batches(self) -> Iterator[Batch]:
        failures = 0
        try:
            with progress.task(f"Fetching the threads of {self._source.site}") as advance:
                for thread_id in self._wanted():
                    failure = self._fetch(thread_id)
                    failures = failures + 1 if failure else 0
                    if failures == MAX_FAILURES_IN_A_ROW:
                        raise ThreadwiseError(
                            f"{failures} threads in a row failed, the last because {failure} {_RESUME}"
                        )
                    advance(1)
                    # The cursor grows with the community, so a large one is saved less often.
                    if len(self._fetched) > len(self._known.states) // 1000:
                        yield self._batch()
            if self._listing.failures:
                raise ThreadwiseError(
                    f"Not every thread was listed, because {self._listing.failures[0]} {_RESUME}"
                )
        except ThreadwiseError:
            yield self._batch()
            raise
        yield self._batch()

    def _wanted(self) -> Iterator[str]:
        known = self._known
        yield from sorted(known.doubted)
        if (limit := self._source.max_threads) is None:
            yield from known.changed(self._listed(self._listing.pages()))
        else:
            # The newest can be told only once every list is read, and none is done until they are fetched.
            self._lists_done = deepcopy(self._listing.progress)
            yield from known.changed(self._newest(limit))
            self._lists_done = self._listing.progress
        if not self._listing.failures:
            yield from known.unlisted(self._listing.covered)
        yield from self._rotation.due(known.activity(), known.tried | known.failed)
        # Threads that failed before go last, so that they can never hold up the others.
        yield from sorted(known.failed - known.tried)

    def _listed(self, pages: Iterable[Page]) -> Iterator[Listed]:
        for page in pages:
            if page.problem:
                self._fetched.append(FetchedThread("", whole=False, problem=page.problem))
            yield from page.threads

    def _newest(self, limit: int) -> list[Listed]:
        """What the lists show of the `limit` most recently active threads, and of those that are stored."""
        active, entries = self._known.activity(), []

        def floor() -> float:
            return heapq.nlargest(limit, active.values())[-1] if len(active) >= limit else -math.inf

        for entry in self._listed(self._listing.pages(floor)):
            entries.append(entry)
            active[entry.id] = max(entry.active, active.get(entry.id, entry.active))
        kept = {*heapq.nlargest(limit, active, key=active.__getitem__), *self._known.states}
        return [entry for entry in entries if entry.id in kept]

    def _fetch(self, thread_id: str) -> str | None:
        """Gives what went wrong, if anything did."""
        try:
            thread = read_thread(self._service, thread_id)
        except FetchError as error:
            self._known.note_failure(thread_id)
            self._fetched.append(FetchedThread(thread_id, whole=False, problem=str(error)))
            return str(error)
        self._known.note(thread)
        is_plainly_gone = thread.is_refused and thread_id not in self._known.failed
        # A batch takes one version of a thread.
        self._fetched = [other for other in self._fetched if other.id != thread_id]
        self._fetched.append(FetchedThread(thread_id) if is_plainly_gone else thread)
        return None

    def _batch(self) -> Batch:
        fetched, self._fetched = self._fetched, []
        cursor = {
            "scope": self._source.scope,
            "limit": self._source.max_threads,
            "lists": deepcopy(self._lists_done),
            "service": self._service.memory(),
        }
        return to_batch(fetched, cursor | self._known.saved() | self._rotation.saved())
