"""Syncing a Stack Exchange site.

The list is walked by windows of last activity rather than by page, since paging stops at 25 without a key.
A sync first catches up on what is newer than it has seen, then fetches stored threads again in rotation,
and then goes on back through what is older.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import chain, islice
from typing import Any

from threadwise import progress
from threadwise.sources.protocol import Batch, Cursor
from threadwise.sources.stack_api.api import PAGE_SIZE, Api, Payload, stack_batch
from threadwise.sources.sync import FetchedThread, Rotation, digest, readable

# Votes and accepted marks do not count as activity. This is shorter than other services' to spare the quota.
_LOOK_BACK_SECONDS = 2 * 86400
_STATE = ("last_activity_date", "answer_count", "accepted_answer_id", "score", "closed_date", "locked_date")
_PAGES_TO_RECALL = 10


class StackSite:
    def __init__(self, api: Api, tag_sets: Sequence[str], max_threads: int | None) -> None:
        self.site, self._api, self._tag_sets, self._max_threads = api.site, api, tag_sets, max_threads

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        cursor = deepcopy(cursor or {})
        with (
            readable(f"A list of {self.site}"),
            progress.task(f"Fetching the threads of {self.site}") as advance,
        ):
            for index, tagged in enumerate(self._tag_sets):
                # The tags share the limit evenly.
                share = self._max_threads and len(range(index, self._max_threads, len(self._tag_sets)))
                walk = _Walk(self._api, tagged, cursor.get(tagged))
                for threads in walk.threads(share):
                    cursor[tagged] = walk.saved()
                    yield stack_batch(threads, dict(cursor))
                    advance(len(threads))


class _Walk:
    """One run through the threads with one set of tags. Its place holds:

    newest, oldest   the activity that has been fetched
    taken, done      how many threads were fetched going back, and whether that is finished
    states           of the threads that may be listed again
    known            the activity of every thread fetched
    unknown          the activity back from which `known` has still to be filled, as format 1 kept none
    """

    def __init__(self, api: Api, tagged: str, saved: Cursor | None) -> None:
        self._api, self._params = api, {"tagged": tagged} if tagged else {}
        self._rotation = Rotation(saved)
        self._place = saved or {"newest": None, "oldest": None, "taken": 0, "done": False, "states": {}}
        self._place.setdefault("unknown", self._place["newest"])
        self._known: dict[str, int] = self._place.pop("known", {})
        self._fresh: set[str] = set()

    def saved(self) -> Cursor:
        return self._place | {"known": dict(self._known)} | self._rotation.saved()

    def threads(self, limit: int | None) -> Iterator[list[FetchedThread]]:
        yield from self._catch_up()
        self._recall()
        turns = self._rotation.due(self._known, self._fresh)
        yield from chain(self._fetch_again(turns), self._go_back(limit), [[]])

    def _catch_up(self) -> Iterator[list[FetchedThread]]:
        place = self._place
        if place["newest"] is None:
            return
        start = max(place["newest"] - _LOOK_BACK_SECONDS, place["oldest"])
        unlisted = {id for id, (active, _) in place["states"].items() if active > start}
        for questions in self._api.walk("/questions", "activity", start, **self._params):
            unlisted -= {str(question["question_id"]) for question in questions}
            yield self._fetch(self._changed(questions))
        for threads in self._fetch_again(sorted(unlisted)):
            asked = {thread.id for thread in threads}
            place["states"] = {id: state for id, state in place["states"].items() if id not in asked}
            yield threads

    def _recall(self) -> None:
        place = self._place
        if place["unknown"] is None:
            return
        params = {"min": place["oldest"], **self._params}
        pages = self._api.walk("/questions", "activity", place["unknown"], order="desc", **params)
        for questions in islice(pages, _PAGES_TO_RECALL):
            self._known |= {str(item["question_id"]): item["last_activity_date"] for item in questions}
            place["unknown"] = min([place["unknown"], *(item["last_activity_date"] for item in questions)])
        if next(pages, None) is None:
            place["unknown"] = None

    def _fetch_again(self, thread_ids: Iterable[str]) -> Iterator[list[FetchedThread]]:
        waiting = iter(thread_ids)
        while asked := list(islice(waiting, PAGE_SIZE)):
            threads = {thread.id: thread for thread in self._api.threads(self._api.questions(asked))}
            self._fresh.update(asked)
            for id in set(asked) - threads.keys():
                self._known.pop(id, None)
            yield [threads.get(id, FetchedThread(id)) for id in asked]

    def _go_back(self, limit: int | None) -> Iterator[list[FetchedThread]]:
        place = self._place

        def room() -> int | None:
            return None if limit is None else max(limit - place["taken"], 0)

        if place["done"] or room() == 0:
            return
        for listed in self._api.walk("/questions", "activity", place["oldest"], order="desc", **self._params):
            if questions := self._changed(listed)[: room()]:
                place["oldest"] = questions[-1]["last_activity_date"]
                place["taken"] += len(questions)
                yield self._fetch(questions)
            if room() == 0:
                return
        place["done"] = place["newest"] is not None

    def _fetch(self, questions: Sequence[Payload]) -> list[FetchedThread]:
        place, threads = self._place, self._api.threads(questions)
        fetched = {str(question["question_id"]): _state(question) for question in questions}
        self._known |= {id: active for id, (active, _) in fetched.items()}
        self._fresh.update(fetched)
        states = place["states"] | fetched
        place["newest"] = max([place["newest"] or 0, *(active for active, _ in states.values())])
        place["states"] = {
            id: state
            for id, state in states.items()
            if state[0] >= place["newest"] - _LOOK_BACK_SECONDS or state[0] == place["oldest"]
        }
        return threads

    def _changed(self, questions: Sequence[Payload]) -> list[Payload]:
        states = self._place["states"]
        return [item for item in questions if states.get(str(item["question_id"])) != _state(item)]


def _state(question: Payload) -> list[Any]:
    return [question["last_activity_date"], digest([question.get(name) for name in _STATE])]
