"""From a web address to the source that reads it."""

from collections.abc import Sequence

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.sources.crawl import crawl_source, fetch_thread_pages
from threadwise.sources.discourse.api import discourse_source, discourse_thread
from threadwise.sources.github.api import github_source
from threadwise.sources.http import Client, parse_url
from threadwise.sources.mail.pipermail import pipermail_source
from threadwise.sources.protocol import Source
from threadwise.sources.stack_api import StackQuestion, stack_source
from threadwise.sources.sync import SingleThread
from threadwise.sources.tables.options import AS_WRITTEN, TableOptions


def remote_source(
    url: str,
    *,
    max_threads: int | None = None,
    tags: Sequence[str] = (),
    include_private: bool = False,
    options: TableOptions = AS_WRITTEN,
) -> Source:
    """The service at this address or, failing any, the crawler. `tags` keeps threads with any of them."""
    if max_threads is not None and max_threads < 1:
        raise ThreadwiseError(f"The most threads to fetch must be at least 1, not {max_threads}.")
    url, client = str(parse_url(url)), Client()
    if source := (
        github_source(url, client, max_threads=max_threads, tags=tags)
        or stack_source(url, client, max_threads=max_threads, tags=tags)
        or discourse_source(url, client, max_threads=max_threads, tags=tags, include_private=include_private)
    ):
        return source
    if tags:
        raise ThreadwiseError(
            f"{url} is not Discourse, GitHub or Stack Exchange, so its threads cannot be chosen by tag. "
            "Leave the tags out, or give the address of one board."
        )
    if source := pipermail_source(url, client, max_threads=max_threads):
        return source
    return crawl_source(url, client, max_threads=max_threads, options=options)


def fetch_thread(url: str) -> pl.DataFrame:
    """The posts table of the thread at this address. Only its own pages are fetched."""
    url, client = str(parse_url(url)), Client()
    source = github_source(url, client, max_threads=None, tags=()) or stack_source(
        url, client, max_threads=None, tags=()
    )
    if source and not isinstance(source, SingleThread | StackQuestion):
        raise ThreadwiseError(f"{url} lists many threads. Give the address of one, or import them.")
    if not (batch := next(source.batches(None)) if source else discourse_thread(url, client)):
        return fetch_thread_pages(url, client)
    if batch.posts.is_empty():
        raise ThreadwiseError(f"{url} has no public posts: {', '.join(batch.skipped) or 'it is empty'}.")
    return batch.posts
