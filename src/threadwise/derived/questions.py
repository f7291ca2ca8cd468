"""A row for every thread, held in memory: the questions, and the fuller outlines that lists show."""

import polars as pl

from threadwise.derived.kind import Derived, Kind
from threadwise.posts import IS_QUESTION
from threadwise.store.database import Changes, Store


class _PerThread(Kind[pl.DataFrame]):
    """Oldest first, by `created` and `id`."""

    def rows(self, store: Store, threads: list[str] | None) -> pl.DataFrame:
        raise NotImplementedError

    def build(self, derived: Derived) -> pl.DataFrame:
        return self.rows(derived.store, None).sort("created", "id")

    def take_in(self, derived: Derived, value: pl.DataFrame, changes: Changes) -> pl.DataFrame:
        kept = value.filter(~pl.col("id").is_in(changes.threads))
        return pl.concat([kept, self.rows(derived.store, changes.threads)]).sort("created", "id")


class _Questions(_PerThread):
    """`id`, `created`, `tags` and `category`."""

    name = "questions"

    def rows(self, store: Store, threads: list[str] | None) -> pl.DataFrame:
        columns = ["id", "parent_id", "created", "tags", "category"]
        posts = store.questions(columns) if threads is None else store.get(threads, columns)
        return posts.filter(IS_QUESTION).drop("parent_id")


class _Outlines(_PerThread):
    """As the questions, with `title`, `url`, `replies`, `accepted`, and what is `searched`."""

    name = "outlines"

    def rows(self, store: Store, threads: list[str] | None) -> pl.DataFrame:
        columns = ["id", "parent_id", "created", "accepted", "title", "tags", "category", "url"]
        posts = store.posts(columns) if threads is None else store.threads(threads, columns)
        replies = posts.group_by(id="parent_id").agg(replies=pl.len(), accepted=pl.col("accepted").any())
        searched = pl.concat_str(
            "title", pl.col("tags").list.join(" "), "category", separator=" ", ignore_nulls=True
        )
        return (
            posts.filter(IS_QUESTION)
            .drop("parent_id", "accepted")
            .join(replies, on="id", how="left")
            .with_columns(pl.col("replies").fill_null(0), searched=searched.str.to_lowercase())
        )


QUESTIONS, OUTLINES = _Questions(), _Outlines()
