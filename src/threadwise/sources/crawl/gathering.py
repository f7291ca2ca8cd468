"""Reading a crawl's threads into its next batch."""

from collections import Counter

from threadwise.posts import Post, to_table
from threadwise.sources.crawl.links import listed
from threadwise.sources.crawl.site import Site, may_pass
from threadwise.sources.crawl.threads import CrawledThread, own_address, read_thread, thread_id
from threadwise.sources.crawl.visited import Visited
from threadwise.sources.http import FetchError
from threadwise.sources.pages.addresses import Address, Kind
from threadwise.sources.pages.page_features import PageFeatures
from threadwise.sources.pages.thread import PagePost, posts_on
from threadwise.sources.protocol import Batch, Cursor


class Gathering:
    def __init__(self, site: Site, visited: Visited, allowance: float) -> None:
        self._site, self._visited = site, visited
        # How many more threads may be read.
        self.allowance = allowance
        self._start_batch()

    def batch(self, cursor: Cursor) -> Batch:
        batch = Batch(to_table(self._posts), self._skipped, self._whole_threads, self.problems, cursor)
        self._start_batch()
        return batch

    def visit(self, address: Address) -> bool:
        """Read what should be a thread. False if it turns out to be a list."""
        try:
            page = self._site.fetch(address.first_page)
        except FetchError as error:
            self.miss(address, error)
            return True
        own = own_address(page)
        if posts := self.posts_on(page, own):
            if own.key == address.key or not self._visited.was_read(own):
                self.keep(read_thread(self._site, page, posts))
            # A stored thread that leads to another was merged into it, or is now known by another title.
            if (
                own.key != address.key
                and self._visited.urls.get(thread_id(address.key)) == address.first_page
            ):
                self.remove(address)
            self._visited.read.add(thread_id(address.key))
        elif address.kind is Kind.THREAD or self._visited.is_known(address):
            self.miss(address, None)
        else:
            return False
        return True

    def posts_on(self, page: PageFeatures, own: Address, *, in_forum: bool = True) -> list[PagePost]:
        if own.kind is Kind.BOARD and any(
            row.address.kind is Kind.THREAD for row in listed(self._site, page, own)
        ):
            return []
        return posts_on(page, in_forum=in_forum)

    def keep(self, thread: CrawledThread) -> None:
        rows = thread.rows(self._site.options)
        self._posts += rows
        self.problems += thread.problems
        self.threads += 1
        self.allowance -= 1
        if thread.whole:
            self._whole_threads.append(thread_id(thread.address.key))
        active = max((row.created.timestamp() for row in rows), default=0)
        self._visited.note_visit(thread.address, retry=thread.worth_retrying, active=active)

    def miss(self, address: Address, error: FetchError | None) -> None:
        """Take note of a thread that was refused with `error`, or that showed no posts."""
        if self._visited.has_gone(self._site, address, error):
            self.remove(address)
            return
        if error and error.status in (404, 410) and not self._visited.is_known(address):
            self._visited.drop(address)
        else:
            self._visited.note_visit(address, retry=error is not None and may_pass(error))
        self.problems.append(str(error or f"{address.first_page} shows no posts."))
        self._skipped["thread could not be fetched" if error else "thread shows no posts"] += 1

    def remove(self, address: Address) -> None:
        self._whole_threads.append(thread_id(address.key))
        self._visited.drop(address)

    def _start_batch(self) -> None:
        self._posts: list[Post] = []
        self._whole_threads: list[str] = []
        self._skipped = Counter[str]()
        self.problems: list[str] = []
        self.threads = 0
