"""Asking Stack Exchange's API, which sends every error with status 400."""

import html
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from threadwise.posts import Post
from threadwise.sources.http import Client, FetchError, RateLimitError, Response, Setback
from threadwise.sources.protocol import Batch, Cursor
from threadwise.sources.sync import FetchedThread, to_batch

API_VARIABLE = "THREADWISE_STACK_API"
KEY_VARIABLE = "THREADWISE_STACK_KEY"
_API = "https://api.stackexchange.com/2.3"
PAGE_SIZE = 100
_THROTTLED, _THROTTLE_WAIT_SECONDS = 502, 10
# An internal error, and "temporarily unavailable".
_PASSING = (500, 503)

Payload = Mapping[str, Any]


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
        account=author,
        private=False,
    )
    if answer := item.get("answer_id"):
        url = f"https://{site}/a/{answer}"
        return question._replace(
            id=str(answer), parent_id=question.id, accepted=item.get("is_accepted"), url=url
        )
    closed = "closed_date" in item or "locked_date" in item
    return question._replace(title=html.unescape(item["title"]), tags=item.get("tags", ()), closed=closed)


class Api:
    def __init__(self, site: str, client: Client) -> None:
        self.site, self._client = site, client
        self._url = (os.environ.get(API_VARIABLE) or _API).rstrip("/")
        self._quota_spent = False
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            client.authorise(self._url, {}, query_key=key)

    def get(self, path: str, **params: Any) -> Any:
        if self._quota_spent:
            raise RateLimitError(
                "Stack Exchange takes no more requests today. Run the import again tomorrow: it goes on from "
                f"where it stopped. A key in {KEY_VARIABLE} raises the quota from 300 to 10,000 a day."
            )
        params |= {"site": self.site, "pagesize": PAGE_SIZE, "filter": "withbody"}
        try:
            answer = self._client.get(self._url + path, params, judge=_setback).json()
        except FetchError as error:
            refusal = error.response.fields() if error.response else {}
            if "error_id" not in refusal:
                raise
            message = self._client.without_keys(html.unescape(str(refusal.get("error_message")))).rstrip(".")
            advice = (
                "Run the import again later: it goes on from where it stopped."
                if refusal["error_id"] in _PASSING
                else f"Check the address, tags and {KEY_VARIABLE}."
            )
            raise FetchError(f"Stack Exchange answered: {message}. {advice}") from None
        self._client.pace.pause(self._url, answer.get("backoff", 0))
        self._quota_spent = answer.get("quota_remaining", 1) <= 0
        return answer

    def questions(self, ids: Sequence[str]) -> list[Payload]:
        """Those of these questions, at most 100, that are not deleted."""
        return list(self.get(f"/questions/{';'.join(ids)}")["items"])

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


def _setback(response: Response, _: int) -> Setback | None:
    refusal = response.fields() if response.status >= 400 else {}
    if refusal.get("error_id") == _THROTTLED and response.status == 400:
        seconds = re.search(r"in (\d+) seconds", str(refusal.get("error_message")))
        return Setback(int(seconds[1]) if seconds else refusal.get("backoff", _THROTTLE_WAIT_SECONDS), True)
    return Setback(refusal.get("backoff")) if refusal.get("error_id") in _PASSING else None


def stack_batch(threads: Sequence[FetchedThread], cursor: Cursor) -> Batch:
    return replace(to_batch(threads, cursor), stack_exchange=True)
