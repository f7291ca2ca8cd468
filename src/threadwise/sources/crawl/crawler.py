"""One run of a crawl: the lists are walked, and each thread whose row has changed is read."""

import math
from collections.abc import Iterator

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.sources.crawl.gathering import Gathering
from threadwise.sources.crawl.links import listed, other_pages
from threadwise.sources.crawl.lists import Lists
from threadwise.sources.crawl.site import Site, may_pass
from threadwise.sources.crawl.threads import own_address, read_thread
from threadwise.sources.crawl.visited import Visited
from threadwise.sources.http import FetchError
from threadwise.sources.pages.addresses import Kind, locate
from threadwise.sources.pages.outline import trail_of
from threadwise.sources.pages.page_features import PageFeatures
from threadwise.sources.protocol import Batch, Cursor
from threadwise.sources.sync import Rotation

# How many links of unknown shape in a row are followed in search of threads.
MAX_GUESSES = 3
# A batch holds at least this share of the threads known so far. The cursor, which names them all and is
# saved with each batch, then costs time in proportion to the forum and not to its square.
_BATCH_SHARE = 0.01


class Crawl:
    def __init__(self, site: Site, cursor: Cursor, max_threads: int | None) -> None:
        if cursor and "marks" not in cursor:
            raise ThreadwiseError(
                f"{site.url} no longer answers as the service that was imported from it, and a crawl would "
                "give its posts other ids. Check whether a firewall is refusing Threadwise."
            )
        self._site, self._cursor = site, cursor
        self._visited, self._rotation = Visited(cursor), Rotation(cursor)
        self._gathering = Gathering(site, self._visited, max_threads or math.inf)
        self._lists = Lists(locate(site.url), cursor)

    def batches(self) -> Iterator[Batch]:
        try:
            for _ in self._steps():
                if self._gathering.threads > _BATCH_SHARE * len(self._visited.marks):
                    yield self._batch()
        except (ThreadwiseError, KeyboardInterrupt):
            if self._gathering.threads:
                yield self._batch()
            raise
        yield self._batch()

    def _batch(self) -> Batch:
        return self._gathering.batch(self._visited.saved() | self._lists.saved() | self._rotation.saved())

    def _steps(self) -> Iterator[None]:
        """Crawl, pausing wherever the cursor is fit to be saved."""
        gathering, visited, given = self._gathering, self._visited, locate(self._site.url)
        try:
            page = self._site.fetch(given.url)
        except FetchError as error:
            if not (visited.is_known(given) and error.status in (404, 410)):
                raise
            gathering.miss(given, error)
            return
        start = own_address(page)
        if posts := gathering.posts_on(page, start, in_forum=False):
            gathering.keep(read_thread(self._site, page, posts))
            return
        if start.kind is Kind.THREAD or not listed(self._site, page, start):
            raise NotFoundError(
                f"{self._site.url} shows no posts and lists no threads. Give the address of a forum's front "
                "page, a board or a thread. If it needs a log-in or scripts, import saved pages."
            )
        if self._cursor and not (self._cursor.get("walked") or self._cursor.get("lists")):
            # An earlier run took this list for a thread.
            gathering.remove(start)
        self._lists = Lists(start, self._cursor)
        yield from self._walk_all(start.url, page)
        for id in sorted(visited.retry - visited.read):
            if gathering.allowance > 0:
                gathering.visit(locate(visited.urls[id]))
                yield
        if gathering.allowance > 0:
            for id in self._rotation.due(visited.activity(), visited.read, gathering.allowance):
                gathering.visit(locate(visited.urls[id]))
                yield
        if not (visited.marks or visited.read or self._lists.waiting or gathering.problems):
            gathering.problems.append(f"No thread was found from {self._site.url}.")

    def _walk_all(self, url: str, page: PageFeatures) -> Iterator[None]:
        lists = self._lists
        yield from self._walk(url, page, 0)
        while lists.waiting and self._gathering.allowance > 0:
            url, guesses = next(iter(lists.waiting.items()))
            try:
                page = self._site.fetch(url)
            except FetchError as error:
                self._gathering.problems.append(str(error))
                lists.finish(url)
                # A firewall refuses at random, and all that lies past this page would be lost.
                if may_pass(error) or error.status == 403:
                    lists.failed[url] = guesses
            else:
                yield from self._walk(url, page, guesses)

    def _walk(self, url: str, page: PageFeatures, guesses: int) -> Iterator[None]:
        """Go through one list page."""
        lists, visited, own = self._lists, self._visited, locate(page.tree.url)
        if not lists.is_in_scope(own, page):
            lists.finish(url)
            return
        lists.boards.add(own.key)
        lists.waiting.setdefault(url, guesses)
        above = {locate(crumb).key for _, crumb in trail_of(page.tree)}
        has_news = url in lists.interrupted
        for address, mark in listed(self._site, page, own):
            if address.key in above or not lists.is_within_forum(address):
                continue
            if address.kind is Kind.BOARD:
                lists.queue_board(locate(address.first_page), guesses)
            elif address.kind is Kind.THREAD or guesses < MAX_GUESSES:
                is_news = visited.is_news(address, mark)
                has_news |= is_news
                if is_news and not visited.was_read(address):
                    if self._gathering.allowance <= 0:
                        return
                    if not lists.is_queued(address) and not self._gathering.visit(address):
                        lists.queue(locate(address.first_page), guesses + 1)
                visited.note_row(address, mark)
                yield
        # Lists put the latest activity first, so past a page with no news lies only what was never reached.
        for other in other_pages(self._site, page, own):
            if has_news or not lists.was_walked(other):
                lists.boards.add(other.key)
                lists.queue(other, guesses)
        lists.finish(url)
