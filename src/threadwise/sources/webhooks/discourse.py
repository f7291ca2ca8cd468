"""Discourse's post, topic and solved events."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from threadwise.errors import ThreadwiseError
from threadwise.posts import to_time
from threadwise.sources.discourse.addresses import Address
from threadwise.sources.discourse.categories import Categories
from threadwise.sources.discourse.connection import Connection, is_withheld
from threadwise.sources.discourse.payloads import (
    Category,
    Forum,
    Payload,
    question_id,
    to_post,
    topic_of,
    why_thread_is_left_out,
)
from threadwise.sources.discourse.tags import Tags
from threadwise.sources.http import Client, FetchError
from threadwise.sources.sync import readable
from threadwise.sources.webhooks.events import DELETED, Event, Removal, Write, subject_of

_MARKS = {"accepted_solution": True, "unaccepted_solution": False}
_POST_EVENTS = ("post_created", "post_edited", "post_destroyed", "post_recovered", *_MARKS)
_SILENCE_SECONDS = 5


def thread_in(name: str, payload: Payload) -> Payload | None:
    """What an event says of its thread. None if it is about something else."""
    if name in _POST_EVENTS:
        return topic_of(_post_in(payload))
    return payload["topic"] if name.startswith("topic_") and "topic" in payload else None


def read_event(name: str, payload: Payload, forum: Forum) -> Event:
    """An event that `thread_in` knows."""
    if name in _POST_EVENTS:
        return _post_event(name, _post_in(payload), forum)
    return _topic_event(name, payload["topic"], forum)


def replied_number(payload: Payload) -> int | None:
    """The place in its thread of the post that an event's post responds to."""
    return int(_post_in(payload).get("reply_to_post_number") or 0) or None


def fetch_category(address: Address, number: int) -> Category:
    """A category that the forum will not show is restricted."""
    with _asking(address) as connection:
        return Categories(connection).ask(number) or Category.unnamed(number)._replace(restricted=True)


def is_unlisted(address: Address, number: int) -> bool:
    """Anyone who may read its category may read an unlisted thread, so one that is withheld is not that."""
    with _asking(address) as connection:
        try:
            return connection.get(f"/t/{number}.json").get("visible") is False
        except FetchError as error:
            if is_withheld(error):
                return False
            raise


def public_tags(address: Address, tags: Sequence[str]) -> list[str]:
    with _asking(address) as connection:
        return list(filter(Tags(connection).is_public, tags))


@contextmanager
def _asking(address: Address) -> Iterator[Connection]:
    """Whatever goes wrong is the forum's fault, so that the event is sent again."""
    try:
        with readable(f"An answer of {address.root}"):
            yield Connection(address.root, Client(timeout=_SILENCE_SECONDS))
    except ThreadwiseError as error:
        raise FetchError(str(error)) from None


def _post_in(payload: Payload) -> Payload:
    post: Payload = payload.get("solved") or payload["post"]
    return post


def _post_event(name: str, payload: Payload, forum: Forum) -> Event:
    topic, created = topic_of(payload), to_time(datetime.fromisoformat(payload["created_at"]))
    updated = to_time(datetime.fromisoformat(payload.get("updated_at") or payload["created_at"]))
    thread, now = question_id(topic["id"]), datetime.now(UTC)
    if reason := why_thread_is_left_out(topic, forum):
        return Removal(thread, "thread", reason, None, updated)
    id = str(payload["id"]) if payload["post_number"] > 1 else thread
    post = DELETED if name == "post_destroyed" else to_post(payload, topic, forum)
    if isinstance(post, str):
        return Removal(id, "post", post, created, updated)
    if name in _MARKS:
        # Marking leaves `updated_at` as it was, so marks count in the order in which they arrive.
        return Write(post._replace(accepted=_MARKS[name]), ("accepted",), subject_of("mark", id), now)
    # These events carry no likes, and no tags.
    edited = ("parent_id", "author", "author_name", "account", "body", "url", *["title"] * bool(post.title))
    columns = () if name == "post_created" else edited
    return Write(post, columns, subject_of("post", id), updated, recovers=name == "post_recovered")


def _topic_event(name: str, topic: Payload, forum: Forum) -> Event:
    id, created = question_id(topic["id"]), to_time(datetime.fromisoformat(topic["created_at"]))
    # A topic has no time of last change. Its creation at least is known to come before the rest.
    moment = created if name == "topic_created" else datetime.now(UTC)
    starter = topic.get("created_by") or {}
    opening = {
        "id": 0,
        "post_number": 1,
        "created_at": topic["created_at"],
        "user_id": starter.get("id"),
        "username": starter.get("username"),
        "name": starter.get("name"),
    }
    question = DELETED if name == "topic_destroyed" else to_post(opening, topic, forum)
    if isinstance(question, str):
        return Removal(id, "thread", question, None, moment)
    columns = ("title", "tags", "category", "closed")
    return Write(question, columns, subject_of("thread", id), moment, recovers=name == "topic_recovered")
