"""Listing and finding threads."""

from dataclasses import dataclass

import polars as pl

from threadwise.derived.questions import OUTLINES
from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.errors import ThreadwiseError
from threadwise.posts import TimeLike, between
from threadwise.services.categories import Categories
from threadwise.services.labels import Labels, topic_index
from threadwise.services.statuses import Statuses, parse_status
from threadwise.store.database import Store

_MOST_SEARCH_WORDS = 20


@dataclass(frozen=True)
class ThreadLists:
    store: Store
    derived: Registry
    labels: Labels
    statuses: Statuses
    categories: Categories

    def threads(
        self,
        *,
        status: str | None = None,
        topic: int | None = None,
        category: str | None = None,
        user: str | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        n: int | None = None,
    ) -> pl.DataFrame:
        """The threads that were asked in these dates and that `user` posted in, newest first.

        The columns are `id`, `title`, `status`, `topic`, `label`, `confidence`, the post that the status was
        `decided_by`, `created`, `replies`, `category`, `tags` and `url`.
        """
        check_count(n)
        found = self.chosen(topic, category, user, since, until)
        return self.labels.with_labels(self._page(found, status, 0, n)[0]).select(
            *("id", "title", "status", "topic", "label", "confidence", "decided_by"),
            *("created", "replies", "category", "tags", "url"),
        )

    def search_threads(
        self, search: str = "", *, offset: int = 0, n: int = 25, status: str | None = None
    ) -> tuple[pl.DataFrame, int]:
        """`n` of the threads whose title, tags or category hold every word, newest first, and their number.

        The columns are `id`, `title`, `created`, `tags`, `category`, `url`, `replies`, `accepted`, `status`,
        `confidence` and `decided_by`. A thread's id finds it too.
        """
        found = self.derived.get(OUTLINES).reverse()
        if words := search.lower().split()[:_MOST_SEARCH_WORDS]:
            holds = [pl.col("searched").str.contains(word, literal=True) for word in words]
            is_named = pl.col("id") == search.strip()
            found = found.filter(pl.all_horizontal(holds) | is_named)
            found = found.sort(is_named, descending=True, maintain_order=True)
        return self._page(found, status, offset, n)

    def chosen(
        self,
        topic: int | None,
        category: str | None,
        user: str | None,
        since: TimeLike | None,
        until: TimeLike | None,
    ) -> pl.DataFrame:
        """The outlines of the threads that pass these filters, newest first, each with its `topic`."""
        found = self.derived.get(OUTLINES).reverse().filter(between("created", since, until)).drop("category")
        found = self.labels.with_topics(
            found.join(self.categories.of_threads(), on="id", maintain_order="left"), "id"
        )
        if topic is not None:
            found = found.filter(topic=topic_index(self.derived.get(TOPICS).model, topic) + 1)
        if category is not None:
            found = found.filter(category=self.categories.find(category))
        if user is not None:
            theirs = self.store.posts_by([self.store.users.find(str(user))], ["id", "parent_id"])
            found = found.filter(pl.col("id").is_in(theirs["parent_id"].fill_null(theirs["id"]).implode()))
        return found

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
