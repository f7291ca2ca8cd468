"""A community's size and shape, and how fresh its models are."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.derived.census import CENSUS, take_census
from threadwise.derived.registry import Registry
from threadwise.insights.census import BY_REPLIES, histograms, in_bin
from threadwise.posts import TimeLike
from threadwise.store.database import Store
from threadwise.store.rows import from_milliseconds

_COUNTED = ("questions", "replies", "users", "askers", "repliers", "accepted", "orphans", "labelled")


@dataclass(frozen=True)
class ModelStatus:
    name: str
    fitted: datetime | None
    # Posts added, edited or deleted since.
    changes: int


@dataclass(frozen=True)
class Summary:
    questions: int
    replies: int
    users: int
    askers: int
    repliers: int
    tags: int
    # Questions with no reply, and those with an accepted one.
    unanswered: int
    accepted: int
    # Replies whose question has not arrived. `replies` includes them.
    orphans: int
    labelled: int
    oldest: datetime | None
    newest: datetime | None
    has_time_of_day: bool
    models: list[ModelStatus]
    # measure, value and count: the paper's Figure 3.
    histograms: pl.DataFrame


class Summaries:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def models(self) -> list[ModelStatus]:
        """The models that have been fitted and can be used."""
        return [
            ModelStatus(name, from_milliseconds(entry.saved), self._store.count_changes(entry.last_change))
            for name, entry in sorted(self._derived.models().items())
            if entry
        ]

    def status(self, *, since: TimeLike | None = None, until: TimeLike | None = None) -> Summary:
        """The community's size and dates, and how fresh its models are."""
        is_whole = since is None and until is None
        census = self._derived.get(CENSUS) if is_whole else take_census(self._store, since, until)
        counts = census.counts
        return Summary(
            **{name: counts[name] for name in _COUNTED},
            tags=census.tags.height,
            unanswered=in_bin(counts, BY_REPLIES, 0),
            oldest=self._store.oldest(since, until),
            newest=self._store.newest(since, until),
            has_time_of_day=counts["timed"] > 0,
            models=self.models(),
            histograms=histograms(counts),
        )
