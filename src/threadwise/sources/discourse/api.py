"""A live Discourse forum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from threadwise.errors import ThreadwiseError
from threadwise.sources.discourse.addresses import Address, read_address
from threadwise.sources.discourse.bulk import PostStream
from threadwise.sources.discourse.categories import Categories
from threadwise.sources.discourse.connection import (
    KEY_VARIABLE,
    URL_VARIABLE,
    Connection,
    is_withheld,
    refusal,
)
from threadwise.sources.discourse.handover import Handover
from threadwise.sources.discourse.lists import Lists
from threadwise.sources.discourse.payloads import (
    Forum,
    Payload,
    question_id,
    to_thread,
    why_thread_is_left_out,
)
from threadwise.sources.discourse.suspensions import SuspendedUsers
from threadwise.sources.discourse.tags import Tags
from threadwise.sources.http import Client, FetchError
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.sync import FetchedThread, ListedThreads, SingleThread, Survey, readable, to_batch

_POSTS_PER_REQUEST = 20


def discourse_source(
    url: str, client: Client, *, max_threads: int | None, tags: Sequence[str], include_private: bool
) -> Source | None:
    """None unless the site answers as Discourse does."""
    if not (address := read_address(url)):
        return None
    service = Discourse(address, client, tags, include_private)
    if not service.connection.answers():
        return None
    if address.thread:
        return SingleThread(service, question_id(address.thread))
    service.connection.spare_the_key()
    is_whole = address.list_path == "/latest" and not tags
    return ForumThreads(service, _scope(tags, include_private), max_threads, tags, is_whole)


def _scope(tags: Sequence[str], include_private: bool) -> str:
    return f"{sorted(tags)} {include_private}"


@dataclass(frozen=True)
class ForumThreads(ListedThreads):
    tags: Sequence[str] = ()
    is_whole_forum: bool = True

    def take_over(self, handover: Cursor, cursor: Cursor | None) -> Cursor | None:
        backup, cursor = Handover(**handover), cursor or {}
        if not backup.is_of(self.service):
            return None
        had_private = backup.include_private or cursor.get("scope") == _scope(self.tags, True)
        return {
            "scope": _scope(self.tags, had_private),
            "limit": self.max_threads,
            "read_to": backup.newest,
            "states": backup.states(cursor.get("states", {}), are_all_listed=self.is_whole_forum),
            "retry": cursor.get("retry", []),
            "doubted": cursor.get("doubted", []),
            "rotation": cursor.get("rotation", {"time": None, "place": None}),
            "service": {"restricted": backup.restricted, "had_key": had_private},
        }


def discourse_thread(url: str, client: Client) -> Batch | None:
    """The thread at this address, with no request for anything else. None unless Discourse serves it."""
    if not (address := read_address(url)) or not address.thread:
        return None
    service = Discourse(address, client)
    try:
        topic = service.connection.get(f"/t/{address.thread}.json")
    except FetchError as error:
        if refusal(error):
            raise ThreadwiseError(
                f"{error} The thread is deleted or private, or the address is wrong."
            ) from None
        return None
    if not isinstance(topic, dict) or "post_stream" not in topic:
        return None
    with readable(f"Thread {address.thread} of {service.site}"):
        return to_batch([service.complete(topic, name_category=False)])


class Discourse:
    def __init__(
        self, address: Address, client: Client, tags: Sequence[str] = (), include_private: bool = False
    ) -> None:
        self.connection = Connection(address.root, client)
        self.site = self.connection.site
        self._address, self._tags = address, tags
        self._categories = Categories(self.connection)
        self._forum = Forum(address.root, {}, include_private)
        self._public_tags = Tags(self.connection)
        if self.connection.has_key:
            self._forum = replace(self._forum, is_public_tag=self._public_tags.is_public)
        # Whether each category was restricted at the last sync, where the forum has not said otherwise.
        self._remembered: dict[str, bool] = {}

    def survey(self, memory: Cursor) -> Survey:
        if memory.get("had_key") and self._forum.include_private and not self.connection.has_key:
            raise ThreadwiseError(
                f"Without the key, the private threads of {self.site} would look deleted. Set {KEY_VARIABLE} "
                f"and {URL_VARIABLE}, or import the address without --include-private to let them go."
            )
        before: dict[str, bool] = memory.get("restricted", {})
        for number, was_restricted in before.items():
            try:
                self._categories.find(int(number))
            except FetchError:
                self._remembered[number] = was_restricted
        now = self._restricted()
        has_opened = "restricted" in memory and any(
            entry.get("topic_count") != 0
            and before.get(str(number)) not in (False, now[str(number)])
            and (self._forum.include_private or not now[str(number)])
            for number, entry in self._categories.entries().items()
        )
        self._lists = Lists(self.connection, self._categories, self._address, self._tags)
        if memory.get("tags") == sorted(self._tags):
            self._lists.passed_over.update(memory["passed_over"])
        changed = {int(number) for number in before if now.get(number) != before[number]}
        lists, bulk = self._lists.all(include_private=self._forum.include_private), None
        # The list of posts has no whispers and no unlisted threads.
        if self._lists.are_worth_every_post() and not (
            self._forum.include_private and self.connection.has_key
        ):
            bulk = PostStream(self.connection, self._lists, lists, self._forum_for)
        self._suspended = SuspendedUsers(self.connection, memory.get("suspensions_due", 0))
        return Survey(
            lists,
            changed,
            has_opened,
            self._lists.size(),
            bulk,
            self._suspended.read,
            self._public_tags.problems,
        )

    def memory(self) -> Cursor:
        return {
            "had_key": self.connection.has_key,
            "restricted": self._restricted(),
            "tags": sorted(self._tags),
            "passed_over": list(self._lists.passed_over),
            "suspensions_due": self._suspended.due,
        }

    def thread(self, thread_id: str) -> FetchedThread:
        try:
            topic = self.connection.get(f"/t/{thread_id.removeprefix('t')}.json")
        except FetchError as error:
            if is_withheld(error):
                return FetchedThread(thread_id, problem=str(error))
            raise
        return self.complete(topic)

    def complete(self, topic: Payload, *, name_category: bool = True) -> FetchedThread:
        """A thread from its first posts. With a key its category may be restricted, so is looked up."""
        if name_category or self.connection.has_key:
            self._forum_for(topic.get("category_id"))
        posts, stream = topic["post_stream"]["posts"], topic["post_stream"].get("stream")
        if why_thread_is_left_out(topic, self._forum):
            return to_thread(topic, self._forum)
        if stream is None:
            topic = {**topic, "post_stream": self._paged(topic)}
        else:
            given = {post["id"] for post in posts}
            rest = [id for id in stream if id not in given]
            for start in range(0, len(rest), _POSTS_PER_REQUEST):
                ids = {"post_ids[]": rest[start : start + _POSTS_PER_REQUEST]}
                posts += self.connection.get(f"/t/{topic['id']}/posts.json", **ids)["post_stream"]["posts"]
        return to_thread(topic, self._forum)

    def _paged(self, topic: Payload) -> Payload:
        """A thread of 10,000 posts or more names only its last post, and is read a page at a time."""
        posts = {post["id"]: post for post in topic["post_stream"]["posts"]}
        last, pages = topic["post_stream"].get("lastId"), count(2)
        while last and last not in posts:
            page = self.connection.get(f"/t/{topic['id']}.json", page=next(pages))["post_stream"]
            if not (new := {post["id"]: post for post in page["posts"] if post["id"] not in posts}):
                break
            posts, last = posts | new, page["lastId"]
        return {"posts": list(posts.values()), "stream": list(posts) if last in posts else None}

    def _forum_for(self, category: int | None) -> Forum:
        if category is not None:
            self._forum.categories[category] = self._categories.of_a_readable_thread(category)
        return self._forum

    def _restricted(self) -> dict[str, bool]:
        entries = self._categories.entries().items()
        return self._remembered | {
            str(number): bool(entry.get("read_restricted")) for number, entry in entries
        }
