"""A forum as a source: its lists are walked, and each thread whose row has changed is read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.sources.crawl.links import Listed, listed, other_pages
from threadwise.sources.crawl.site import Site, may_pass
from threadwise.sources.crawl.threads import CrawledThread, own_address, read_thread, thread_id
from threadwise.sources.http import Client, FetchError
from threadwise.sources.pages.addresses import Address, Kind, locate
from threadwise.sources.pages.outline import trail_of
from threadwise.sources.pages.page_features import PageFeatures
from threadwise.sources.pages.thread import PagePost, posts_on
from threadwise.sources.protocol import TRACES, Batch, Cursor, Source

# How many links of unknown shape in a row are followed in search of threads.
MAX_GUESSES = 3
# A batch holds at least this share of the threads known so far. The cursor, which names them all and is
# saved with each batch, then costs time in proportion to the forum and not to its square.
_BATCH_SHARE = 0.01
_GONE = (404, 410)


def crawl_source(url: str, client: Client, *, max_threads: int | None = None) -> Source:
    """The forum, board or thread at this address. One run reads at most `max_threads` threads."""
    return _Forum(Site(url, client), max_threads)


def fetch_thread_pages(url: str, client: Client) -> pl.DataFrame:
    """The posts of the one thread that this address is a page of."""
    site = Site(url, client)
    page = site.fetch(locate(site.url).url)
    if not (posts := posts_on(page, in_forum=True)):
        raise NotFoundError(f"{site.url} shows no posts. Give the address of a thread that needs no log-in.")
    return to_table(read_thread(site, page, posts).rows())


@dataclass(frozen=True)
class _Forum:
    pages: Site
    max_threads: int | None

    @property
    def site(self) -> str:
        return self.pages.name

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        return _Crawl(self.pages, cursor or {}, self.max_threads).batches()


@dataclass
class _Gathered:
    """What the next batch will hold."""

    posts: list[Post] = field(default_factory=list)
    whole_threads: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    threads: int = 0


class _Crawl:
    """One run. Its cursor holds:

    marks    for each thread read, how its row looked in each list
    walked   the list pages that have been gone through at least once
    lists    the list pages still to go through, each with how many guesses led to it
    traces   the address of each thread that failed in a way that may pass, to retry
    boards   the lists that belong to the crawl
    """

    def __init__(self, site: Site, cursor: Cursor, max_threads: int | None) -> None:
        self._site = site
        self._start = locate(site.url)
        self._allowance = float("inf") if max_threads is None else max_threads
        self._old_marks: dict[str, str] = cursor.get("marks", {})
        self._marks = dict(self._old_marks)
        self._walked: set[str] = set(cursor.get("walked", ()))
        self._lists: dict[str, int] = dict(cursor.get("lists", {}))
        self._interrupted = set(self._lists)
        self._retry: dict[str, str] = dict(cursor.get(TRACES, {}))
        self._failed_lists: dict[str, int] = {}
        self._queued = {_page_name(locate(url)) for url in self._lists}
        self._rows_seen: dict[str, set[str]] = {}
        self._read: set[str] = set()
        self._boards = {self._start.key, *cursor.get("boards", ())}
        self._gathered = _Gathered()

    def batches(self) -> Iterator[Batch]:
        try:
            for _ in self._steps():
                if self._gathered.threads > _BATCH_SHARE * len(self._marks):
                    yield self._batch()
        except (ThreadwiseError, KeyboardInterrupt):
            if self._gathered.threads:
                yield self._batch()
            raise
        yield self._batch()

    def _batch(self) -> Batch:
        gathered, self._gathered = self._gathered, _Gathered()
        cursor = {
            "marks": dict(self._marks),
            "walked": sorted(self._walked),
            "lists": self._lists | self._failed_lists,
            TRACES: dict(self._retry),
            "boards": sorted(self._boards),
        }
        return Batch(
            to_table(gathered.posts), gathered.skipped, gathered.whole_threads, gathered.problems, cursor
        )

    def _steps(self) -> Iterator[None]:
        """Crawl, pausing wherever the cursor is fit to be saved."""
        page = self._site.fetch(self._start.url)
        self._start = own_address(page)
        if posts := self._posts_on(page, self._start):
            self._keep(read_thread(self._site, page, posts))
            return
        if self._start.kind is Kind.THREAD or not listed(self._site, page, self._start):
            raise NotFoundError(
                f"{self._site.url} shows no posts and lists no threads. Give the address of a forum's front "
                "page, a board or a thread. If it needs a log-in or scripts, import saved pages."
            )
        self._boards.add(self._start.key)
        self._queued.add(_page_name(self._start))
        for url in list(self._retry.values()):
            if self._allowance > 0:
                self._visit(locate(url), MAX_GUESSES)
                yield
        yield from self._walk(self._start.url, page, 0)
        while self._lists and self._allowance > 0:
            url, guesses = next(iter(self._lists.items()))
            try:
                page = self._site.fetch(url)
            except FetchError as error:
                self._gathered.problems.append(str(error))
                self._finish(url)
                if may_pass(error):
                    self._failed_lists[url] = guesses
            else:
                yield from self._walk(url, page, guesses)
        if not (self._marks or self._retry or self._lists or self._gathered.problems):
            self._gathered.problems.append(f"No thread was found from {self._site.url}.")

    def _walk(self, url: str, page: PageFeatures, guesses: int) -> Iterator[None]:
        """Go through one list page."""
        own = locate(page.tree.url)
        if not self._is_in_scope(own, page):
            self._finish(url)
            return
        self._boards.add(own.key)
        self._lists.setdefault(url, guesses)
        above = {locate(crumb).key for _, crumb in trail_of(page.tree)}
        has_news = url in self._interrupted
        for row in listed(self._site, page, own):
            address = row.address
            if address.key in above or not self._is_within_forum(address):
                continue
            if address.kind is Kind.BOARD:
                board = locate(address.first_page)
                if board.key in self._boards or not self._was_passed_over(board):
                    self._queue(board, guesses)
            elif address.kind is Kind.THREAD or guesses < MAX_GUESSES:
                is_new = row.mark not in self._old_marks.get(thread_id(address.key), "").split()
                if is_new and address.key not in self._read and self._allowance <= 0:
                    return
                has_news |= is_new
                self._follow(row, is_new, guesses)
                yield
        # Lists put the latest activity first, so past a page with no news lies only what was never reached.
        for other in other_pages(self._site, page, own):
            if has_news or _page_name(other) not in self._walked:
                self._boards.add(other.key)
                self._queue(other, guesses)
        self._finish(url)

    def _follow(self, row: Listed, is_new: bool, guesses: int) -> None:
        key = row.address.key
        marks = self._rows_seen.setdefault(key, set())
        marks.add(row.mark)
        if is_new and key not in self._read and _page_name(row.address) not in self._queued:
            self._visit(row.address, guesses + 1)
        if key in self._read:
            self._marks[thread_id(key)] = " ".join(sorted(marks))

    def _visit(self, address: Address, guesses: int) -> None:
        """Read what should be a thread, or queue it if it turns out to be a list."""
        key = address.key
        try:
            page = self._site.fetch(address.first_page)
        except FetchError as error:
            self._settle(address, retry=may_pass(error))
            self._gathered.problems.append(str(error))
            self._gathered.skipped["thread could not be fetched"] += 1
            if error.status in _GONE and thread_id(key) in self._old_marks:
                self._gathered.whole_threads.append(thread_id(key))
            return
        own = own_address(page)
        if posts := self._posts_on(page, own):
            if own.key == key or own.key not in self._read:
                thread = read_thread(self._site, page, posts)
                self._keep(thread)
                self._read.add(own.key)
                self._settle(address, retry=thread.worth_retrying)
            self._read.add(key)
        elif address.kind is Kind.THREAD:
            self._settle(address, retry=False)
            self._gathered.problems.append(f"{address.first_page} shows no posts.")
            self._gathered.skipped["thread shows no posts"] += 1
        else:
            self._queue(locate(address.first_page), guesses)

    def _settle(self, address: Address, *, retry: bool) -> None:
        self._read.add(address.key)
        self._retry.pop(thread_id(address.key), None)
        if retry:
            self._retry[thread_id(address.key)] = address.first_page

    def _keep(self, thread: CrawledThread) -> None:
        gathered = self._gathered
        gathered.posts += thread.rows()
        gathered.problems += thread.problems
        gathered.threads += 1
        if thread.whole:
            gathered.whole_threads.append(thread_id(thread.address.key))
        self._allowance -= 1

    def _posts_on(self, page: PageFeatures, own: Address) -> list[PagePost]:
        if own.kind is Kind.BOARD and any(
            row.address.kind is Kind.THREAD for row in listed(self._site, page, own)
        ):
            return []
        return posts_on(page, in_forum=own is not self._start)

    def _queue(self, address: Address, guesses: int) -> None:
        if _page_name(address) not in self._queued:
            self._queued.add(_page_name(address))
            self._lists[address.url] = guesses

    def _finish(self, url: str) -> None:
        self._lists.pop(url, None)
        self._walked.add(_page_name(locate(url)))

    def _is_within_forum(self, address: Address) -> bool:
        """A forum often shares its site with a shop or a blog, so guesses stay in the forum's folder."""
        folder = self._start.first_page.partition("?")[0].rpartition("/")[0]
        return address.kind is not Kind.UNKNOWN or address.url.startswith(folder)

    def _was_passed_over(self, board: Address) -> bool:
        return self._start.kind is Kind.BOARD and _page_name(board) in self._walked

    def _is_in_scope(self, own: Address, page: PageFeatures) -> bool:
        """A crawl that starts at a board keeps to it and the boards under it."""
        if self._start.kind is not Kind.BOARD or own.key in self._boards:
            return True
        return any(locate(crumb).key == self._start.key for _, crumb in trail_of(page.tree))


def _page_name(address: Address) -> str:
    return f"{address.key} {address.page}"
