"""A live Discourse forum."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

from threadwise.errors import ThreadwiseError
from threadwise.sources.discourse.payloads import (
    Category,
    Forum,
    Payload,
    question_id,
    read_categories,
    tag_names,
    to_thread,
    why_thread_is_left_out,
)
from threadwise.sources.http import Client, FetchError, parse_url, same_site, site_name
from threadwise.sources.protocol import Batch, Source
from threadwise.sources.sync import (
    MALFORMED,
    FetchedThread,
    Listed,
    ListedThreads,
    SingleThread,
    digest,
    readable,
    to_batch,
)

KEY_VARIABLE = "THREADWISE_DISCOURSE_KEY"
USER_VARIABLE = "THREADWISE_DISCOURSE_USER"
URL_VARIABLE = "THREADWISE_DISCOURSE_URL"
_POSTS_PER_REQUEST = 20
_PATH = re.compile(
    r"(?P<folder>(?:/[^/.]+)*?)"
    r"(?:/t/(?:(?!\d+(?:[/.]|$))[^/]+/)?(?P<thread>\d+)(?:/\w+)?"
    r"|(?P<list>/(?:c|tags?/c|tags?)/.+?)(?:/l/\w+)?"
    r"|/(?:latest|top|hot|new|unread|categories|tags|about))?(?:\.json)?/?"
)
_STATE = ("posts_count", "highest_post_number", "like_count", "has_accepted_answer", "closed", "archived")


class Address(NamedTuple):
    """A forum's root, and the list or the thread in it that an address names."""

    root: str
    list_path: str
    thread: str | None


def read_address(url: str) -> Address | None:
    """None for an address that no Discourse has."""
    parsed = parse_url(url)
    if not (match := _PATH.fullmatch(parsed.raw_path.decode().partition("?")[0])):
        return None
    list_path = f"{match['list']}/l/latest" if match["list"] else "/latest"
    return Address(f"{parsed.scheme}://{parsed.netloc.decode()}{match['folder']}", list_path, match["thread"])


def discourse_source(
    url: str, client: Client, *, max_threads: int | None, tags: Sequence[str], include_private: bool
) -> Source | None:
    """None unless the site answers as Discourse does."""
    if not (address := read_address(url)):
        return None
    service = Discourse(address, client, tags, include_private)
    if not service.answers():
        return None
    if address.thread:
        return SingleThread(service, question_id(address.thread))
    return ListedThreads(service, f"{sorted(tags)} {include_private}", max_threads)


