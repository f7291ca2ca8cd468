"""A forum on the web as a source."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from threadwise.errors import NotFoundError
from threadwise.posts import to_table
from threadwise.sources.crawl.crawler import Crawl
from threadwise.sources.crawl.site import Site
from threadwise.sources.crawl.threads import read_thread
from threadwise.sources.http import Client
from threadwise.sources.pages.addresses import locate
from threadwise.sources.pages.thread import posts_on
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.tables.options import AS_WRITTEN, TableOptions


def crawl_source(
    url: str, client: Client, *, max_threads: int | None = None, options: TableOptions = AS_WRITTEN
) -> Source:
    """The forum, board or thread at this address. One run reads at most `max_threads` threads."""
    return _Forum(Site(url, client, options), max_threads)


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
    heeds = ("date_order", "timezone")

    @property
    def site(self) -> str:
        return self.pages.name

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        return Crawl(self.pages, cursor or {}, self.max_threads).batches()
