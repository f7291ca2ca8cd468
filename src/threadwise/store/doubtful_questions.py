"""Posts that are questions only for want of what came before them, which the store may hold."""

import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.sources.protocol import Batch
from threadwise.store.connections import Connections
from threadwise.store.rows import AMONG, as_json


def under_stored_threads(database: Connections, batch: Batch, prefix: str) -> pl.DataFrame:
    """The batch's posts, with each of its `maybe_replies` and their replies in the thread that it is of."""
    posts, doubts = batch.posts, batch.maybe_replies
    doubts = {id: doubts[id] for id in {*posts["id"], *posts["parent_id"]} if id in doubts}
    query = f"SELECT id, ifnull(parent_id, id) FROM posts WHERE id {AMONG}"
    threads = dict(database.rows(query, as_json(prefix + other for other in doubts.values())))
    found = {id: threads.get(prefix + other, id).removeprefix(prefix) for id, other in doubts.items()}
    if not (moves := {id: thread for id, thread in found.items() if thread != id}):
        return posts
    moved = pl.coalesce("parent_id", "id").replace_strict(moves, default=pl.col("parent_id"))
    return posts.with_columns(parent_id=moved).with_columns(
        pl.when(IS_QUESTION).then(pl.col("title", "category", "closed"))
    )