def discourse_thread(url: str, client: Client) -> Batch | None:
    """The thread at this address, with no request for anything else. None unless Discourse serves it."""
    if not (address := read_address(url)) or not address.thread:
        return None
    service = Discourse(address, client)
    try:
        topic = service.topic(address.thread)
    except FetchError as error:
        if _refusal(error):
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
        self.site = site_name(address.root) + parse_url(address.root).path.rstrip("/")
        self._address, self._client = address, client
        self._tags = {tag.lower() for tag in tags}
        self._forum = Forum(address.root, {}, include_private)
        self._knows_categories = False
        key, keyed_site = os.environ.get(KEY_VARIABLE, "").strip(), os.environ.get(URL_VARIABLE)
        self._has_key = bool(key and keyed_site and same_site(keyed_site, address.root))
        if self._has_key:
            user = os.environ.get(USER_VARIABLE, "system")
            client.authorise(address.root, {"Api-Key": key, "Api-Username": user})

    def answers(self) -> bool:
        """Whether this is a Discourse at all."""
        try:
            response = self._client.get(f"{self._address.root}/latest.json")
        except FetchError as error:
            if _refusal(error) in ("not_logged_in", "invalid_access"):
                raise ThreadwiseError(self._how_to_log_in()) from None
            # A forum that is only down must not be crawled instead: its posts would get other ids.
            if error.status is None or error.status >= 500:
                raise
            return False
        found = response.content.lstrip().startswith(b"{") and b'"topic_list"' in response.content
        if found and os.environ.get(KEY_VARIABLE) and not os.environ.get(URL_VARIABLE):
            raise ThreadwiseError(
                f"{KEY_VARIABLE} is set, but not {URL_VARIABLE}. Set it to the key's forum."
            )
        return found

    def list_threads(self) -> Iterator[Listed]:
        seen: set[int] = set()
        for page in count():
            listing = self._get(f"{self._address.list_path}.json", order="activity", page=page)["topic_list"]
            topics = [topic for topic in listing["topics"] if topic["id"] not in seen]
            seen.update(topic["id"] for topic in topics)
            for topic in topics:
                if not self._tags or self._tags & {tag.lower() for tag in tag_names(topic)}:
                    yield _listed(topic)
            if not topics or not listing.get("more_topics_url"):
                return

    def thread(self, thread_id: str) -> FetchedThread:
        try:
            topic = self.topic(thread_id.removeprefix("t"))
        except FetchError as error:
            # A firewall's 403 says nothing of the thread, so only Discourse's own counts.
            if error.status in (404, 410) or (error.status == 403 and _refusal(error)):
                return FetchedThread(thread_id, problem=str(error))
            raise
        return self.complete(topic)

    def topic(self, number: str) -> Any:
        return self._get(f"/t/{number}.json")

    def complete(self, topic: Payload, *, name_category: bool = True) -> FetchedThread:
        """A thread from its first posts. With a key its category may be restricted, so is looked up."""
        if name_category or self._has_key:
            self._learn_category(topic.get("category_id"))
        posts, stream = topic["post_stream"]["posts"], topic["post_stream"].get("stream")
        if stream is not None and not why_thread_is_left_out(topic, self._forum):
            given = {post["id"] for post in posts}
            rest = [id for id in stream if id not in given]
            for start in range(0, len(rest), _POSTS_PER_REQUEST):
                ids = {"post_ids[]": rest[start : start + _POSTS_PER_REQUEST]}
                posts += self._get(f"/t/{topic['id']}/posts.json", **ids)["post_stream"]["posts"]
        return to_thread(topic, self._forum)

    def _get(self, path: str, **params: Any) -> Any:
        return self._client.get(self._address.root + path, params).json()

    def _learn_category(self, number: int | None) -> None:
        categories = self._forum.categories
        if number is None or number in categories:
            return
        if not self._knows_categories:
            self._knows_categories = True
            for path in ("/site.json", "/categories.json?include_subcategories=true"):
                with suppress(FetchError):
                    categories.update(read_categories(self._get(path)))
                    break
        if number not in categories:
            # A large forum lists only some of its categories.
            try:
                categories[number] = read_categories(self._get(f"/c/{number}/show.json"))[number]
            except FetchError:
                # What a visitor can read is public. With a key there is no telling, so the thread waits.
                if self._has_key:
                    raise
                categories[number] = Category.unnamed(number)

    def _how_to_log_in(self) -> str:
        if self._has_key:
            return f"{self.site} refused the key. Check {KEY_VARIABLE} and {USER_VARIABLE}."
        return (
            f"{self.site} is a Discourse forum that needs a log-in. "
            f"Set {KEY_VARIABLE} to an API key, and {URL_VARIABLE} to {self._address.root}."
        )


def _refusal(error: FetchError) -> str | None:
    """The kind of error, if it was Discourse that refused."""
    with suppress(FetchError, *MALFORMED):
        if error.response:
            return str(error.response.json()["error_type"])
    return None


def _listed(topic: Payload) -> Listed:
    active = topic.get("bumped_at") or topic.get("last_posted_at") or topic["created_at"]
    state = [*(topic.get(name) for name in (*_STATE, "visible", "category_id", "title")), tag_names(topic)]
    pinned = bool(topic.get("pinned") or topic.get("pinned_globally"))
    return Listed(question_id(topic["id"]), datetime.fromisoformat(active).timestamp(), digest(state), pinned)
