"""Paging through Discourse's lists of threads, and through its list of every post."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from threadwise.sources.discourse.connection import Connection, is_withheld
from threadwise.sources.discourse.payloads import Payload
from threadwise.sources.http import FetchError

_THREADS_PER_PAGE, POSTS_PER_PAGE = 100, 50
_CLOCK_ERROR_SECONDS = 3600


class Rows(NamedTuple):
    """A page as the forum gives it. The rest is as in `sync.Page`."""

    rows: list[Payload]
    times: list[float]
    place: Any
    problem: str | None = None


def activity(row: Payload) -> float:
    """When a thread was last active, or a post was written."""
    return datetime.fromisoformat(
        row.get("bumped_at") or row.get("last_posted_at") or row["created_at"]
    ).timestamp()


def last_change(topic: Payload) -> float:
    """A reply need not move its thread up the list."""
    return max(activity(topic), activity({**topic, "bumped_at": None}) if topic.get("last_posted_at") else 0)


def thread_pages(connection: Connection, path: str, place: float | None) -> Iterator[Rows]:
    """A place is a time, since page numbers shift. It also gets past the last page that a forum serves."""
    days, page, seen = _days_since(place), 0, set[int]()
    while True:
        window = {"bumped_before": days} if days > 0 else {}
        try:
            listing = connection.get(
                f"{path}.json", order="activity", page=page, per_page=_THREADS_PER_PAGE, **window
            )["topic_list"]
        except FetchError as error:
            if error.status != 400 or page == 0:
                raise
            if _days_since(place) <= days:
                yield Rows([], [], None, f"{connection.root}{path} shows only its first {page:,} pages.")
                return
            days, page, seen = _days_since(place), 0, set()
            continue
        topics = [topic for topic in listing["topics"] if topic["id"] not in seen]
        seen.update(topic["id"] for topic in topics)
        times = [
            activity(topic) for topic in topics if not (topic.get("pinned") or topic.get("pinned_globally"))
        ]
        place = min([*times, place or time.time()])
        has_more = bool(topics and listing.get("more_topics_url"))
        yield Rows(topics, times, place if has_more else None)
        if not has_more:
            return
        page += 1


def post_pages(connection: Connection, before: int | None) -> Iterator[Rows]:
    """The latest posts, of which nothing is muted. A place is the lowest id that has been covered."""
    while True:
        try:
            posts = connection.get("/posts.json", **({"before": before} if before else {}))["latest_posts"]
        except FetchError as error:
            if error.status == 404 and before is None:
                return
            if not is_withheld(error):
                raise
            advice = "so threads with a muted tag are missed. Use a key that may list posts."
            yield Rows([], [], None, f"{connection.site} does not list its posts, {advice}")
            return
        # Some versions give the post that `before` names, too.
        posts = sorted((post for post in posts if post["id"] != before), key=lambda post: -post["id"])
        # A page is empty wherever a run of posts is private, so only the first id is the end.
        steps = [post["id"] for post in posts[-1:]] + ([before - POSTS_PER_PAGE + 1] if before else [])
        before = min(steps, default=0)
        yield Rows(posts, [activity(post) for post in posts], before if before > 1 else None)
        if before <= 1:
            return


def _days_since(place: float | None) -> int:
    return 0 if place is None else max(int(time.time() - _CLOCK_ERROR_SECONDS - place) // 86400, 0)
