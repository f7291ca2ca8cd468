"""The source of a service's threads: which of them a sync fetches, and in what order."""

import heapq
import math
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Protocol

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.sources.http import FetchError
from threadwise.sources.protocol import HANDOVER, Batch, Cursor
from threadwise.sources.sync.bulk import Bulk, Milestone, Step, is_past_recent
from threadwise.sources.sync.known_threads import KnownThreads
from threadwise.sources.sync.listing import MAX_FAILURES_IN_A_ROW, Listed, Listing, Page
from threadwise.sources.sync.rotation import Rotation
from threadwise.sources.sync.survey import Survey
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
            survey = self._survey = self._service.survey(cursor.get("service", {}))
        self._known.doubt_groups(survey.changed_groups)
        if is_rescoped := cursor.get("scope") != source.scope:
            # What an earlier scope let in is fetched again, so that what is now private leaves.
            self._known.doubt_all()
        starts_again = is_rescoped or survey.has_opened or cursor.get("limit") != source.max_threads
        self._listing = Listing(
            source.site, survey.lists, {} if starts_again else deepcopy(cursor.get("lists", {}))
        )
        if "read_to" in cursor and not (is_rescoped or survey.has_opened):
            self._listing.count_as_read(cursor["read_to"])
        self._handover = cursor.get(HANDOVER)
        self._lists_done = self._listing.progress
        self._fetched: list[FetchedThread] = []
        self._failures = 0
        self._is_first = not self._rotation.has_begun and source.max_threads is None
        # Where reading in bulk goes on from, or None if that is over. Only a first import begins it.
        self._bulk_place: Cursor | None = None
        if self._is_first and ("bulk" in cursor or not self._known.states):
            self._bulk_place = {} if starts_again else cursor.get("bulk", {})
        self._bulk: Bulk | None = None

    def batches(self) -> Iterator[Batch]:
        states, size = self._known.states, self._survey.size if self._is_first else None
        try:
            with progress.task(f"Fetching the threads of {self._source.site}", size) as advance:
                advance(counted := len(states))
                for step in self._steps():
                    if step is Milestone.recent_are_in:
                        yield from self._last_batches(has_recent=True)
                        continue
                    self._fetch(step) if isinstance(step, str) else self._keep(step)
                    advance(len(states) - counted)
                    counted = len(states)
                    # The cursor grows with the community, so a large one is saved less often.
                    if len(self._fetched) > len(states) // 1000:
                        yield self._batch()
            if self._listing.failures:
                raise ThreadwiseError(
                    f"Not every thread was listed, because {self._listing.failures[0]} {_RESUME}"
                )
        except ThreadwiseError:
            yield self._batch()
            raise
        yield from self._last_batches()

    def _steps(self) -> Iterator[Step]:
        known = self._known
        yield from sorted(known.doubted)
        if (bulk := self._survey.bulk) and self._bulk_place is not None:
            yield from self._in_bulk(bulk, self._bulk_place)
        if bulk and bulk.read_to is not None:
            self._listing.count_as_read(bulk.read_to)
        elif (limit := self._source.max_threads) is None:
            yield from self._one_by_one()
        else:
            # The newest can be told only once every list is read, and none is done until they are fetched.
            self._lists_done = deepcopy(self._listing.progress)
            yield from known.changed(self._newest(limit))
            self._lists_done = self._listing.progress
        if not self._listing.failures:
            self._bulk = self._bulk_place = None
            yield from known.unlisted(self._listing.covered)
        yield from self._rotation.due(known.activity(), known.tried | known.failed)
        # Threads that failed before go last, so that they can never hold up the others.
        yield from sorted(known.failed - known.tried)

    def _in_bulk(self, bulk: Bulk, place: Cursor) -> Iterator[Step]:
        self._bulk = bulk
        try:
            with readable(f"A list of {self._source.site}"):
                yield from bulk.steps(self._known, place)
        except FetchError as error:
            raise ThreadwiseError(f"Not every thread was listed, because {error} {_RESUME}") from error

    def _one_by_one(self) -> Iterator[Step]:
        newest, has_recent = -math.inf, not self._is_first
        for page in self._listing.pages():
            for entry in self._listed([page]):
                newest = max([newest, *page.times[:1]])
                # A pinned thread is out of its place, and so tells nothing.
                is_in_place = entry.active in page.times
                if not has_recent and is_in_place and is_past_recent(self._known, newest, entry.active):
                    has_recent = True
                    yield Milestone.recent_are_in
                yield from self._known.changed([entry])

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

    def _fetch(self, thread_id: str) -> None:
        try:
            thread = read_thread(self._service, thread_id)
        except FetchError as error:
            self._known.note_failure(thread_id)
            self._fetched.append(FetchedThread(thread_id, whole=False, problem=str(error)))
            self._failures += 1
            if self._failures == MAX_FAILURES_IN_A_ROW:
                raise ThreadwiseError(
                    f"{self._failures} threads in a row failed, the last because {error} {_RESUME}"
                ) from error
        else:
            self._failures = 0
            self._keep([thread])

    def _keep(self, threads: list[FetchedThread]) -> None:
        for thread in threads:
            if thread.id:
                self._known.note(thread)
                # A batch takes one version of a thread.
                self._fetched = [other for other in self._fetched if other.id != thread.id]
            is_plainly_gone = thread.is_refused and thread.id not in self._known.failed
            self._fetched.append(FetchedThread(thread.id) if is_plainly_gone else thread)

    def _last_batches(self, *, has_recent: bool = False) -> Iterator[Batch]:
        if self._fetched:
            yield self._batch()
        suspensions = self._survey.suspensions()
        yield replace(
            self._batch(), suspensions=suspensions, problems=self._survey.problems(), has_recent=has_recent
        )

    def _batch(self) -> Batch:
        fetched, self._fetched = self._fetched, []
        cursor: Cursor = {
            "scope": self._source.scope,
            "limit": self._source.max_threads,
            "lists": deepcopy(self._lists_done),
            "service": self._service.memory(),
            HANDOVER: self._handover,
        }
        if self._bulk_place is not None:
            cursor["bulk"] = self._bulk.saved() if self._bulk else self._bulk_place
        return to_batch(fetched, cursor | self._known.saved() | self._rotation.saved())
