"""Listing and finding threads."""

from dataclasses import dataclass
from typing import Unpack

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses, parse_status
from threadwise.services.thread_filters import Filters, ThreadFilters

_MOST_SEARCH_WORDS = 20


@dataclass(frozen=True)
class ThreadLists:
    labels: Labels
    statuses: Statuses
    filters: ThreadFilters

    def threads(
        self, *, status: str | None = None, n: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """The threads that pass every filter, newest first.

        The filters are `ids`, `topic`, `category`, a `user` who posted in them, who they were `asked_by` or
        `answered_by`, and `since` and `until`, which date the question or else that user's answer.
        `questions=True` keeps what `health` counts as a question, and `unanswered=True` those with no answer
        before `until`.

        The columns are `id`, `title`, `status`, `topic`, `label`, `confidence`, the post that the status was
        `decided_by`, `created`, `replies`, `category`, `tags`, `url`, and the `post` of the user asked for.
        """
        check_count(n)
        return self.labels.with_labels(self._page(self.filters.chosen(**filters), status, 0, n)[0]).select(
            *("id", "title", "status", "topic", "label", "confidence", "decided_by"),
            *("created", "replies", "category", "tags", "url", "post"),
        )

    def search_threads(
        self,
        search: str = "",
        *,
        offset: int = 0,
        n: int = 25,
        status: str | None = None,
        **filters: Unpack[Filters],
    ) -> tuple[pl.DataFrame, int]:
        """`n` of the threads whose title, tags or category hold every word, newest first, and their number.

        It filters as `threads`, and has its columns, with `accepted` for `label`. A thread's id finds it too.
        """
        found = self.filters.chosen(**filters)
        if words := search.lower().split()[:_MOST_SEARCH_WORDS]:
            holds = [pl.col("searched").str.contains(word, literal=True) for word in words]
            is_named = pl.col("id") == search.strip()
            found = found.filter(pl.all_horizontal(holds) | is_named)
            found = found.sort(is_named, descending=True, maintain_order=True)
        return self._page(found, status, offset, n)

    def _page(
        self, found: pl.DataFrame, status: str | None, offset: int, n: int | None
    ) -> tuple[pl.DataFrame, int]:
        """Only the threads that are shown are judged, unless they are chosen by their status."""
        if status is None:
            page = self.statuses.with_statuses(found.slice(offset, n), "id")
        else:
            wanted = parse_status(status)
            found = self.statuses.with_statuses(found, "id").filter(status=wanted.value)
            page = found.slice(offset, n)
        return self.labels.with_titles(page.drop("searched"), "id"), found.height


def check_count(n: int | None) -> None:
    if n is not None and n < 1:
        raise ThreadwiseError(f"-n is {n}, but must be 1 or more.")
