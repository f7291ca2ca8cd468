"""Links between threads that a source lists apart from its posts, as a dump does."""

import sqlite3
from collections.abc import Iterable

import polars as pl

from threadwise.posts import TIME
from threadwise.store.changes import touch_threads
from threadwise.store.connections import Connections
from threadwise.store.rows import AMONG, as_json, insert


class GivenLinks:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def of(self, threads: Iterable[str] | None) -> pl.DataFrame:
        """From these threads or all: `thread`, `target`, when it was `posted` and the thread was `asked`."""
        query = "SELECT thread, target, made, created FROM given_links CROSS JOIN posts ON id = thread"
        chosen = [query] if threads is None else [f"{query} WHERE thread {AMONG}", as_json(threads)]
        rows = self._database.rows(*chosen)
        schema = {"thread": pl.String, "target": pl.String, "posted": pl.Int64, "asked": pl.Int64}
        return pl.DataFrame(rows, schema, orient="row").cast({"posted": TIME, "asked": TIME})


def add_links(database: Connections, connection: sqlite3.Connection, links: pl.DataFrame, change: int) -> int:
    """Store the new ones between stored questions, and say how many."""
    connection.execute("CREATE TEMP TABLE new_links (thread TEXT, target TEXT, created INTEGER)")
    insert(connection, "INSERT INTO new_links", links.select("thread", "target", "created").drop_nulls())
    is_question = "EXISTS (SELECT 1 FROM posts WHERE id = {} AND parent_id IS NULL)".format
    database.execute(
        f"""DELETE FROM new_links WHERE NOT ({is_question("thread")} AND {is_question("target")})
        OR (thread, target) IN (SELECT thread, target FROM given_links)"""
    )
    touch_threads(database, change, "id IN (SELECT thread FROM new_links)")
    added = database.execute(
        "INSERT INTO given_links SELECT thread, target, min(created) FROM new_links GROUP BY 1, 2"
    )
    database.execute("DROP TABLE new_links")
    return added
