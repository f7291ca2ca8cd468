"""Merging batches of posts into the database, within one write transaction."""

import sqlite3
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl

from threadwise.posts import IS_QUESTION, conform, latest_believable
from threadwise.sources.protocol import Batch
from threadwise.sources.screening import REPEATED, leave_out, require_columns, screen, with_marks
from threadwise.store.changes import delete_posts, last_change, touch_threads
from threadwise.store.connections import Connections
from threadwise.store.doubtful_questions import under_stored_threads
from threadwise.store.erasures import Erasures
from threadwise.store.handovers import leave_handover
from threadwise.store.identity import STORED, refuse_other_posts
from threadwise.store.links import add_links
from threadwise.store.placing import Placement
from threadwise.store.renames import Renames
from threadwise.store.rows import (
    AMONG,
    BODY,
    COLUMNS,
    as_json,
    insert,
    select_posts,
    storable,
    to_milliseconds,
)
from threadwise.store.schema import drop_indexes
from threadwise.store.sites import Sites
from threadwise.store.suspending import apply_suspensions

FORGOTTEN, DELETED_HERE, FROM_THE_FUTURE = "by a forgotten user", "deleted here", "dated in the future"
_AS_STORED = {name: name for name in [*COLUMNS, "position", "added", "site"]} | {"body": BODY}
_ROWS_AT_ONCE = 20_000
# From this many posts at once, an empty store is indexed after they are all in, which is faster.
_BULK_ROWS = 2_000
_DEEPEST_DOUBLINGS = 20


