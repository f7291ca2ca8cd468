"""The crawler: a forum's pages, live or saved, as a source of posts."""

from threadwise.sources.crawl.saved import saved_pages_source
from threadwise.sources.crawl.source import crawl_source, fetch_thread_pages

__all__ = ["crawl_source", "fetch_thread_pages", "saved_pages_source"]
