"""A community's database: its posts, with the other tables as parts of it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Self

import polars as pl

from threadwise.errors import NotFoundError
from threadwise.period import TICK
from threadwise.posts import SCHEMA, TimeLike, latest_believable, to_time
from threadwise.sources.protocol import Batch
from threadwise.store.backups import restore_backup, write_backup
from threadwise.store.catalogue import Catalogue
from threadwise.store.changes import delete_posts, last_change, next_change
from threadwise.store.connections import Connections
from threadwise.store.decisions import Decisions
from threadwise.store.erasures import Erasures
from threadwise.store.kept_words import KeptWords
from threadwise.store.links import GivenLinks
from threadwise.store.merging import Merge, Tally
from threadwise.store.outbox import Outbox
from threadwise.store.placing import Placement, place
from threadwise.store.pulling import Pull, pull
from threadwise.store.roster import Roster
from threadwise.store.rows import AMONG, SHOWN, as_json, from_milliseconds, select_posts, to_milliseconds
from threadwise.store.settings import Settings
from threadwise.store.sign_outs import SignOuts
from threadwise.store.sites import Sites
from threadwise.store.sources import Sources
from threadwise.store.terms import Terms
from threadwise.store.topics import TopicRecords
from threadwise.store.users import Users
from threadwise.store.webhook_log import WebhookLog

FILE_NAME = "community.sqlite"

Columns = Sequence[str] | None


@dataclass(frozen=True)
class Changes:
    """What happened after a change number. Apply `deleted` first: a post that came back is in both."""

    # The `id` and `parent_id` of the posts added or edited.
    posts: pl.DataFrame
    deleted: list[str]
    # Every thread that may now read differently, those that are gone included.
    threads: list[str]

    def __bool__(self) -> bool:
        return bool(self.threads or self.deleted)


@dataclass(frozen=True)
class Counts:
    questions: int
    replies: int
    users: int
    # Replies whose question has not arrived. `replies` includes them.
    orphans: int
    labelled: int
    oldest: datetime | None
    newest: datetime | None


class Store:
    """Safe to share between threads and processes. Nothing is opened until it is used."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        database = self._database = Connections(self.folder / FILE_NAME)
        self.sites = Sites(database)
        self.sources = Sources(database)
        self.users = Users(database)
        self.topics = TopicRecords(database)
        self.decisions = Decisions(database)
        self.roster = Roster(database)
        self.terms = Terms(database)
        self.outbox = Outbox(database)
        self.given_links = GivenLinks(database)
        self.settings = Settings(database)
        self.sign_outs = SignOuts(database)
        self.webhooks = WebhookLog(database)
        self.catalogue = Catalogue(database)

    @property
    def erasures(self) -> Erasures:
        return Erasures(self._database)

    def create(self) -> Self:
        """Make the folder and the database, unless they are there."""
        self._database.create()
        return self

    def exists(self) -> bool:
        return self._database.path.is_file()

    def is_writable(self) -> bool:
        return self._database.is_writable()

    def close(self) -> None:
        """Let go of the file. It is opened again if the store is used again."""
        self._database.close()

    def discard_if_unused(self) -> None:
        """Remove a database that holds nothing and that no other process has open."""
        unused = self.last_change() == 0 and not self.sources.remembered()
        self.close()
        path = self._database.path
        # SQLite removes the log as the last connection closes.
        if unused and not path.with_name(f"{path.name}-wal").exists():
            path.unlink(missing_ok=True)

    def snapshot(self, *, fresh: bool = False) -> AbstractContextManager[None]:
        """Within this, the thread's reads all see one moment. A `fresh` one is of now, come what may."""
        return self._database.snapshot(fresh=fresh)

    def transaction(self, wait: float | None = None) -> AbstractContextManager[object]:
        """Within this, nobody else writes, and the thread's writes are kept together or not at all."""
        return self._database.transaction(wait)

    def last_change(self) -> int:
        return last_change(self._database)

    def oldest(self, since: TimeLike | None = None, until: TimeLike | None = None) -> datetime | None:
        where, parameters = _period(since, until)
        query = f"SELECT min(created) FROM posts WHERE {where or 'true'}"
        return from_milliseconds(self._database.value(query, *parameters))

    def newest(self, since: TimeLike | None = None, until: TimeLike | None = None) -> datetime | None:
        """Format 1 let in posts from the future, which must not pass for the present."""
        where, parameters = _period(since, until)
        query = f"SELECT max(created) FROM posts WHERE {where or 'true'} AND created <= ?"
        return from_milliseconds(
            self._database.value(query, *parameters, to_milliseconds(latest_believable()))
        )

    def has_posts_after(self, time: datetime) -> bool:
        query = "SELECT 1 FROM posts WHERE created >= ? LIMIT 1"
        return bool(self._database.value(query, to_milliseconds(time + TICK)))

    def require_newest(self) -> datetime:
        if (newest := self.newest()) is None:
            raise NotFoundError(f"{self.folder} has no posts. Add some with `threadwise import`.")
        return newest

    def counts(self) -> Counts:
        ((questions, replies, users, orphans, labelled, *times),) = self._database.rows(
            f"""SELECT count(*) - count(parent_id), count(parent_id), count(DISTINCT author),
                count(*) FILTER (WHERE parent_id IS NOT NULL AND NOT EXISTS (
                    SELECT 1 FROM posts AS question WHERE question.id = posts.parent_id)),
                count({SHOWN["is_answer"]}), min(created), max(created) FILTER (WHERE created <= ?)
            FROM posts""",
            to_milliseconds(latest_believable()),
        )
        return Counts(questions, replies, users, orphans, labelled, *map(from_milliseconds, times))

    def posts(
        self, columns: Columns = None, *, since: TimeLike | None = None, until: TimeLike | None = None
    ) -> pl.DataFrame:
        """The posts from `since` and before `until`, in the source's order. Leave out `body` for speed."""
        return self._frame(columns, *_period(since, until))

    def batches(
        self,
        columns: Columns = None,
        *,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        size: int = 10_000,
    ) -> Iterator[pl.DataFrame]:
        """`posts`, at most `size` at a time, all from one snapshot."""
        with self._database.reading() as connection:
            pages = select_posts(connection, _shown(columns), *_period(since, until), size)
            yield from (page for page in pages if page.height)

    def questions(self, columns: Columns = None) -> pl.DataFrame:
        return self._frame(columns, "parent_id IS NULL", [])

    def get(self, ids: Iterable[str], columns: Columns = None) -> pl.DataFrame:
        """Those of these posts that exist, in the source's order."""
        return self._frame(columns, f"id {AMONG}", [as_json(ids)])

    def threads(self, question_ids: Iterable[str], columns: Columns = None) -> pl.DataFrame:
        """These questions and their replies, in the source's order."""
        where = f"(id {AMONG} AND parent_id IS NULL) OR parent_id {AMONG}"
        return self._frame(columns, where, [as_json(question_ids)] * 2)

    def private_among(self, ids: Iterable[str]) -> list[str]:
        """Those of these posts that are not public, and so may be named in nothing that is sent."""
        return self._database.column(f"SELECT id FROM posts WHERE id {AMONG} AND private", as_json(ids))

    def texts(self, positions: pl.Series) -> pl.DataFrame:
        """A row with `title` and `body` for each of these places in the store, even if its post has gone."""
        found = self._frame(["position", "title", "body"], f"position {AMONG}", [as_json(positions)])
        return positions.to_frame("position").join(found, on="position", how="left", maintain_order="left")

    def thread_id(self, post: str) -> str | None:
        """The id of this question, or of this reply's."""
        query = f"SELECT ifnull(parent_id, id) FROM posts WHERE id {AMONG}"
        thread: str | None = self._database.value(query, as_json([post]))
        return thread

    def links(self, ids: Iterable[str]) -> list[tuple[str, str, str | None, str | None]]:
        """Each post's id, its thread's id and title, and its url or else the thread's."""
        query = f"""SELECT post.id, question.id, question.title, coalesce(post.url, question.url)
            FROM posts AS post JOIN posts AS question ON question.id = ifnull(post.parent_id, post.id)
            WHERE post.id {AMONG}"""
        return self._database.rows(query, as_json(ids))

    def posts_by(self, users: Iterable[str], columns: Columns = None) -> pl.DataFrame:
        return self._frame(columns, f"author {AMONG}", [as_json(users)])

    def changes(self, after: int) -> Changes:
        with self.snapshot():
            posts = self._frame(["id", "parent_id"], "changed > ?", [after])
            deleted = self._database.column("SELECT id FROM tombstones WHERE changed > ?", after)
            touched = self._database.column("SELECT thread FROM touched_threads WHERE changed > ?", after)
        threads = posts["parent_id"].fill_null(posts["id"]).unique(maintain_order=True).to_list()
        return Changes(posts, deleted, list(dict.fromkeys([*threads, *touched])))

    def count_changes(self, after: int) -> int:
        """How many posts were added, edited or deleted after a change number."""
        query = """SELECT (SELECT count(*) FROM posts WHERE changed > ?1)
            + (SELECT count(*) FROM tombstones WHERE changed > ?1)"""
        return int(self._database.value(query, after))

    def place(self, posts: pl.DataFrame, address: str | None) -> Placement:
        """The site of these posts from this address, which is added if it is a new one."""
        with self.transaction():
            return place(self._database, posts, address) if address else Placement(self.sites.all()[0], False)

    def add(
        self, posts: pl.DataFrame, placement: Placement | None = None, *, at: datetime | None = None
    ) -> Tally:
        """Add or update posts, given as a posts table or some of its columns, as they were `at` a time.

        Without a `placement`, ids are the community's own.
        """
        tally, database = Tally(), self._database
        with database.transaction() as connection:
            placement = placement or Placement(self.sites.all()[0], False)
            merge = Merge(database, connection, placement, tally, live_at=at or datetime.now(UTC))
            merge.add(Batch(posts))
            merge.finish()
        return tally

    def pull(self, pulls: Iterable[Pull], tally: Tally) -> None:
        pull(self._database, pulls, tally)

    def delete(self, ids: Iterable[str], *, for_good: bool = False) -> int:
        """Delete these posts, but not their replies, and say how many there were.

        No source brings back one that is deleted `for_good`.
        """
        ids, database = list(ids), self._database
        with database.transaction():
            if for_good:
                KeptWords(self.folder).discard(self.get(ids, ["position"])["position"])
                statement = f"INSERT OR IGNORE INTO deleted_posts SELECT id FROM posts WHERE id {AMONG}"
                database.execute(statement, as_json(ids))
            if deleted := delete_posts(database, ids, last_change(database) + 1):
                next_change(database)
        return deleted

    def deleted_among(self, ids: Iterable[str]) -> list[str]:
        """Those of these posts that were deleted for good."""
        return self._database.column(f"SELECT id FROM deleted_posts WHERE id {AMONG}", as_json(ids))

    def has_deleted_for_good(self, after: int) -> bool:
        query = "SELECT 1 FROM deleted_posts JOIN tombstones USING (id) WHERE changed > ? LIMIT 1"
        return bool(self._database.value(query, after))

    def allow_back(self, ids: Iterable[str]) -> None:
        self._database.execute(f"DELETE FROM deleted_posts WHERE id {AMONG}", as_json(ids))

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that neither holds anything that was deleted."""
        self._database.scrub()

    def back_up(self, path: Path) -> None:
        write_backup(self._database, path)

    def restore(self, path: Path) -> None:
        restore_backup(self._database, path)

    def _frame(self, columns: Columns, where: str, parameters: Sequence[object]) -> pl.DataFrame:
        shown = _shown(columns)
        size = 4_000 if "body" in shown else 100_000
        with self._database.reading() as connection:
            return pl.concat(select_posts(connection, shown, where, parameters, size), rechunk=True)


def _shown(columns: Columns) -> dict[str, str]:
    return {name: SHOWN[name] for name in columns or SCHEMA}


def _period(since: TimeLike | None, until: TimeLike | None) -> tuple[str, list[int]]:
    bounds = {
        test: time for test, time in (("created >= ?", since), ("created < ?", until)) if time is not None
    }
    return " AND ".join(bounds), [to_milliseconds(to_time(time)) for time in bounds.values()]