@dataclass
class Tally:
    """What an import did, in posts."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    # By reason.
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    # Stored posts that came from this source, which no longer has them, and that were not removed.
    gone: int = 0
    # It stopped, as it was asked to, with a site's older threads still to come.
    has_more: bool = False

    def posts_met(self) -> int:
        return self.added + self.updated + self.unchanged + self.deleted


class Merge:
    """Call `add` for each batch, then `finish`. All that it changes shares one change number.

    `live_at` is when a live site gave these posts. `delivery` is the number and pass of their source.
    """

    def __init__(
        self,
        database: Connections,
        connection: sqlite3.Connection,
        placement: Placement,
        tally: Tally,
        *,
        live_at: datetime | None = None,
        delivery: tuple[int, int] | None = None,
    ) -> None:
        self._database, self._connection, self._tally = database, connection, tally
        self._site, self._is_named, self._delivery = placement.site, placement.is_named, delivery
        self._change = last_change(database) + 1
        self._last_position = database.value("SELECT ifnull(max(position), 0) FROM posts")
        self._appended = self._from_stack_exchange = self._deleted = self._linked = 0
        erasures = Erasures(database)
        self._erasures = erasures if erasures.any() else None
        self._has_deletions = database.value("SELECT 1 FROM deleted_posts LIMIT 1")
        as_of = to_milliseconds(live_at) if live_at else 0
        self._renames = Renames(database, self._site.number, self._change, live_at is not None, as_of)
        self._indexes_to_build: list[str] = []
        self._may_nest = False
        self._lost_posts: set[str] = set()
        # Names and marks may come before or after their posts, so they wait on disk until the end.
        connection.execute("CREATE TEMP TABLE new_names (author TEXT, author_name TEXT, created INTEGER)")
        connection.execute(
            "CREATE TEMP TABLE new_marks (question TEXT PRIMARY KEY, reply TEXT) WITHOUT ROWID"
        )
        connection.execute("CREATE TEMP TABLE met (position INTEGER PRIMARY KEY)")

    def add(self, batch: Batch) -> None:
        if batch.maybe_replies:
            batch = replace(batch, posts=under_stored_threads(self._database, batch, self._site.prefix))
        batch = self._site.own_batch(batch)
        is_plain = not self._erasures and "account" not in batch.posts.columns
        if batch.posts.height >= _BULK_ROWS and is_plain and not self._last_position:
            self._indexes_to_build += drop_indexes(self._connection)
        if batch.posts.height:
            self._may_nest |= not batch.stack_exchange
            before = self._appended
            for part in batch.posts.iter_slices(_ROWS_AT_ONCE):
                self._merge(self._site.own(storable(part)), batch.accepted_replies)
            self._from_stack_exchange += (self._appended - before) * batch.stack_exchange
        if batch.whole_threads:
            self._build_indexes()
            self._delete_missing(batch)
        if batch.deleted is not None and batch.deleted.height:
            # The time must match too: another site's deleted post may have the same id.
            gone = self._stored(batch.deleted["id"].drop_nulls()).join(batch.deleted, on=["id", "created"])
            self._deleted += delete_posts(self._database, gone["id"], self._change)
        if batch.names is not None:
            insert(self._connection, "INSERT INTO new_names", storable(batch.names).drop_nulls())
        if batch.links is not None:
            self._linked += add_links(self._database, self._connection, batch.links, self._change)
        if batch.accepted_replies is not None:
            insert(self._connection, "INSERT OR IGNORE INTO new_marks", batch.accepted_replies)
        if batch.handover:
            leave_handover(self._database, self._site.number, batch.handover)
        if batch.suspensions:
            apply_suspensions(self._database, self._site.number, batch.suspensions)

    def finish(self) -> None:
        database = self._database
        self._build_indexes()
        if self._may_nest:
            self._lift_nested_replies()
        self._apply_marks()
        self._apply_names()
        ((touched, added),) = database.rows(
            "SELECT count(*), count(*) FILTER (WHERE added = changed) FROM posts WHERE changed = ?",
            self._change,
        )
        self._tally.added += added
        self._tally.updated += touched - added
        self._tally.deleted += self._deleted
        self._tally.unchanged += database.value(
            "SELECT count(*) FROM met CROSS JOIN posts USING (position) WHERE changed != ?", self._change
        )
        if self._appended:
            Sites(database).count_in(self._site, self._appended, self._from_stack_exchange, self._change)
        if touched or self._linked or self._renames.changed_any or self._deleted:
            database.execute("UPDATE changes SET last = max(last, ?)", self._change)
        for table in ("new_names", "new_marks", "met"):
            database.execute(f"DROP TABLE {table}")

    def _build_indexes(self) -> None:
        while self._indexes_to_build:
            self._connection.execute(self._indexes_to_build.pop())

    def _merge(self, posts: pl.DataFrame, marks: pl.DataFrame | None) -> None:
        given = posts.columns
        site = self._site.number if self._is_named else None
        posts = self._without_future(conform(posts, COLUMNS).with_columns(site=pl.lit(site, pl.Int64)))
        if not posts["id"].is_unique().all():
            posts = self._without_repeats(posts)
        if self._may_nest:
            posts = self._under_questions(posts)
        if self._has_deletions:
            posts = self._without_deleted(posts)
        if not self._renames.is_live:
            newest = posts.select(pl.col("created").to_physical().max()).item()
            self._renames.as_of = max(self._renames.as_of, newest or 0)
        if self._erasures:
            posts = self._without_forgotten(self._erasures, posts, given)
        posts = self._renames.follow(posts)
        stored = self._stored(posts["id"].drop_nulls())
        if stored.height:
            pairs = posts.join(stored, on="id", suffix=STORED, maintain_order="left")
            posts = posts.join(stored, on="id", how="anti", maintain_order="left")
            self._update(pairs, given)
        require_columns(posts, given)
        posts = screen(posts, self._tally.skipped)
        self._note_names(posts)
        self._append(posts if marks is None else with_marks(posts, marks))

    def _append(self, posts: pl.DataFrame) -> None:
        first = self._last_position + 1
        self._last_position += posts.height
        self._appended += posts.height
        numbered = posts.with_columns(position=pl.int_range(pl.len()) + first, added=pl.lit(self._change))
        # Unlike a plain insert, this spares SQLite a journal for undoing each statement.
        self._write(numbered, "INSERT OR ROLLBACK")
        self._deliver("position >= ?", first)

    def _deliver(self, where: str, parameter: object) -> None:
        if self._delivery:
            statement = f"REPLACE INTO deliveries SELECT position, ?, ? FROM posts WHERE {where}"
            self._database.execute(statement, *self._delivery, parameter)

    def _without_future(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The data's "now" is its newest post, so one from the future would age all the others."""
        is_ahead = pl.col("created") > latest_believable()
        if (ahead := posts.filter(is_ahead)).is_empty():
            return posts
        id, created = ahead["id", "created"].row(0)
        others = f", as were {ahead.height - 1:,} more like it" * (ahead.height > 1)
        self._tally.problems.append(
            f"Post {id!r} is dated in the future ({created:%F}), so it was left out{others}."
        )
        self._deliver(f"id {AMONG}", as_json(ahead["id"]))
        return leave_out(posts, {FROM_THE_FUTURE: is_ahead}, self._tally.skipped)

    def _without_deleted(self, posts: pl.DataFrame) -> pl.DataFrame:
        ids = as_json(pl.concat([posts["id"], posts["parent_id"]]).drop_nulls().unique())
        deleted = self._database.column(f"SELECT id FROM deleted_posts WHERE id {AMONG}", ids)
        is_deleted = pl.any_horizontal(pl.col("id", "parent_id").is_in(deleted))
        return leave_out(posts, {DELETED_HERE: is_deleted}, self._tally.skipped)

    def _without_forgotten(self, erasures: Erasures, posts: pl.DataFrame, given: list[str]) -> pl.DataFrame:
        """Posts that a forgotten user has written since, or that were not stored then, are erased too."""
        is_theirs = erasures.is_theirs(posts, self._site.number)
        if (theirs := posts.filter(is_theirs)).height:
            self._tally.skipped[FORGOTTEN] += theirs.height
            theirs = theirs.drop_nulls(["id", "created"])
            stored, known = self._stored(theirs["id"]), pl.col("id").is_in(erasures.posts_among(theirs["id"]))
            is_new = ~pl.col("id").is_in(stored["id"].implode())
            stubs = theirs.filter(is_new, IS_QUESTION, ~known | ("parent_id" in given))
            blank = conform(stubs.select("id", "created", closed=True), COLUMNS)
            self._append(blank.hstack(stubs.select("site")))
            found = theirs.filter(~known)
            if (pairs := found.join(stored, on="id", suffix=STORED)).height:
                refuse_other_posts(pairs)
            self._deleted += erasures.erase_posts(found["id"].to_list(), self._change)
        return erasures.without_echoes(posts.filter(~is_theirs), posts.filter(is_theirs))

    def _under_questions(self, posts: pl.DataFrame) -> pl.DataFrame:
        """A reply to a stored reply belongs to that one's question, unless it arrives as a question now."""
        parents = posts.filter(~pl.col("parent_id").is_in(pl.col("id").filter(IS_QUESTION).implode()))
        query = f"SELECT id, parent_id FROM posts WHERE id {AMONG} AND parent_id NOT NULL"
        above = dict(self._database.rows(query, as_json(parents["parent_id"].unique())))
        return posts.with_columns(pl.col("parent_id").replace(above)) if above else posts

    def _lift_nested_replies(self) -> None:
        """The same for replies that came before, or with, the reply above them. A round halves each chain."""
        for _ in range(_DEEPEST_DOUBLINGS):
            moves = self._database.rows(
                """SELECT above.parent_id, ?1, below.position
                FROM posts AS above CROSS JOIN posts AS below ON below.parent_id = above.id
                WHERE above.changed = ?1 AND above.parent_id NOT IN (below.id, above.id)""",
                self._change,
            )
            if not moves:
                break
            self._connection.executemany(
                "UPDATE posts SET parent_id = ?, changed = ? WHERE position = ?", moves
            )

    def _without_repeats(self, posts: pl.DataFrame) -> pl.DataFrame:
        is_first = pl.col("id").is_first_distinct() | pl.col("id").is_null()
        firsts, repeats = posts.filter(is_first), posts.filter(~is_first)
        if repeats.height:
            # Within one source, a shared site proves nothing.
            refuse_other_posts(repeats.with_columns(site=None).join(firsts, on="id", suffix=STORED))
            self._tally.skipped[REPEATED] += repeats.height
        return firsts

    def _stored(self, ids: pl.Series) -> pl.DataFrame:
        return pl.concat(select_posts(self._connection, _AS_STORED, f"id {AMONG}", [as_json(ids)], 2_000))

    def _update(self, pairs: pl.DataFrame, given: list[str]) -> None:
        if "parent_id" not in given:
            pairs = pairs.with_columns(parent_id=pl.col("parent_id" + STORED))
        refuse_other_posts(pairs)
        positions = as_json(pairs["position"])
        self._deliver(f"position {AMONG}", positions)
        met = self._database.column(f"SELECT position FROM met WHERE position {AMONG}", positions)
        fresh = pairs.filter(~pl.col("position").is_in(met), pl.col("added") != self._change)
        self._tally.skipped += Counter({REPEATED: pairs.height - fresh.height})
        fresh = fresh.with_columns(
            *(pl.col(name + STORED).alias(name) for name in COLUMNS if name not in [*given, "is_answer"]),
            is_answer=pl.coalesce("is_answer", "is_answer" + STORED),
            site=pl.coalesce("site" + STORED, "site"),
        )
        fresh = screen(fresh, self._tally.skipped)
        insert(self._connection, "INSERT INTO met", fresh.select("position"))
        self._note_names(fresh)
        differs = {name: pl.col(name).ne_missing(pl.col(name + STORED)) for name in COLUMNS if name != "id"}
        edited = _without_users_names(fresh).filter(pl.any_horizontal(differs.values()))
        if len(moved := edited.filter(differs["parent_id"])["id"]):
            touch_threads(self._database, self._change, f"id {AMONG}", as_json(moved))
        self._lost_posts.update(edited.filter(differs["author"])["author" + STORED].drop_nulls())
        self._write(edited, "REPLACE")

    def _write(self, posts: pl.DataFrame, verb: str) -> None:
        rows = _without_users_names(posts).select(*_AS_STORED, changed=pl.lit(self._change))
        insert(self._connection, f"{verb} INTO posts", rows.drop("body"))
        insert(self._connection, f"{verb} INTO bodies", rows.select("position", "body"))

    def _note_names(self, posts: pl.DataFrame) -> None:
        named = posts.select("author", "author_name", "created").drop_nulls()
        latest = named.sort("created", maintain_order=True).unique("author", keep="last")
        insert(self._connection, "INSERT INTO new_names", latest)

    def _apply_names(self) -> None:
        """Give each user who has posted the name that the source lists, or else that on their latest post."""
        has_posts = "EXISTS (SELECT 1 FROM posts WHERE posts.author = {}.author)"
        if self._database.value("SELECT 1 FROM new_names LIMIT 1"):
            self._renames.apply_names(
                f"""SELECT author, author_name AS name, max(ifnull(created, 1e18)) FROM new_names
                WHERE {has_posts.format("new_names")} GROUP BY author"""
            )
        if self._lost_posts:
            # As when their account was deleted. Their name is not to outlast their link to any post.
            statement = f"DELETE FROM names WHERE author {AMONG} AND NOT {has_posts.format('names')}"
            self._database.execute(statement, as_json(self._lost_posts))

    def _apply_marks(self) -> None:
        # Not UPDATE ... FROM, which SQLite plans as a scan of the marks for every post.
        self._database.execute(
            """UPDATE posts SET changed = ?, accepted = EXISTS (
                SELECT 1 FROM new_marks WHERE question = posts.parent_id AND reply = posts.id)
            WHERE position IN (
                SELECT position FROM new_marks CROSS JOIN posts ON parent_id = question
                WHERE accepted IS NOT (id IS reply))""",
            self._change,
        )

    def _delete_missing(self, batch: Batch) -> None:
        query = f"SELECT id FROM posts WHERE (id {AMONG} AND parent_id IS NULL) OR parent_id {AMONG}"
        gone = set(self._database.column(query, *[as_json(batch.whole_threads)] * 2))
        gone.difference_update(self._site.own(batch.posts)["id"] if batch.posts.height else ())
        self._deleted += delete_posts(self._database, gone, self._change)


def _without_users_names(posts: pl.DataFrame) -> pl.DataFrame:
    """A user's name is kept once, in `names`. Only a post with no author keeps its own."""
    return posts.with_columns(author_name=pl.when(pl.col("author").is_null()).then("author_name"))
