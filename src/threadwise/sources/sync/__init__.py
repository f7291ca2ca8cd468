"""Keeping up with a service that lists its threads by last activity, and serves them one at a time."""

from threadwise.sources.sync.known_threads import KnownThreads
from threadwise.sources.sync.listed_threads import ListedThreads
from threadwise.sources.sync.listing import Listed, Page, ThreadList
from threadwise.sources.sync.rotation import Rotation
from threadwise.sources.sync.survey import Survey
from threadwise.sources.sync.threads import MALFORMED, FetchedThread, SingleThread, digest, readable, to_batch

__all__ = [
    "MALFORMED",
    "FetchedThread",
    "KnownThreads",
    "Listed",
    "ListedThreads",
    "Page",
    "Rotation",
    "SingleThread",
    "Survey",
    "ThreadList",
    "digest",
    "readable",
    "to_batch",
]
