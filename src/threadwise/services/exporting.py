"""Posts and distributions as tables that are safe to share."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import polars as pl

from threadwise import progress
from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.posts import IS_QUESTION, SCHEMA
from threadwise.sources.stack_exchange_rows import links_to_stack_exchange
from threadwise.store.database import Store
from threadwise.topics.distributions import distribution


class Exporting:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def export(
        self, out: str | PathLike[str], *, table: str | None = None, include_private: bool = False
    ) -> int:
        """Write the posts, or the distribution `table`, as .parquet, .csv or .jsonl. Returns the rows.

        Posts that only `include_private` let in are left out, unless it is given here too.
        """
        from threadwise.sources.writing import write_table

        self._store.require_newest()
        with progress.task("Exporting"):
            return write_table(
                self._posts(include_private) if table is None else [self.distribution(table)], Path(out)
            )

    def distribution(self, name: str) -> pl.DataFrame:
        """One of the model's eight distributions, such as `user-topic` or `topic-word`, as a long table."""
        return distribution(self._derived.get(TOPICS).users, name)

    def _posts(self, include_private: bool) -> Iterator[pl.DataFrame]:
        """Stack Exchange's posts are known by their links or, failing those, by its own column."""
        store = self._store
        is_stack_exchange = all(site.is_stack_exchange for site in store.sites.all())
        needs_type = is_stack_exchange and not all(map(links_to_stack_exchange, store.batches(["url"])))
        post_type = pl.when(IS_QUESTION).then(1).otherwise(2)
        for batch in store.batches([*SCHEMA, "private"]):
            posts = batch.filter(include_private | pl.col("private").ne_missing(True)).drop("private")
            yield posts.with_columns(post_type_id=post_type) if needs_type else posts
