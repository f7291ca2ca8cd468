"""How a service stands as a sync begins."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from threadwise.sources.protocol import Suspensions
from threadwise.sources.sync.bulk import Bulk
from threadwise.sources.sync.listing import ThreadList


class Survey(NamedTuple):
    lists: Mapping[str, ThreadList]
    # The groups that have become private or public since the last sync.
    changed_groups: Collection[int] = ()
    # Whether old threads may have come into the lists.
    has_opened: bool = False
    # About how many threads the lists hold.
    size: int | None = None
    # A cheaper way through a first import.
    bulk: Bulk | None = None
    # Asked once the posts are in.
    suspensions: Callable[[], Suspensions | None] = lambda: None
    problems: Callable[[], list[str]] = list
