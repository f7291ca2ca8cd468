"""Adding, editing and deleting single posts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import SCHEMA, latest_believable, to_time
from threadwise.sources.screening import screen
from threadwise.store.database import Store
from threadwise.store.merging import Tally
from threadwise.store.rows import storable


class Posting:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add_posts(self, posts: Sequence[Mapping[str, Any]]) -> Tally:
        """Add or edit rows of the posts table, all or none. An edit keeps the columns that it leaves out.

        It brings back a post that was deleted, if it gives the post whole.
        """
        store, given = self._store, list(map(_typed, posts))
        ids = [post["id"] for post in given]
        # One transaction, so that no other edit or deletion falls between reading a post and writing it.
        with store.transaction():
            stored = {post["id"]: post for post in store.get(ids).drop("is_answer").to_dicts()}
            table = _checked([stored.get(post["id"], {}) | post for post in given])
            store.allow_back(table["id"])
            return store.add(table)

    def delete_post(self, id: str | int, *, missing_ok: bool = True) -> Tally:
        """Delete a reply, or a question with its replies, for good: no sync or webhook brings it back."""
        store, id = self._store, str(id)
        with store.transaction():
            deleted = store.delete([id, *store.threads([id], ["id"])["id"]], for_good=True)
            if not (deleted or missing_ok or store.deleted_among([id])):
                raise NotFoundError(f"No post has the id {id!r}. `threadwise threads` lists the threads.")
        return Tally(deleted=deleted)


def _typed(post: Mapping[str, Any]) -> dict[str, Any]:
    if post.get("id") is None:
        raise ThreadwiseError("Nothing was stored, because a post has no `id`.")
    created = {"created": to_time(post["created"])} if post.get("created") else {}
    return {**post, "id": str(post["id"]), **created}


def _checked(rows: list[dict[str, Any]]) -> pl.DataFrame:
    table, faults = storable(pl.DataFrame(rows, SCHEMA)), Counter[str]()
    if ahead := table.filter(pl.col("created") > latest_believable())["id"].to_list():
        raise ThreadwiseError(f"Post {ahead[0]!r} is dated in the future. Check its `created`.")
    if own := table.filter(pl.col("id") == pl.col("parent_id"))["id"].to_list():
        raise ThreadwiseError(f"Post {own[0]!r} is its own parent. A question has no `parent_id`.")
    usable = set(screen(table, faults)["id"])
    if faults:
        first = next(
            row["id"] for row, cleaned in zip(rows, table["id"], strict=True) if cleaned not in usable
        )
        raise ThreadwiseError(f"Nothing was stored, because of post {first!r}: {next(iter(faults))}.")
    if repeated := table.filter(pl.col("id").is_duplicated())["id"].to_list():
        raise ThreadwiseError(f"Two of these posts have the id {repeated[0]!r}. Send each once.")
    return table
