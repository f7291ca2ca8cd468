"""A Discourse event does not say whether anyone may read its post, so nothing is let in on trust."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from threadwise.errors import ThreadwiseError
from threadwise.services.webhooks.delivery import apply_events, skipped
from threadwise.services.webhooks.forum import StoredForum
from threadwise.sources.discourse.connection import URL_VARIABLE
from threadwise.sources.discourse.payloads import (
    UNLISTED,
    Category,
    Forum,
    Payload,
    question_id,
    read_categories,
    why_thread_is_left_out,
)
from threadwise.sources.http import FetchError
from threadwise.sources.webhooks import discourse
from threadwise.sources.webhooks.events import DELETED, Event, Removal, Write, well_formed
from threadwise.store.database import Store
from threadwise.store.merging import Tally

_CATEGORY_SECONDS = 600


class DiscourseReceiver:
    """For one delivery."""

    def __init__(self, store: Store, instance: str | None) -> None:
        self._store, self._forum = store, StoredForum(store, instance)
        # How many posts have left with a category that turned out to be restricted.
        self._withdrawn = 0

    def receive(self, name: str, payload: Payload) -> Tally:
        with well_formed("Discourse"):
            if name.startswith("category_"):
                for entry in read_categories(payload).items():
                    self._keep_category(*entry)
                return Tally(deleted=self._withdrawn)
            if (thread := discourse.thread_in(name, payload)) is None:
                return skipped("not about a post")
            forum, number = Forum(self._forum.url), thread.get("category_id")
            if number is not None and not (
                name.endswith("_destroyed") or why_thread_is_left_out(thread, forum)
            ):
                forum.categories[number] = self._category(int(number), question_id(thread["id"]))
            event = discourse.read_event(name, payload, forum)
            if isinstance(event, Write) and name.startswith("topic_"):
                event = self._with_public_tags(event)
            elif isinstance(event, Write):
                if (checked := self._if_listed(event, name, thread["id"])) is None:
                    return skipped("in a thread that may be unlisted")
                event = self._with_reply_to(checked, discourse.replied_number(payload))
        tally = self._apply(event, question_id(thread["id"]), number)
        tally.deleted += self._withdrawn
        return tally

    def _apply(self, event: Event, thread: str, category: int | None) -> Tally:
        forum = self._forum
        if isinstance(event, Removal) and event.reason not in (DELETED, "hidden") and forum.keeps_private:
            # What `import --include-private` let in is for its syncs to keep up.
            forum.mark_private([event.id], whole_threads=event.extent == "thread")
            return skipped("private")
        with self._store.transaction():
            is_new = not forum.has(thread)
            tally = apply_events(self._store, [event], forum.site)
            if isinstance(event, Write) and forum.has(thread):
                forum.note_thread(thread, category, is_new=is_new)
        return tally

    def _if_listed(self, event: Write, name: str, number: int) -> Event | None:
        """The event, or the removal of its thread if that is unlisted. None if there is no telling."""
        forum, thread = self._forum, question_id(number)
        is_known, is_question = forum.has(thread), event.post.parent_id is None
        if forum.address is None:
            # A thread that begins unlisted says so in an event of its own.
            return event if is_known or (is_question and name == "post_created") else None
        try:
            is_asked = is_question or not is_known or forum.keeps_private
            if is_asked and discourse.is_unlisted(forum.address, number):
                return Removal(thread, "thread", UNLISTED, None, datetime.now(UTC))
        except FetchError:
            if not is_known or forum.keeps_private:
                raise
        return event

    def _with_public_tags(self, event: Write) -> Write:
        """An event shows the tags that are only for staff too. With no telling, its thread gains none."""
        tags, kept = event.post.tags, self._forum.tags_of(event.post.id)
        if self._forum.address and (new := [tag for tag in tags if tag not in kept]):
            with suppress(FetchError):
                kept += discourse.public_tags(self._forum.address, new)
        return replace(event, post=event.post._replace(tags=[tag for tag in tags if tag in kept]))

    def _with_reply_to(self, event: Event, number: int | None) -> Event:
        if not (isinstance(event, Write) and event.post.parent_id and number):
            return event
        return replace(
            event, post=event.post._replace(reply_to=self._forum.reply_numbered(event.post.parent_id, number))
        )

    def _category(self, number: int, thread: str) -> Category:
        category, age = self._forum.category(number)
        # No thread comes in on an earlier answer, since the category may have been closed a moment ago.
        lets_in = category is not None and not category.restricted and not self._forum.has(thread)
        if self._forum.address and (lets_in or age > _CATEGORY_SECONDS):
            try:
                return self._keep_category(number, discourse.fetch_category(self._forum.address, number))
            except FetchError:
                # While the forum does not answer, what it last said holds.
                if category is None:
                    raise
        if category:
            return category
        if name := self._forum.numbered_category(number):
            return self._keep_category(number, Category(name, False))
        raise ThreadwiseError(
            f"Nothing was stored, because category {number} may be restricted. Set {URL_VARIABLE} to the "
            "forum's address, or import that address, so that the forum can be asked."
        )

    def _keep_category(self, number: int, category: Category) -> Category:
        with self._store.transaction():
            if category.restricted:
                self._withdrawn += self._forum.withdraw_category(number, category.name)
            self._forum.keep_category(number, category)
        return category
