"""The sources that posts came from: those to sync, where each had got to, and what each delivered."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from threadwise.sources.protocol import Cursor
from threadwise.sources.stray_replies import stray_replies_note
from threadwise.store.connections import Connections
from threadwise.store.erasures import Erasures
from threadwise.store.rows import AMONG, as_json, clock_milliseconds, from_milliseconds

_PARENTS_COMPARED = 200


@dataclass(frozen=True)
class Remembered:
    name: str
    options: dict[str, Any]
    # Of a file as it was last read. None for an address.
    stamp: list[int] | None = None
    # The site that a person said it belongs to.
    site: str | None = None


class Sources:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def names(self) -> list[str]:
        """Of every source that was ever read."""
        return self._database.column("SELECT name FROM sources")

    def remembered(self) -> dict[str, Remembered]:
        """By name, in the order in which they were last imported."""
        rows = self._database.rows(
            "SELECT name, options, stamp, chosen_site FROM sources "
            "WHERE remembered NOT NULL ORDER BY remembered"
        )
        return {
            name: Remembered(name, json.loads(options), json.loads(stamp or "null"), site)
            for name, options, stamp, site in rows
        }

    def remember(self, source: Remembered) -> None:
        self._set(
            source.name,
            "options = ?, stamp = ?, chosen_site = ?, "
            "remembered = (SELECT ifnull(max(remembered), 0) + 1 FROM sources)",
            *(json.dumps(source.options), json.dumps(source.stamp), source.site),
        )

    def stop_syncing(self, name: str) -> None:
        self._set(name, "remembered = NULL, options = NULL")

    def remove(self, name: str) -> None:
        """Keep nothing of it, not even its name."""
        with self._database.transaction():
            number = self._database.value("SELECT number FROM sources WHERE name = ?", name)
            self._database.execute("DELETE FROM deliveries WHERE source = ?", number)
            self._database.execute("DELETE FROM sources WHERE number = ?", number)

    def numbered_apart(self) -> dict[str, bool]:
        """For each table that was read, whether its replies' ids are counted apart from its questions'."""
        rows = self._database.rows("SELECT name, numbered_apart FROM sources WHERE numbered_apart NOT NULL")
        return {name: bool(apart) for name, apart in rows}

    def note_numbering(self, name: str, apart: bool | None) -> None:
        self._set(name, "numbered_apart = ?", apart)

    def read_with(self, names: Sequence[str]) -> list[str]:
        """The other remembered tables that these are never read without."""
        query = f"""SELECT DISTINCT value FROM sources, json_each(read_with) WHERE name {AMONG}
            AND value IN (SELECT name FROM sources WHERE remembered NOT NULL)"""
        return [name for name in self._database.column(query, as_json(names)) if name not in names]

    def note_read_together(self, names: Sequence[str]) -> None:
        for name in names:
            self._set(name, "read_with = ?", as_json(names))

    def stray_replies(self, name: str) -> list[str]:
        """A note with the likely cause, if most of this source's replies join no stored question."""
        database = self._database
        its_replies = """FROM posts AS reply CROSS JOIN deliveries USING (position)
            WHERE source = (SELECT number FROM sources WHERE name = ?) AND parent_id NOT NULL"""
        missing = database.rows(
            f"""SELECT parent_id, count(*) {its_replies} AND parent_id NOT IN deleted_posts
            AND NOT EXISTS (SELECT 1 FROM posts WHERE id = reply.parent_id) GROUP BY 1""",
            name,
        )
        strays = sum(count for _, count in missing)
        if not strays or 2 * strays <= (replies := database.value(f"SELECT count(*) {its_replies}", name)):
            return []
        parents = [parent for parent, _ in missing[:_PARENTS_COMPARED]]
        questions = database.column("SELECT id FROM posts WHERE parent_id IS NULL")
        users = database.column(f"SELECT DISTINCT author FROM posts WHERE author {AMONG}", as_json(parents))
        return [stray_replies_note(name, strays, replies, parents, questions, users)]

    def cursor(self, name: str) -> Cursor | None:
        cursor: Cursor | None = json.loads(
            self._database.value("SELECT cursor FROM sources WHERE name = ?", name) or "null"
        )
        return cursor

    def save_cursor(self, name: str, cursor: Cursor) -> None:
        with self._database.transaction():
            self._set(name, "cursor = ?", json.dumps(Erasures(self._database).without_traces(cursor)))
            self.note_sync()

    def note_sync(self) -> None:
        """Note that a live site has just been heard from."""
        self._database.execute("UPDATE community SET last_synced = ?", clock_milliseconds())

    def last_synced(self) -> datetime | None:
        return from_milliseconds(self._database.value("SELECT last_synced FROM community"))

    def delivery(self, name: str, *, from_start: bool) -> tuple[int, int]:
        """The source's number and its pass, which is a new one if it is read `from_start`."""
        self._set(name, "pass = pass + ?", from_start)
        number, its_pass = self._database.rows("SELECT number, pass FROM sources WHERE name = ?", name)[0]
        return number, its_pass

    def note_dump(self, name: str, site: int) -> None:
        """A dump, read to its end, answers for what other dumps of the site held up to its newest post."""
        self._set(name, "dump_of = ?", site)
        query = "SELECT number FROM sources WHERE dump_of = ? AND name != ?"
        for other in self._database.column(query, site, name):
            self._database.execute(
                """INSERT OR IGNORE INTO deliveries SELECT position, ?1, -1
                FROM deliveries JOIN posts USING (position) WHERE source = ?2 AND created <= (
                    SELECT max(created) FROM deliveries JOIN posts USING (position) WHERE source = ?1)""",
                *(self.delivery(name, from_start=False)[0], other),
            )

    def gone(self, name: str) -> list[str]:
        """The stored posts that came from this source, and that its last pass did not have."""
        return self._database.column(
            """SELECT id FROM sources CROSS JOIN deliveries ON source = number
            CROSS JOIN posts USING (position)
            WHERE name = ? AND deliveries.pass < sources.pass AND id NOT IN erased_posts""",
            name,
        )

    def _set(self, name: str, assignments: str, *parameters: object) -> None:
        with self._database.transaction():
            if not self._database.value("SELECT 1 FROM sources WHERE name = ?", name):
                self._database.execute("INSERT INTO sources (name) VALUES (?)", name)
            self._database.execute(f"UPDATE sources SET {assignments} WHERE name = ?", *parameters, name)
