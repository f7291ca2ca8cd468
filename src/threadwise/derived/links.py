"""Every link in the posts, with the stored thread that it leads to."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import polars as pl

from threadwise.derived.kind import Derived, Kind
from threadwise.posts import in_threads
from threadwise.search.links import addresses_of, page_keys, written_links
from threadwise.state import State
from threadwise.store.database import Changes, Store

_COLUMNS = ["id", "parent_id", "author", "created", "url"]
_LEAST_WORTH_SAVING = 200
# A dump does not say who made a link. One made so soon is the question's own.
_AS_IT_WAS_ASKED = timedelta(minutes=1)


@dataclass(frozen=True)
class Links:
    # `id`, `thread`, `posted`, `by_asker`, `url` and its `key`.
    written: pl.DataFrame
    # The `key` of each address of a stored thread, its `target`.
    addresses: pl.DataFrame
    # Those that a source listed apart from its posts.
    given: pl.DataFrame

    @cached_property
    def rows(self) -> pl.DataFrame:
        """`written` with `target`, which is null for an outside page, oldest first.

        A post counts once for each thread or page, and a link to its own thread is left out.
        """
        # An address that several threads share, such as a mail archive's, leads to none of them.
        targets = self.addresses.filter(pl.col("key").is_unique())
        return (
            self.written.join(targets, on="key", how="left", maintain_order="left")
            .filter(pl.col("target").ne_missing(pl.col("thread")))
            .filter(pl.struct("id", page=pl.coalesce("target", "url")).is_first_distinct())
            .sort("posted", "id", maintain_order=True)
        )

    @property
    def in_replies(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("id") != pl.col("thread"))

    @cached_property
    def between_threads(self) -> pl.DataFrame:
        """`thread`, `target`, `posted`, `by_asker` and `in_question`, written or given."""
        ends = "thread", "target", "posted"
        written = self.rows.drop_nulls("target").select(
            *ends, "by_asker", in_question=pl.col("id") == pl.col("thread")
        )
        is_askers = pl.col("posted") - pl.col("asked") < _AS_IT_WAS_ASKED
        given = self.given.join(written, on=["thread", "target"], how="anti")
        return pl.concat([written, given.select(*ends, by_asker=is_askers, in_question=is_askers)])


class _Links(Kind[Links]):
    name = "links"

    def build(self, derived: Derived) -> Links:
        store = derived.store
        batches = store.batches(["id", "body", "url"])
        written = [written_links(batch) for batch in batches] or [written_links(store.get([]))]
        return _placed(pl.concat(written), store.posts(_COLUMNS), store.given_links.of(None))

    def take_in(self, derived: Derived, value: Links, changes: Changes) -> Links:
        fresh = _of_threads(derived.store, changes.threads)
        return Links(
            pl.concat([value.written.filter(~pl.col("thread").is_in(changes.threads)), fresh.written]),
            pl.concat([value.addresses.filter(~pl.col("target").is_in(changes.threads)), fresh.addresses]),
            pl.concat([value.given.filter(~pl.col("thread").is_in(changes.threads)), fresh.given]),
        )

    def is_worth_saving(self, value: Links) -> bool:
        return value.written.height >= _LEAST_WORTH_SAVING

    def to_state(self, value: Links) -> State:
        return {"written": value.written, "addresses": value.addresses, "given": value.given}

    def from_state(self, derived: Derived, state: State) -> Links:
        return Links(state["written"], state["addresses"], state["given"])


def _of_threads(store: Store, threads: list[str]) -> Links:
    posts = store.threads(threads, [*_COLUMNS, "body"])
    return _placed(written_links(posts), posts.drop("body"), store.given_links.of(threads))


def _placed(written: pl.DataFrame, posts: pl.DataFrame, given: pl.DataFrame) -> Links:
    posts = in_threads(posts)
    places = posts.select("id", "thread", "posted", by_asker=pl.col("author").eq_missing(pl.col("asker")))
    written = places.join(written, on="id", maintain_order="right")
    return Links(written.with_columns(page_keys(written["url"])), addresses_of(posts), given)


LINKS = _Links()
