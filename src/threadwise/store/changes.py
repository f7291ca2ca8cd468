"""Change numbers, by which derived data knows what it has yet to take in."""

from collections.abc import Iterable

from threadwise.store.connections import Connections
from threadwise.store.rows import AMONG, as_json


def last_change(database: Connections) -> int:
    return int(database.value("SELECT last FROM changes"))


def next_change(database: Connections) -> int:
    database.execute("UPDATE changes SET last = last + 1")
    return last_change(database)


def touch_threads(database: Connections, change: int, where: str, *parameters: object) -> None:
    """Count the threads of the posts that match as changed."""
    database.execute(
        f"REPLACE INTO touched_threads SELECT DISTINCT ifnull(parent_id, id), ? FROM posts WHERE {where}",
        change,
        *parameters,
    )


def delete_posts(database: Connections, ids: Iterable[str], change: int) -> int:
    """Replace posts by tombstones, and say how many. Their labels stay, in case they come back."""
    listed = as_json(ids)
    chosen = f"FROM posts WHERE id {AMONG}"
    touch_threads(database, change, f"id {AMONG}", listed)
    database.execute(f"REPLACE INTO tombstones SELECT id, ? {chosen}", change, listed)
    for table in ("bodies", "deliveries"):
        database.execute(f"DELETE FROM {table} WHERE position IN (SELECT position {chosen})", listed)
    return database.execute(f"DELETE {chosen}", listed)
