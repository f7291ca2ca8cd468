"""Taking in what Discourse and GitHub send, and keeping out what is private or another site's."""

import os
import time
from collections import Counter

from threadwise.errors import ThreadwiseError
from threadwise.services.webhook_events import apply_events
from threadwise.sources.discourse.api import URL_VARIABLE, Address, read_address
from threadwise.sources.discourse.payloads import (
    Category,
    Forum,
    Payload,
    read_categories,
    why_thread_is_left_out,
)
from threadwise.sources.http import FetchError, parse_url, same_site, site_name
from threadwise.sources.webhooks import discourse, github
from threadwise.sources.webhooks.events import DELETED, Removal, well_formed
from threadwise.store.database import Store
from threadwise.store.merging import Tally

_CATEGORY_SECONDS = 600


class Webhooks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def receive_discourse(self, name: str, payload: Payload, instance: str | None = None) -> Tally:
        """Apply an event whose signature has been checked. `instance` is the address that it claims."""
        address = self._forum_address(instance)
        with well_formed("Discourse"):
            if name.startswith("category_"):
                for entry in read_categories(payload).items():
                    self._keep_category(*entry)
                return Tally()
            if (thread := discourse.thread_in(name, payload)) is None:
                return _skipped("not about a post")
            forum = Forum(address.root if address else instance and str(parse_url(instance)).rstrip("/"))
            number = thread.get("category_id")
            is_going = name.endswith("_destroyed") or why_thread_is_left_out(thread, forum)
            if number is not None and not is_going:
                forum.categories[number] = self._discourse_category(int(number), address)
            event = discourse.read_event(name, payload, forum)
        # What `import --include-private` let in is for its syncs to keep up.
        is_private = isinstance(event, Removal) and event.reason not in (DELETED, "hidden")
        if is_private and any(self._addresses().values()):
            return _skipped("private")
        site = forum.url and site_name(forum.url) + parse_url(forum.url).path.rstrip("/")
        return apply_events(self._store, [event], site)

    def receive_github(self, name: str, payload: Payload) -> Tally:
        """Apply an event whose signature has been checked.

        Only the repositories that were imported count or, if none was, the first that is heard from.
        """
        if name not in github.EVENTS:
            return _skipped("not about a post")
        with well_formed("GitHub"):
            site, events = github.site_of(payload), github.read_events(name, payload)
        sites = {
            "/".join(["github.com", *parse_url(url).path.lower().split("/")[1:3]]).removesuffix(".git")
            for url in self._addresses()
            if site_name(url) == "github.com"
        }
        if site not in sites:
            if payload["repository"].get("private"):
                return _skipped("in a private repository")
            if sites or self._store.webhooks.first_site("github", site) != site:
                return _skipped("from another site")
        return apply_events(self._store, events, site)

    def _addresses(self) -> dict[str, bool]:
        """The remembered addresses, and whether each was imported with its private posts."""
        sources = self._store.sources.remembered().values()
        return {one.name: one.options["include_private"] for one in sources if one.stamp is None}

    def _forum_address(self, instance: str | None) -> Address | None:
        """The forum that may be asked about categories. `instance` only chooses among those set up here."""
        known = filter(None, [os.environ.get(URL_VARIABLE, "").strip(), *self._addresses()])
        forums = [found for url in known if site_name(url) != "github.com" and (found := read_address(url))]
        address = next((forum for forum in forums if not instance or same_site(forum.root, instance)), None)
        if forums and not address:
            raise ThreadwiseError(
                f"This event is from {instance}, but the community is of {forums[0].root}. "
                f"If they are one forum, set {URL_VARIABLE} to the first."
            )
        return address

    def _discourse_category(self, number: int, address: Address | None) -> Category:
        """An event does not say whether its category is restricted, so none is let in on trust."""
        kept = self._store.webhooks.category(number)
        category = Category(*kept[0]) if kept else None
        if address and (not kept or time.time() - kept[1] > _CATEGORY_SECONDS):
            try:
                category = discourse.fetch_category(address, number)
            except FetchError:
                # While the forum does not answer, what it last said holds.
                if category is None:
                    raise
            self._keep_category(number, category)
        if category:
            return category
        unnamed = Category.unnamed(number)
        for name in self._store.questions(["category"])["category"].drop_nulls().unique():
            if name in (unnamed.name, str(number)):
                return self._keep_category(number, unnamed._replace(name=name))
        raise ThreadwiseError(
            f"Nothing was stored, because category {number} may be restricted. Set {URL_VARIABLE} to the "
            "forum's address, or import that address, so that the forum can be asked."
        )

    def _keep_category(self, number: int, category: Category) -> Category:
        self._store.webhooks.keep_category(number, category, time.time())
        return category


def _skipped(reason: str) -> Tally:
    return Tally(skipped=Counter([reason]))
