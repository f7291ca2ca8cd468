"""A row for every thread: the questions, those that may need a mark, and the fuller outlines of lists."""

import polars as pl

from threadwise.derived.census import CENSUS, facts_of_threads
from threadwise.derived.kind import LEAST_ROWS_SAVED, Derived, Kind
from threadwise.insights.categories import ONLY_TAG
from threadwise.posts import IS_QUESTION
from threadwise.state import State
from threadwise.store.database import Changes, Store


class _PerThread(Kind[pl.DataFrame]):
    """In the order of a time, and then of `id`."""

    time = "created"

    def rows(self, store: Store, threads: list[str]) -> pl.DataFrame:
        raise NotImplementedError

    def take_in(self, derived: Derived, value: pl.DataFrame, changes: Changes) -> pl.DataFrame:
        is_stale = value["id"].is_in(changes.threads)
        stale, new = (
            value[is_stale.arg_true()],
            self.rows(derived.store, changes.threads).sort(self.time, "id"),
        )
        if new.equals(stale):
            return value
        # Changes are mostly to recent threads, so only the end is sorted again.
        first = value[self.time].search_sorted(pl.concat([stale, new])[self.time].sort()[:1], "left")[0]
        end = pl.concat([value[first:].filter(~is_stale[first:]), new]).sort(self.time, "id")
        return pl.concat([value[:first], end], rechunk=value.n_chunks() > 8)

    def is_worth_saving(self, value: pl.DataFrame) -> bool:
        return value.height >= LEAST_ROWS_SAVED

    def to_state(self, value: pl.DataFrame) -> State:
        return {"rows": value.rechunk()}

    def from_state(self, derived: Derived, state: State) -> pl.DataFrame:
        rows: pl.DataFrame = state["rows"]
        return rows


class _FromCensus(_PerThread):
    def of(self, store: Store, posts: pl.DataFrame) -> pl.DataFrame:
        """The rows of threads, given the census's facts of their posts."""
        raise NotImplementedError

    def build(self, derived: Derived) -> pl.DataFrame:
        return self.of(derived.store, derived.get(CENSUS).posts.all()).sort(self.time, "id")

    def rows(self, store: Store, threads: list[str]) -> pl.DataFrame:
        return self.of(store, facts_of_threads(store, threads))


class _Questions(_FromCensus):
    """`id`, `created`, `category`, `tag_count`, and the `only_tag` of a question that has just one."""

    name = "questions"

    def of(self, store: Store, posts: pl.DataFrame) -> pl.DataFrame:
        columns = pl.col("thread").alias("id"), "created", "category"
        return (
            posts.lazy()
            .filter("is_question")
            .select(*columns, tag_count=pl.col("tags").list.len(), only_tag=ONLY_TAG)
            .collect()
        )


class _Unaccepted(_FromCensus):
    """The threads that have replies, none accepted, and could be solved: `id`, and the `last` post's time."""

    name, time = "unaccepted", "last"

    def of(self, store: Store, posts: pl.DataFrame) -> pl.DataFrame:
        # Where every reply is an answer, none is read, so only a title or a correction says "solved".
        could_be = (
            ~pl.col("site").is_in(store.sites.answers_only())
            | pl.col("says_solved")
            | pl.col("thread").is_in(store.decisions.corrections()["thread"].implode())
        )
        threads = posts.lazy().filter(pl.col("is_question"), could_be).select("thread")
        return (
            posts.lazy()
            .join(threads, on="thread", how="semi")
            .group_by(id="thread")
            .agg(pl.len(), pl.any("accepted"), last=pl.max("created"))
            .filter(pl.col("len") > 1, ~pl.col("accepted"))
            .select("id", "last")
            .collect()
        )

    def is_worth_saving(self, value: pl.DataFrame) -> bool:
        # However few they are, finding them reads every post.
        return True


class _Outlines(_PerThread):
    """`id`, `created`, `title`, `tags`, `category`, `url`, `replies`, `accepted`, and what is `searched`."""

    name = "outlines"

    def build(self, derived: Derived) -> pl.DataFrame:
        return self.rows(derived.store, None).sort("created", "id")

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


QUESTIONS, UNACCEPTED, OUTLINES = _Questions(), _Unaccepted(), _Outlines()
