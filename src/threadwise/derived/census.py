"""One scan of all the posts, kept: a few facts of each, a row for each user, and the totals of those."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from threadwise.derived.bots import bots_among
from threadwise.derived.keyed_rows import KeyedRows
from threadwise.derived.kind import LEAST_ROWS_SAVED, Derived, Kind
from threadwise.insights.census import (
    HISTOGRAM_TOP,
    Counts,
    counts_of_threads,
    counts_of_users,
    tags_of,
    users_of,
)
from threadwise.posts import IS_QUESTION, TimeLike
from threadwise.state import State
from threadwise.store.database import Changes, Store
from threadwise.threads.titles import SOLVED_IN_TITLE

_READ = [
    *("id", "parent_id", "author", "created", "score", "accepted"),
    *("is_answer", "tags", "category", "title", "site"),
]


@dataclass(frozen=True)
class Census:
    # By `thread`: the `facts_of` its posts. Totals need a changed thread as it was, which the store lacks.
    posts: KeyedRows
    # By `user`: the columns of `users_of`, and `is_bot`.
    users: KeyedRows
    tags: pl.DataFrame
    counts: Counts


def take_census(store: Store, since: TimeLike | None = None, until: TimeLike | None = None) -> Census:
    posts = facts_of(store, store.batches(_READ, since=since, until=until, size=100_000))
    users, tags = _with_bots(store, users_of(posts)), tags_of(posts)
    counts = counts_of_threads(posts) + counts_of_users(users)
    return Census(KeyedRows.of("thread", posts), KeyedRows.of("user", users), tags, counts)


def facts_of_threads(store: Store, threads: Iterable[str]) -> pl.DataFrame:
    return facts_of(store, [store.threads(threads, _READ)])


def facts_of(store: Store, batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A row a post. Only a reply is `accepted`, and only a question has `tags` or `says_solved`."""
    columns = [
        pl.coalesce("parent_id", "id").alias("thread"),
        IS_QUESTION.alias("is_question"),
        pl.col("author", "created"),
        pl.col("score").clip(-1, HISTOGRAM_TOP).cast(pl.Int8),
        (pl.col("accepted").fill_null(False) & ~IS_QUESTION).alias("accepted"),
        pl.col("is_answer").is_not_null().alias("is_labelled"),
        pl.when(IS_QUESTION).then(pl.col("tags", "category")),
        SOLVED_IN_TITLE.alias("says_solved"),
        pl.col("site").cast(pl.Int32),
    ]
    posts = pl.concat([batch.select(columns) for batch in batches] or [store.get([], _READ).select(columns)])
    thread = posts["thread"]
    unasked = thread.filter(~thread.is_in(thread.filter(posts["is_question"]).implode())).unique()
    if len(unasked):
        unasked = unasked.filter(~unasked.is_in(store.get(unasked, ["id"])["id"].implode()))
    return posts.with_columns(is_orphan=thread.is_in(unasked.implode()))


class _Census(Kind[Census]):
    name = "census"

    def build(self, derived: Derived) -> Census:
        return take_census(derived.store)

    def take_in(self, derived: Derived, value: Census, changes: Changes) -> Census | None:
        if len(changes.threads) > value.counts["questions"] / 2:
            return None
        # A post that arrives or goes may be one that some reply names as its parent.
        threads = pl.Series([*changes.threads, *changes.posts["id"], *changes.deleted], dtype=pl.String)
        old, new = value.posts.rows(threads), facts_of_threads(derived.store, threads)
        authors = pl.concat([old["author"], new["author"]]).drop_nulls().unique()
        before = value.users.rows(authors)
        after = _with_bots(derived.store, _users_after(derived.store, before, old, new))
        counts = value.counts + counts_of_threads(new) + counts_of_users(after)
        uses = pl.concat([value.tags, tags_of(new), tags_of(old).with_columns(-pl.col("uses"))])
        return Census(
            value.posts.replaced(threads, new),
            value.users.replaced(authors, after),
            uses.group_by("tag").sum().filter(pl.col("uses") > 0),
            counts - counts_of_threads(old) - counts_of_users(before),
        )

    def is_worth_saving(self, value: Census) -> bool:
        return value.posts.height >= LEAST_ROWS_SAVED

    def to_state(self, value: Census) -> State:
        tables = {"posts": value.posts.to_state(), "users": value.users.to_state()}
        return tables | {"tags": value.tags, "counts": dict(value.counts)}

    def from_state(self, derived: Derived, state: State) -> Census:
        posts, users = (KeyedRows.from_state(state[name]) for name in ("posts", "users"))
        return Census(posts, users, state["tags"], Counter(state["counts"]))


CENSUS = _Census()


def _users_after(store: Store, users: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Whoever lost a post may have lost their first or last, and is read again."""
    lost = old.drop_nulls("author").join(new, on=["author", "created"], how="anti")["author"].unique()
    gone = users_of(old).select("user", -pl.col("questions", "replies"))
    summed = (
        pl.concat([users.drop("is_bot"), users_of(new), gone], how="diagonal")
        .filter(~pl.col("user").is_in(lost.implode()))
        .group_by("user")
        .agg(pl.sum("questions", "replies"), pl.min("first_seen"), pl.max("last_seen"))
    )
    theirs = store.posts_by(lost, ["parent_id", "author", "created"]).with_columns(is_question=IS_QUESTION)
    return pl.concat([summed, users_of(theirs)])


def _with_bots(store: Store, users: pl.DataFrame) -> pl.DataFrame:
    return users.with_columns(is_bot=pl.col("user").is_in(list(bots_among(store, users["user"]))))
