"""The lists that together show every thread of a forum, a category or a tag.

`/latest` leaves out what is muted. A muted category has a list of its own, but a muted tag hides its
threads from every list but that of the posts.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from threadwise.sources.discourse.addresses import Address
from threadwise.sources.discourse.categories import Categories
from threadwise.sources.discourse.connection import Connection, is_withheld
from threadwise.sources.discourse.paging import POSTS_PER_PAGE, activity, post_pages, thread_pages
from threadwise.sources.discourse.payloads import Payload, question_id, tag_names
from threadwise.sources.http import FetchError
from threadwise.sources.sync import Listed, Page, ThreadList, digest

_STATE = ("posts_count", "highest_post_number", "like_count", "has_accepted_answer", "closed", "archived")
# What it takes, beside its posts, to put a thread together.
_ROW = (*_STATE, "id", "title", "slug", "tags", "visible", "archetype", "category_id", "deleted_at")
_TIMES = ("created_at", "bumped_at", "last_posted_at")


class Lists:
    def __init__(
        self, connection: Connection, categories: Categories, address: Address, tags: Sequence[str]
    ) -> None:
        self._connection, self._categories, self._address = connection, categories, address
        self._category, self._tag = address.selection() or (None, None)
        self._tags = {tag.lower() for tag in tags}
        # The threads that were found to lack the tags, and all that the lists have shown in this run.
        self.passed_over: set[int] = set()
        self._shown: set[int] = set()
        self._latest, self._latest_read_to = thread_pages(connection, "/latest", None), math.inf
        entries = categories.entries().values()
        self._within = {entry["id"]: entry for entry in entries if self._is_within(entry)}
        self._restricted = {entry["id"] for entry in entries if entry.get("read_restricted")}
        # Each category has a thread that only describes it.
        self._descriptions = {str(entry.get("topic_url")).rpartition("/")[2] for entry in entries}

    def all(self, *, include_private: bool) -> dict[str, ThreadList]:
        lists = {"main": ThreadList(partial(self._threads, self._address.list_path))}
        if self._address.selection() is None:
            return lists
        for number, entry in self._within.items():
            is_wanted = include_private or not entry.get("read_restricted")
            if is_wanted and self._categories.may_be_muted(entry) and not self._is_named(entry):
                lists[f"category {number}"] = ThreadList(partial(self._muted_threads, entry))
        return lists | {"posts": ThreadList(self._posts, has_states=False)}

    def size(self) -> int | None:
        """How many threads they hold, by the categories' own counts."""
        counts = [entry.get("topic_count") for entry in self._within.values()]
        if None in counts or self._tags or self._tag or self._address.selection() is None:
            return None
        return sum(filter(None, counts))

    def are_worth_every_post(self) -> bool:
        """Whether the posts of the whole forum take fewer requests than these threads, one by one."""
        if self._tag or self._address.selection() is None:
            return False
        posts = sum(entry.get("post_count") or 0 for entry in self._categories.entries().values())
        return not self._category or 0 < posts < POSTS_PER_PAGE * (self.size() or 0)

    def missed(self, posts: Sequence[Payload]) -> list[Listed]:
        """The threads of these posts, newest first, that are wanted though no list has shown them."""
        latest = {post["topic_id"]: post for post in reversed(posts)}
        return [
            Listed(question_id(number), activity(post), None)
            for number, post in reversed(latest.items())
            if self._is_missed(number, post)
        ]

    def _threads(self, path: str, place: Any) -> Iterator[Page]:
        for topics, times, after, problem in thread_pages(self._connection, path, place):
            if path != self._address.list_path:
                topics = [topic for topic in topics if self._belongs(topic)]
            self._shown.update(topic["id"] for topic in topics if str(topic["id"]) not in self._descriptions)
            yield Page(
                [self._listed(topic) for topic in topics if self._has_tags(topic)], times, after, problem
            )

    def _muted_threads(self, category: Payload, place: Any) -> Iterator[Page]:
        try:
            yield from self._threads(self._categories.list_path(category), place)
        except FetchError as error:
            if not is_withheld(error):
                raise

    def _posts(self, place: Any) -> Iterator[Page]:
        for posts, times, after, problem in post_pages(self._connection, place):
            threads = self.missed(posts)
            self._shown.update(int(thread.id[1:]) for thread in threads)
            if self._has_shown_all():
                yield Page(threads, times, None)
                return
            yield Page(threads, times, after, problem)

    def _has_shown_all(self) -> bool:
        """One tag or category is not worth the whole forum's posts once its count of threads is reached."""
        counts = [entry.get("topic_count") for entry in self._within.values()]
        in_category = sum(filter(None, counts)) if self._category and None not in counts else math.inf
        return len(self._shown) >= min(in_category, self._tag_entry.get("topic_count", math.inf))

    @cached_property
    def _tag_entry(self) -> Payload:
        """The address's tag as the forum tells of it, since an address may spell it otherwise."""
        if self._tag is None:
            return {}
        listing = self._connection.get(f"{self._address.list_path}.json", per_page=1)["topic_list"]
        return next(iter(listing.get("tags") or ()), {"name": self._tag})

    def _pass_over_back_to(self, time: float) -> None:
        """A post does not name its thread's tags, but /latest names those of a hundred threads at once."""
        while self._latest_read_to >= time and (page := next(self._latest, None)):
            self._latest_read_to = min([self._latest_read_to, *page.times])
            self.passed_over.update(topic["id"] for topic in page.rows if not self._belongs(topic))

    def _is_missed(self, number: int, post: Payload) -> bool:
        if self._tag and number not in self._shown:
            self._pass_over_back_to(activity(post))
        if number in self._shown or number in self.passed_over or str(number) in self._descriptions:
            return False
        if self._category and post.get("category_id") not in self._within:
            return False
        if not (self._tags or self._tag):
            return True
        try:
            topic = self._connection.get(f"/t/{number}.json")
        except FetchError as error:
            if is_withheld(error):
                return False
            raise
        if not self._belongs(topic):
            self.passed_over.add(number)
            return False
        return self._has_tags(topic)

    def _belongs(self, topic: Payload) -> bool:
        has_tag = self._tag is None or self._tag_entry["name"].lower() in _lowered_tags(topic)
        return has_tag and str(topic["id"]) not in self._descriptions

    def _has_tags(self, topic: Payload) -> bool:
        if is_wanted := not self._tags or bool(self._tags & _lowered_tags(topic)):
            self.passed_over.discard(topic["id"])
        else:
            self.passed_over.add(topic["id"])
        return is_wanted

    def _is_named(self, entry: Payload) -> bool:
        return self._category in (str(entry["id"]), entry.get("slug", ""))

    def _is_within(self, entry: Payload) -> bool:
        return self._category is None or any(map(self._is_named, self._categories.lineage(entry)))

    def _listed(self, topic: Payload) -> Listed:
        state = [
            *(topic.get(name) for name in (*_STATE, "visible", "category_id", "title")),
            tag_names(topic),
        ]
        number = topic.get("category_id")
        state += ["restricted"] * (number in self._restricted)
        is_private = number in self._restricted or topic.get("visible") is False
        row = {name: topic[name] for name in (*_ROW, *_TIMES) if name in topic}
        return Listed(question_id(topic["id"]), activity(topic), digest(state), number, row, is_private)


def _lowered_tags(topic: Payload) -> set[str]:
    return {tag.lower() for tag in tag_names(topic)}
