"""What the community holds of the Discourse forum that an event is from. Ids here are the forum's own."""

import math
import os
import time
from collections.abc import Sequence

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.sources.discourse.addresses import Address, read_address
from threadwise.sources.discourse.connection import URL_VARIABLE, forum_site
from threadwise.sources.discourse.payloads import Category
from threadwise.sources.http import parse_url, same_site, site_name
from threadwise.sources.sync import KnownThreads
from threadwise.store.database import Store
from threadwise.store.sites import UNNAMED, Site


class StoredForum:
    def __init__(self, store: Store, instance: str | None) -> None:
        """`instance` only chooses among the forums that were set up here: no other is ever asked."""
        self._store = store
        remembered = {url: one for url, one in store.sources.remembered().items() if one.stamp is None}
        self.address = _chosen([os.environ.get(URL_VARIABLE, "").strip(), *remembered], instance)
        self.url = self.address.root if self.address else instance and str(parse_url(instance)).rstrip("/")
        self.site = forum_site(self.url) if self.url else None
        self._sources = [one for url, one in remembered.items() if self.url and same_site(url, self.url)]
        self.keeps_private = any(source.options["include_private"] for source in self._sources)

    def has(self, id: str) -> bool:
        return not self._store.get([self._prefix() + id], ["id"]).is_empty()

    def tags_of(self, thread: str) -> list[str]:
        return [tag for tags in self._store.get([self._prefix() + thread], ["tags"])["tags"] for tag in tags]

    def reply_numbered(self, thread: str, number: int) -> str | None:
        posts = self._store.threads([self._prefix() + thread], ["id", "parent_id", "url"]).drop_nulls()
        return next(
            (id.removeprefix(self._prefix()) for id, _, url in posts.rows() if url.endswith(f"/{number}")),
            None,
        )

    def note_thread(self, thread: str, category: int | None, *, is_new: bool) -> None:
        if category is not None:
            self._store.webhooks.keep_thread(self._prefix() + thread, category)
        if is_new:
            # It may be private again before any list has shown it to a sync.
            whole = [
                one.name for one in self._sources if _is_whole_forum(one.name) and not one.options["tags"]
            ]
            for source in whole:
                self._have_synced(source, [thread])

    def category(self, number: int) -> tuple[Category | None, float]:
        """What the forum last said of a category, and how many seconds ago."""
        kept = self._store.webhooks.category(self.site, number)
        return (Category(*kept[0]), time.time() - kept[1]) if kept else (None, math.inf)

    def keep_category(self, number: int, category: Category) -> None:
        self._store.webhooks.keep_category(self.site, number, category, time.time())

    def numbered_category(self, number: int) -> str | None:
        """The name of a category that stored threads know by its number alone."""
        return next((name for name in self._categories().values() if name in _numbered(number)), None)

    def withdraw_category(self, number: int, name: str) -> int:
        """Take out a restricted category's threads, and say how many posts that was.

        Names repeat and change, so one counts only for a thread whose category has no known number.
        """
        prefix, (kept, _) = self._prefix(), self.category(number)
        names = {name, *_numbered(number), *([kept.name] if kept else [])}
        synced = {
            one.name: KnownThreads(self._store.sources.cursor(one.name) or {}).groups()
            for one in self._sources
        }
        numbers = {prefix + id: str(group) for groups in synced.values() for id, group in groups.items()}
        numbers |= self._store.webhooks.thread_categories()
        threads = [
            id.removeprefix(prefix)
            for id, category in self._categories().items()
            if (numbers[id] == str(number) if id in numbers else category in names)
        ]
        if self.keeps_private:
            self.mark_private(threads, whole_threads=True)
            return 0
        # If the category is open again by then, the next sync brings them back.
        for source, groups in synced.items():
            self._have_synced(source, [id for id in threads if id in groups])
        return self._store.delete(self._store.threads([prefix + id for id in threads], ["id"])["id"])

    def mark_private(self, ids: Sequence[str], *, whole_threads: bool) -> None:
        find = self._store.threads if whole_threads else self._store.get
        if (posts := find([self._prefix() + id for id in ids], ["id", "parent_id", "created"])).height:
            self._store.add(posts.with_columns(private=pl.lit(True)))

    def _have_synced(self, source: str, threads: Sequence[str]) -> None:
        """Have the next sync of this source fetch these threads first."""
        if threads and "states" in (cursor := self._store.sources.cursor(source) or {}):
            known = KnownThreads(cursor)
            known.doubted.update(threads)
            self._store.sources.save_cursor(source, cursor | known.saved())

    def _categories(self) -> dict[str, str | None]:
        """The category of each of the forum's stored questions, by the community's id."""
        if not (site := self._stored_site()):
            return {}
        questions = self._store.questions(["id", "category", "site"])
        return dict(questions.filter(site=site.number).select("id", "category").rows())

    def _prefix(self) -> str:
        return site.prefix if (site := self._stored_site()) else f"{self.site}:"

    def _stored_site(self) -> Site | None:
        first = self._store.sites.all()[0]
        if self.site is None:
            return first
        return self._store.sites.find(self.site) or (first if first.name == UNNAMED else None)


def _chosen(urls: Sequence[str], instance: str | None) -> Address | None:
    forums = [
        found for url in urls if url and site_name(url) != "github.com" and (found := read_address(url))
    ]
    address = next((forum for forum in forums if not instance or same_site(forum.root, instance)), None)
    if forums and not address:
        raise ThreadwiseError(
            f"This event is from {instance}, but the community is of {forums[0].root}. "
            f"If they are one forum, set {URL_VARIABLE} to the first."
        )
    return address


def _is_whole_forum(url: str) -> bool:
    return (address := read_address(url)) is not None and address[1:] == ("/latest", None)


def _numbered(number: int) -> tuple[str, str]:
    return Category.unnamed(number).name, str(number)
