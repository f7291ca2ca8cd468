"""A forum's threads, put together from its list of every post, 50 posts to a request.

That list runs from the newest post down, so a thread is complete when its first post comes. Only the lists
of threads tell its tags, and whether it is closed or private, so they are read just ahead. A thread that
leaves any doubt is fetched by itself.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from threadwise.sources.discourse.connection import Connection
from threadwise.sources.discourse.lists import Lists
from threadwise.sources.discourse.paging import POSTS_PER_PAGE, Rows, activity, last_change, post_pages
from threadwise.sources.discourse.payloads import (
    Forum,
    Payload,
    question_id,
    to_thread,
    why_thread_is_left_out,
)
from threadwise.sources.http import FetchError
from threadwise.sources.protocol import Cursor
from threadwise.sources.sync import MALFORMED, FetchedThread, KnownThreads, Listed, ThreadList
from threadwise.sources.sync.bulk import RECENT_SECONDS, Milestone, Step, is_past_recent


class PostStream:
    """`forum_for` looks a category up, and raises FetchError if it may be restricted."""

    def __init__(
        self,
        connection: Connection,
        lists: Lists,
        thread_lists: Mapping[str, ThreadList],
        forum_for: Callable[[int | None], Forum],
    ) -> None:
        self._connection, self._lists, self._forum_for = connection, lists, forum_for
        self._pages = {name: one.pages(None) for name, one in thread_lists.items() if one.has_states}
        self._listed_to = dict.fromkeys(self._pages, math.inf)
        # The threads that a list has shown, and the posts of any thread, until its first post comes.
        self._awaited: dict[str, Listed] = {}
        self._held: dict[str, list[Payload]] = {}
        self.read_to: float | None = None

    def steps(self, known: KnownThreads, saved: Cursor) -> Iterator[Step]:
        self._known = known
        self._before: int | None = saved.get("before")
        self._newest: float = saved.get("newest", 0)
        # The threads whose later posts an earlier run held when it stopped.
        self._torn = set[str](saved.get("torn", ()))
        # Those with fewer posts than their list counts. Mostly a moderator's note is the cause, but a post
        # that was moved in from an older thread comes after the first.
        self._short = set[str](saved.get("short", ()))
        # Those that have an accepted answer, which their posts did not show.
        self._unmarked = set[str](saved.get("unmarked", ()))
        pages = post_pages(self._connection, self._before)
        first = None
        with suppress(FetchError):
            first = next(pages, None)
        if first is None or first.problem or not (first.times or self._newest):
            yield from self._fetch_each(self._short | self._unmarked)
            return
        self._newest = self._newest or max(first.times)
        yield from self._read(chain([first], pages))
        yield from self._fetch_those_since(-math.inf)
        for thread_id in list(self._held):
            yield from self._fetch_if_missed(thread_id)
        yield from self._fetch_each(self._unmarked)
        self.read_to = self._newest

    def saved(self) -> Cursor:
        return {
            "before": self._before,
            "newest": self._newest,
            "torn": sorted({*self._torn, *self._held}),
            "short": sorted(self._short),
            "unmarked": sorted(self._unmarked),
        }

    def _read(self, pages: Iterator[Rows]) -> Iterator[Step]:
        has_recent = skips_gaps = False
        empty_pages = 0
        for posts, times, place, problem in pages:
            if problem:
                raise FetchError(f"{self._connection.site} has stopped listing its posts.")
            if times and not has_recent and is_past_recent(self._known, self._newest, max(times)):
                has_recent = True
                yield from self._fetch_those_since(self._newest - RECENT_SECONDS)
                yield Milestone.recent_are_in
            firsts = [post for post in posts if post["post_number"] == 1]
            yield from self._list_back_to(min(map(activity, firsts), default=math.inf))
            yield from self._take(posts)
            self._before = place or 1
            # An older forum gives the posts among 50 ids, so there an empty page is not the end.
            skips_gaps |= bool(posts) and posts[0]["id"] - posts[-1]["id"] >= POSTS_PER_PAGE
            empty_pages = 0 if posts else empty_pages + 1
            if skips_gaps and empty_pages:
                yield from self._list_back_to(-math.inf)
                if empty_pages > len(self._awaited):
                    return

    def _list_back_to(self, time: float) -> Iterator[Step]:
        for name, pages in self._pages.items():
            while self._listed_to[name] >= time and (page := next(pages, None)):
                self._listed_to[name] = min([self._listed_to[name], *page.times[-1:]])
                entries = {entry.id: entry for entry in page.threads}
                changed = [entries[id] for id in self._known.changed(page.threads)]
                private = {entry.id: thread for entry in changed if (thread := self._if_private(entry))}
                problems = [FetchedThread("", whole=False, problem=page.problem)] if page.problem else []
                yield [*private.values(), *problems]
                for entry in changed:
                    if entry.id in private:
                        self._let_go(entry.id)
                    elif self._has_posts_behind(entry):
                        yield from self._fetch(entry.id)
                    else:
                        self._awaited[entry.id] = entry

    def _has_posts_behind(self, entry: Listed) -> bool:
        """Whether some of a thread's posts are not held, and will not come."""
        return (
            entry.id in self._torn or entry.id in self._known.states or last_change(entry.row) > self._newest
        )

    def _take(self, posts: list[Payload]) -> Iterator[Step]:
        complete, doubtful = [], []
        for post in posts:
            thread_id = question_id(post["topic_id"])
            if thread_id in self._short:
                doubtful.append(thread_id)
            elif thread_id not in self._known.states and thread_id not in self._known.failed:
                self._held.setdefault(thread_id, []).append({**post, "raw": None})
                complete += [thread_id] * (post["post_number"] == 1)
        threads = {id: self._put_together(id) for id in complete if id in self._awaited}
        yield [thread for thread in threads.values() if thread]
        yield from self._fetch_each(doubtful)
        for thread_id in complete:
            if thread_id not in threads:
                yield from self._fetch_if_missed(thread_id)
            elif threads[thread_id] is None:
                yield from self._fetch(thread_id)
            else:
                self._let_go(thread_id)

    def _put_together(self, thread_id: str) -> FetchedThread | None:
        topic, posts = self._awaited[thread_id].row, self._held[thread_id]
        with suppress(FetchError, *MALFORMED):
            if not all(_is_as_listed(post, topic) for post in posts):
                return None
            if topic.get("has_accepted_answer") is False:
                posts = [{"accepted_answer": False, **post} for post in posts]
            stream = {"posts": posts, "stream": [post["id"] for post in posts]}
            thread = to_thread({**topic, "post_stream": stream}, self._forum_for(topic.get("category_id")))
            if len(posts) < topic["posts_count"]:
                thread.whole = False
                self._short.add(thread_id)
            if topic.get("has_accepted_answer") and not any(post.accepted for post in thread.posts):
                self._unmarked.add(thread_id)
            return thread
        return None

    def _if_private(self, entry: Listed) -> FetchedThread | None:
        with suppress(FetchError):
            if reason := why_thread_is_left_out(entry.row, self._forum_for(entry.group)):
                skipped = Counter({reason: entry.row.get("posts_count") or 1})
                return FetchedThread(entry.id, skipped=skipped, group=entry.group)
        return None

    def _fetch_those_since(self, time: float) -> Iterator[Step]:
        """The threads that were active since then and are not complete, as they began before it."""
        yield from self._list_back_to(time)
        yield from self._fetch_each(id for id, entry in self._awaited.items() if entry.active >= time)

    def _fetch_if_missed(self, thread_id: str) -> Iterator[Step]:
        """A thread that no list has shown, as when it has a muted tag."""
        for missed in self._known.changed(self._lists.missed(self._held[thread_id])):
            yield from self._fetch(missed)
        self._let_go(thread_id)

    def _fetch_each(self, thread_ids: Iterable[str]) -> Iterator[Step]:
        """The newest first."""
        for thread_id in sorted(set(thread_ids), key=lambda id: -int(id[1:])):
            yield from self._fetch(thread_id)

    def _fetch(self, thread_id: str) -> Iterator[Step]:
        yield thread_id
        self._let_go(thread_id)
        self._short.discard(thread_id)
        self._unmarked.discard(thread_id)

    def _let_go(self, thread_id: str) -> None:
        self._awaited.pop(thread_id, None)
        self._held.pop(thread_id, None)
        self._torn.discard(thread_id)


def _is_as_listed(post: Payload, topic: Payload) -> bool:
    """Whether a post has its text and likes, and its thread has not moved since it was listed."""
    return "cooked" in post and "actions_summary" in post and post["category_id"] == topic["category_id"]
