"""A Stack Exchange site, through the API.

The list is walked by windows of last activity rather than by page, since paging stops at 25 without a key.
A sync first catches up on what is newer than it has seen, then goes on back through what is older.
"""

import html
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any
from urllib.parse import unquote

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.posts import Post
from threadwise.sources.http import MAX_ATTEMPTS, Client, FetchError, RateLimitError, parse_url, site_name
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.stack_exchange_rows import SITE
from threadwise.sources.sync import MALFORMED, FetchedThread, digest, readable, to_batch

API_VARIABLE = "THREADWISE_STACK_API"
KEY_VARIABLE = "THREADWISE_STACK_KEY"
_API = "https://api.stackexchange.com/2.3"
_PATH = re.compile(
    r"(?:/(?:questions|q)/(?P<question>\d+)(?:/.*)?|/a/(?P<answer>\d+)(?:/.*)?"
    r"|/(?:questions/tagged|tags)/(?P<tags>[^/]+)(?:/info)?|/questions)?/?"
)
_PAGE_SIZE = 100
_THROTTLED = 502
_THROTTLE_WAIT_SECONDS = 10
# Votes and accepted marks do not count as activity. This is shorter than other services' to spare the quota.
_LOOK_BACK_SECONDS = 2 * 86400
_STATE = ("last_activity_date", "answer_count", "accepted_answer_id", "score", "closed_date", "locked_date")

Payload = Mapping[str, Any]


def stack_source(url: str, client: Client, *, max_threads: int | None, tags: Sequence[str]) -> Source | None:
    """None unless the address is on a Stack Exchange site."""
    # The network's own front page has no questions.
    if not SITE.fullmatch(site := site_name(url)) or site == "stackexchange.com":
        return None
    if not (match := _PATH.fullmatch(parse_url(url).raw_path.decode().partition("?")[0])):
        raise ThreadwiseError(f"{parse_url(url)} is no site, tag or question. Try https://{site}.")
    api = _Api(site, client)
    if match["question"] or match["answer"]:
        return StackQuestion(api, match["question"], match["answer"])
    # As on the site, the tags of an address must all be there, unless `or` parts them.
    words = " ".join(unquote(word) for word in (match["tags"] or "").split("+")).lower()
    groups = [group.split() for group in words.split(" or ")]
    extras = [[tag.lower()] for tag in tags] or [[]]
    return StackSite(api, [";".join(group + extra) for group in groups for extra in extras], max_threads)


def to_post(item: Payload, site: str) -> Post:
    """A question or an answer."""
    owner = item.get("owner") or {}
    author = str(owner["user_id"]) if owner.get("user_id", 0) > 0 else None
    question = Post(
        id=str(item["question_id"]),
        parent_id=None,
        author=author,
        created=datetime.fromtimestamp(item["creation_date"], UTC),
        score=item.get("score"),
        body=item.get("body") or None,
        author_name=author and (html.unescape(owner.get("display_name", "")) or None),
        url=f"https://{site}/q/{item['question_id']}",
    )
    if answer := item.get("answer_id"):
        url = f"https://{site}/a/{answer}"
        return question._replace(
            id=str(answer), parent_id=question.id, accepted=item.get("is_accepted"), url=url
        )
    closed = "closed_date" in item or "locked_date" in item
    return question._replace(title=html.unescape(item["title"]), tags=item.get("tags", ()), closed=closed)


class _Api:
    def __init__(self, site: str, client: Client) -> None:
        self.site, self._client = site, client
        self._url = (os.environ.get(API_VARIABLE) or _API).rstrip("/")
        self._quota_spent = False
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            client.authorise(self._url, {}, query_key=key)

    def get(self, path: str, **params: Any) -> Any:
        params |= {"site": self.site, "pagesize": _PAGE_SIZE, "filter": "withbody"}
        for _ in range(MAX_ATTEMPTS):
            if self._quota_spent:
                break
            try:
                answer = self._client.get(self._url + path, params).json()
            except FetchError as error:
                self._wait_or_raise(error)
                continue
            self._client.pause(self._url, answer.get("backoff", 0))
            self._quota_spent = answer.get("quota_remaining", 1) <= 0
            return answer
        raise RateLimitError(
            "Stack Exchange takes no more requests today. Run the import again tomorrow: it goes on from "
            f"where it stopped. A key in {KEY_VARIABLE} raises the quota from 300 to 10,000 a day."
        )

    def threads(self, questions: Sequence[Payload]) -> list[FetchedThread]:
        """These questions, at most 100, with their answers."""
        posts = [to_post(question, self.site) for question in questions]
        threads = {post.id: FetchedThread(post.id, [post]) for post in posts}
        answered = [str(question["question_id"]) for question in questions if question.get("answer_count", 1)]
        # Oldest first, and by window, so that neither a new answer nor the page limit loses any.
        for answers in self.walk(f"/questions/{';'.join(answered)}/answers", "creation") if answered else ():
            for answer in answers:
                threads[str(answer["question_id"])].add(to_post(answer, self.site))
        return list(threads.values())

    def walk(
        self, path: str, sort: str, start: int | None = None, *, order: str = "asc", **params: Any
    ) -> Iterator[list[Payload]]:
        """Pages of items by `activity` or `creation`, from the time `start` on."""
        time_field = "last_activity_date" if sort == "activity" else "creation_date"
        page, given = 1, set[tuple[int, int | None]]()
        while True:
            window = {} if start is None else {"min" if order == "asc" else "max": start}
            answer = self.get(path, sort=sort, order=order, page=page, **window, **params)
            items = {(item["question_id"], item.get("answer_id")): item for item in answer["items"]}
            yield [item for key, item in items.items() if key not in given]
            if not items or not answer.get("has_more"):
                return
            # A window includes its edge, so it moves on by page only while all of it shares one second.
            edge = answer["items"][-1][time_field]
            page, given = (page + 1, given | set(items)) if edge == start else (1, set(items))
            start = edge

    def _wait_or_raise(self, error: FetchError) -> None:
        refusal = {}
        with suppress(FetchError, *MALFORMED):
            refusal = dict(error.response.json()) if error.response else {}
        if "error_id" not in refusal:
            raise error
        message = self._client.without_keys(html.unescape(str(refusal.get("error_message"))))
        if refusal["error_id"] != _THROTTLED:
            raise FetchError(
                f"Stack Exchange answered: {message}. Check the address, tags and {KEY_VARIABLE}."
            )
        seconds = re.search(r"in (\d+) seconds", message)
        self._client.pause(
            self._url, int(seconds[1]) if seconds else refusal.get("backoff", _THROTTLE_WAIT_SECONDS)
        )


