"""Applying a webhook's events, so that one which comes twice or late undoes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from threadwise.posts import Post, to_table
from threadwise.sources.webhooks.events import DELETED, Event, Removal, Write, subject_of
from threadwise.store.database import Store
from threadwise.store.merging import Tally
from threadwise.store.placing import Placement
from threadwise.store.rows import COLUMNS

# A label is not the source's to repeat.
_COLUMNS = [name for name in COLUMNS if name != "is_answer"]


def apply_events(store: Store, events: Sequence[Event], address: str | None) -> Tally:
    """One delivery, all or nothing, from the site at `address` if it says."""
    with store.transaction():
        posts = to_table(event.post for event in events if isinstance(event, Write))
        delivery = _Delivery(store, store.place(posts, address))
        for event in events:
            delivery.apply(event)
        store.sources.note_sync()
    return delivery.tally


def skipped(reason: str) -> Tally:
    return Tally(skipped=Counter([reason]))


@dataclass
class _Delivery:
    store: Store
    placement: Placement
    tally: Tally = field(default_factory=Tally)

    def apply(self, event: Event) -> None:
        subject = self._own(event.subject)
        last = self.store.webhooks.seen(subject)
        # A deletion counts however late it comes, since it seldom moves a post's time on.
        is_deletion = isinstance(event, Removal) and event.reason == DELETED
        if last is not None and event.moment < last and not is_deletion:
            self.tally.skipped["overtaken by a later event"] += 1
        elif isinstance(event, Removal):
            self._remove(event)
        elif reason := self._why_gone(event, last):
            self.tally.skipped[reason] += 1
            return
        else:
            self._write(event)
        if last is None or event.moment > last:
            self.store.webhooks.set_seen(subject, event.moment)

    def _own(self, id: str) -> str:
        return self.placement.site.prefix + id

    def _remove(self, event: Removal) -> None:
        store, ids = self.store, [self._own(event.id)]
        stored = store.get(ids, ["created"])["created"]
        if event.created and len(stored) and abs(stored[0] - event.created) > timedelta(days=1):
            self.tally.skipped["another post has its id"] += 1
            return
        deleted = store.delete(store.threads(ids, ["id"])["id"] if event.extent == "thread" else ids)
        self.tally.deleted += deleted
        if not deleted:
            self.tally.skipped[event.reason] += 1
        store.webhooks.set_gone(self._own(event.subject), event.reason)

    def _why_gone(self, event: Write, last: datetime | None) -> str | None:
        post: Post = event.post
        for extent, id in (("thread", post.parent_id or post.id), ("post", post.id)):
            subject = subject_of(extent, id)
            reason = self.store.webhooks.why_gone(self._own(subject))
            # What a sync has brought back is not gone.
            if reason and self.store.get([self._own(id)], ["id"]).is_empty():
                shows_again = reason != DELETED and (last is None or event.moment > last)
                if subject != event.subject or not (event.recovers or shows_again):
                    return reason
        return None

    def _write(self, event: Write) -> None:
        store, post = self.store, event.post
        given: dict[str, Any] = {name: getattr(post, name) for name in _COLUMNS} | {"tags": list(post.tags)}
        rows = [given]
        for stored in store.get([self._own(post.id)], _COLUMNS).to_dicts():
            given |= {
                name: value
                for name, value in stored.items()
                if value is not None and name not in event.columns
            }
        if event.is_sole_answer and post.parent_id:
            accepted = store.threads([self._own(post.parent_id)], _COLUMNS).filter(accepted=True).to_dicts()
            rows += [other | {"accepted": False} for other in accepted if other["id"] != self._own(post.id)]
        table = pl.DataFrame(rows, {name: COLUMNS[name] for name in _COLUMNS})
        done = store.add(table, self.placement, at=event.moment)
        self.tally.added += done.added
        self.tally.updated += done.updated
        self.tally.unchanged += done.unchanged
        self.tally.skipped += done.skipped
        if store.webhooks.why_gone(self._own(event.subject)):
            store.webhooks.set_gone(self._own(event.subject), None)
