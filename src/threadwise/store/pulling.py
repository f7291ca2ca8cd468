"""Reading sources into the database."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from threadwise.audience import worded
from threadwise.sources.protocol import Batch, Source, TakesOver
from threadwise.sources.screening import no_posts_error
from threadwise.sources.stack_exchange_rows import SITE as STACK_EXCHANGE
from threadwise.store.connections import Connections
from threadwise.store.handovers import take_over
from threadwise.store.merging import DELETED_HERE, FORGOTTEN, Merge, Tally
from threadwise.store.placing import Placement, address_of, place
from threadwise.store.sites import UNNAMED, Sites
from threadwise.store.sources import Sources


@dataclass(frozen=True)
class Pull:
    """One source to read, under the name that its cursor and its deliveries are kept by."""

    name: str
    source: Source
    # The site that a person says it belongs to, and the time zone that they say it keeps.
    site: str | None = None
    timezone: str | None = None
    # Whether to read it again from its start, whatever its cursor says.
    from_start: bool = False
    # False for what cannot be read again under its name, such as a data frame.
    is_lasting: bool = True
    is_dump: bool = False
    # Whether a first fetch stops once it has the last three months.
    only_recent: bool = False


def pull(database: Connections, pulls: Iterable[Pull], tally: Tally) -> None:
    """A batch with a cursor commits all before it. What comes without one is all or nothing."""
    with ExitStack() as transaction:
        for one in pulls:
            _pull(database, one, tally, transaction)


def _pull(database: Connections, one: Pull, tally: Tally, transaction: ExitStack) -> None:
    sources = Sources(database)
    cursor = sources.cursor(one.name)
    if isinstance(one.source, TakesOver) and one.source.site and not one.from_start:
        cursor = take_over(database, one.source, one.source.site, one.site, cursor)
    was_synced = cursor is not None
    cursor = None if one.from_start else cursor
    met, skipped, problems = tally.posts_met(), tally.skipped.copy(), len(tally.problems)
    placement = delivery = merge = None
    may_be_empty = was_synced
    for batch in one.source.batches(cursor):
        may_be_empty |= batch.may_be_empty
        tally.skipped.update(batch.skipped)
        tally.problems += map(worded, batch.problems)
        if STACK_EXCHANGE.fullmatch(one.source.site or ""):
            batch = replace(batch, stack_exchange=True)
        if merge is None:
            # The lock is taken only once a batch is here, so others can write during a slow fetch.
            connection = transaction.enter_context(database.transaction())
            if placement := placement or _place(database, one, batch):
                if one.is_lasting:
                    delivery = delivery or sources.delivery(one.name, from_start=cursor is None)
                live_at = None if batch.cursor is None else datetime.now(UTC)
                merge = Merge(database, connection, placement, tally, live_at=live_at, delivery=delivery)
        if merge:
            merge.add(batch)
        if batch.cursor is not None:
            if merge:
                merge.finish()
            # A reading from the start leaves the earlier cursor, which alone names what is no longer listed.
            if cursor is not None or (not was_synced and tally.posts_met() > met):
                sources.save_cursor(one.name, batch.cursor)
            transaction.close()
            merge = None
        if batch.has_recent and one.only_recent:
            tally.has_more = True
            break
    if merge:
        merge.finish()
    if placement and one.is_dump:
        sources.note_dump(one.name, placement.site.number)
    skipped = tally.skipped - skipped
    if not may_be_empty and tally.posts_met() == met and not skipped[FORGOTTEN] + skipped[DELETED_HERE]:
        raise no_posts_error(one.name, skipped, tally.problems[problems:])


def _place(database: Connections, one: Pull, batch: Batch) -> Placement | None:
    """None while there is nothing to tell the site by."""
    sites, address = Sites(database), one.source.site or address_of(batch.posts)
    name = one.site or address
    if batch.posts.is_empty() and name and not sites.find(name):
        first = sites.all()[0]
        return Placement(first, False) if first.name == UNNAMED and batch.deleted is not None else None
    placement = place(database, batch.posts, address, one.site, stack_exchange=batch.stack_exchange)
    if one.timezone:
        sites.set_timezone(placement.site, one.timezone)
    return placement