class StackQuestion:
    def __init__(self, api: _Api, question: str | None, answer: str | None) -> None:
        self.site, self._api, self._question, self._answer = api.site, api, question, answer

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        question = cursor["thread"] if cursor else self._question
        with readable(f"A question of {self.site}"):
            if question is None and (answers := self._api.get(f"/answers/{self._answer}")["items"]):
                question = str(answers[0]["question_id"])
            threads = self._api.threads(self._api.get(f"/questions/{question}")["items"]) if question else []
        if not threads and not cursor:
            raise FetchError(f"{self.site} has no post {self._question or self._answer}. Check the address.")
        yield _to_batch(threads or [FetchedThread(str(question))], {"thread": question})


class StackSite:
    """The cursor holds, for each set of tags, the `newest` and `oldest` activity fetched, how many threads
    were `taken` going back, whether that is `done`, and the `states` of threads that may be listed again."""

    def __init__(self, api: _Api, tag_sets: Sequence[str], max_threads: int | None) -> None:
        self.site, self._api, self._tag_sets, self._max_threads = api.site, api, tag_sets, max_threads

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        cursor = deepcopy(cursor or {})
        with (
            readable(f"A list of {self.site}"),
            progress.task(f"Fetching the threads of {self.site}") as advance,
        ):
            for index, tagged in enumerate(self._tag_sets):
                fresh: Cursor = {"newest": None, "oldest": None, "taken": 0, "done": False, "states": {}}
                place = cursor.setdefault(tagged, fresh)
                params = {"tagged": tagged} if tagged else {}
                # The tags share the limit evenly.
                share = self._max_threads and len(range(index, self._max_threads, len(self._tag_sets)))
                for threads in chain(self._catch_up(place, params), self._go_back(place, params, share)):
                    yield _to_batch(threads, deepcopy(cursor))
                    advance(len(threads))

    def _catch_up(self, place: Cursor, params: Payload) -> Iterator[list[FetchedThread]]:
        if place["newest"] is None:
            return
        start = max(place["newest"] - _LOOK_BACK_SECONDS, place["oldest"])
        unlisted = {id for id, (active, _) in place["states"].items() if active > start}
        for questions in self._api.walk("/questions", "activity", start, **params):
            unlisted -= {str(question["question_id"]) for question in questions}
            yield self._fetch(place, _changed(place, questions))
        for first in range(0, len(ids := sorted(unlisted)), _PAGE_SIZE):
            asked = ids[first : first + _PAGE_SIZE]
            threads = self._api.threads(self._api.get(f"/questions/{';'.join(asked)}")["items"])
            place["states"] = {id: state for id, state in place["states"].items() if id not in asked}
            yield list(
                ({id: FetchedThread(id) for id in asked} | {thread.id: thread for thread in threads}).values()
            )

    def _go_back(self, place: Cursor, params: Payload, limit: int | None) -> Iterator[list[FetchedThread]]:
        def room() -> int | None:
            return None if limit is None else max(limit - place["taken"], 0)

        if place["done"] or room() == 0:
            return
        for listed in self._api.walk("/questions", "activity", place["oldest"], order="desc", **params):
            if questions := _changed(place, listed)[: room()]:
                place["oldest"] = questions[-1]["last_activity_date"]
                place["taken"] += len(questions)
                yield self._fetch(place, questions)
            if room() == 0:
                return
        place["done"] = place["newest"] is not None
        yield []

    def _fetch(self, place: Cursor, questions: Sequence[Payload]) -> list[FetchedThread]:
        threads = self._api.threads(questions)
        states = place["states"] | {str(question["question_id"]): _state(question) for question in questions}
        place["newest"] = max([place["newest"] or 0, *(active for active, _ in states.values())])
        place["states"] = {
            id: state
            for id, state in states.items()
            if state[0] >= place["newest"] - _LOOK_BACK_SECONDS or state[0] == place["oldest"]
        }
        return threads


def _to_batch(threads: Sequence[FetchedThread], cursor: Cursor) -> Batch:
    return replace(to_batch(threads, cursor), stack_exchange=True)


def _state(question: Payload) -> list[Any]:
    return [question["last_activity_date"], digest([question.get(name) for name in _STATE])]


def _changed(place: Cursor, questions: Sequence[Payload]) -> list[Payload]:
    return [item for item in questions if place["states"].get(str(item["question_id"])) != _state(item)]
