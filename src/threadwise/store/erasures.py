"""Erasing a user's posts, and keeping them out when a source offers them again.

What is kept for that is the ids of the erased posts, and salted digests of the user's ids and names.
"""

import json
import secrets
from collections.abc import Iterable

import polars as pl

from threadwise.sources.protocol import TRACES, Cursor
from threadwise.store.changes import delete_posts, next_change
from threadwise.store.connections import Connections
from threadwise.store.digests import Digests
from threadwise.store.erased_digests import Trace, keep, known
from threadwise.store.erased_quotations import ErasedQuotations
from threadwise.store.renames import USER_TABLES
from threadwise.store.rows import AMONG, as_json
from threadwise.store.topics import TopicRecords

_BLANKED = (
    *("author", "account", "author_name", "score", "accepted", "is_answer"),
    *("tags", "category", "title", "url"),
)


class Erasures:
    """Its writes belong in a transaction."""

    def __init__(self, database: Connections) -> None:
        self._database = database
        self._digests = Digests(database)
        self._quotations = ErasedQuotations(database)

    def any(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM erased_users LIMIT 1"))

    def has_user(self, user: str) -> bool:
        return bool(known(self._database, [self._digests.user(user)]))

    def has_name(self, name: str) -> bool:
        return bool(known(self._database, [self._digests.name(name)]))

    def erased_posts(self) -> list[str]:
        return self._database.column("SELECT id FROM erased_posts")

    def erase_user(self, user: str) -> None:
        database, digests = self._database, self._digests
        username = user.rpartition(":")[2]
        names = database.column("SELECT name FROM names WHERE author = ?", user)
        accounts = database.rows("SELECT site, account FROM accounts WHERE author = ?", user)
        keep(self._database, Trace.user, [digests.user(user)])
        keep(self._database, Trace.account, [digests.account(*account) for account in accounts])
        keep(
            self._database, Trace.name, map(digests.name, names if username.isdigit() else [*names, username])
        )
        keep(self._database, Trace.byline, map(digests.byline, names))
        database.execute(
            "INSERT OR IGNORE INTO erased_users "
            "SELECT digest, iif(is_username, 'user', 'name') FROM former_names WHERE author = ?",
            user,
        )
        self._erase(database.column("SELECT id FROM posts WHERE author = ?", user))
        for table in USER_TABLES:
            database.execute(f"DELETE FROM {table} WHERE author = ?", user)

    def erase_byline(self, name: str) -> None:
        """Erase the posts that bear this name and no user's id."""
        keep(self._database, Trace.name, [self._digests.name(name)])
        keep(self._database, Trace.only_byline, [self._digests.byline(name)])
        self._erase(self._database.column("SELECT id FROM posts WHERE author_name = ?", name))

    def apply_again(self) -> None:
        """After the posts were replaced by those of a backup, which may be from before some erasures."""
        database, digests = self._database, self._digests
        users = {digests.user(user): user for user in database.column("SELECT DISTINCT author FROM posts")}
        for site, account, user in database.rows("SELECT site, account, author FROM accounts"):
            users[digests.account(site, account)] = user
        users |= {digests.user(user): user for user in database.column("SELECT author FROM names")}
        for user in {users[digest] for digest in known(self._database, users)}:
            self.erase_user(user)
        bylines = database.column("SELECT DISTINCT author_name FROM posts WHERE author_name NOT NULL")
        for name in bylines:
            if known(self._database, [digests.byline(name)], Trace.only_byline):
                self.erase_byline(name)
        self._erase(self.erased_posts())

    def erase_quotations(self) -> int:
        """Cut quotations of any forgotten user from other people's posts, and say from how many."""
        return self._quotations.cut_from_stored()

    def erase_posts(self, ids: list[str], change: int) -> int:
        """Delete the replies, and say how many. Questions become stubs, so that their threads stay usable."""
        execute, listed = self._database.execute, as_json(ids)
        execute("INSERT OR IGNORE INTO erased_posts SELECT value FROM json_each(?)", listed)
        execute(f"DELETE FROM labels WHERE id {AMONG}", listed)
        replies = self._database.column(
            f"SELECT id FROM posts WHERE id {AMONG} AND parent_id NOT NULL", listed
        )
        deleted = delete_posts(self._database, replies, change)
        execute(f"DELETE FROM bodies WHERE position IN (SELECT position FROM posts WHERE id {AMONG})", listed)
        blanks = ", ".join(f"{name} = NULL" for name in _BLANKED)
        execute(f"UPDATE posts SET {blanks}, closed = true, changed = ? WHERE id {AMONG}", change, listed)
        execute(
            f"""UPDATE posts SET url = NULL, title = NULL, changed = ?
            WHERE parent_id {AMONG} AND coalesce(url, title) NOT NULL""",
            *(change, listed),
        )
        return deleted

    def posts_among(self, ids: Iterable[str] | pl.Series) -> list[str]:
        """Those of these posts that have been erased."""
        return self._database.column(f"SELECT id FROM erased_posts WHERE id {AMONG}", as_json(ids))

    def is_theirs(self, posts: pl.DataFrame, site: int) -> pl.Series:
        """For each arriving post, whether a forgotten user wrote it, under whatever name."""
        digests, was_erased = self._digests, pl.col("id").is_in(self.posts_among(posts["id"].drop_nulls()))
        users = {digests.user(user): user for user in posts["author"].drop_nulls().unique()}
        by_user = pl.col("author").is_in([users[digest] for digest in known(self._database, users)])
        self._learn_accounts(posts.filter(was_erased | by_user), site)
        accounts = {digests.account(site, one): one for one in posts["account"].drop_nulls().unique()}
        by_account = pl.col("account").is_in([accounts[digest] for digest in known(self._database, accounts)])
        unsigned = posts.filter(pl.col("author").is_null()).drop_nulls(["id", "author_name"])
        bylines = {digests.byline(name): name for name in unsigned["author_name"].unique()}
        named = unsigned.filter(
            pl.col("author_name").is_in([bylines[one] for one in known(self._database, bylines)])
        )
        # One that was there when they were erased, and stayed, is a namesake's.
        stored = self._database.column(f"SELECT id FROM posts WHERE id {AMONG}", as_json(named["id"]))
        by_name = pl.col("id").is_in(list({*named["id"]} - {*stored}))
        return posts.select((was_erased | by_user | by_account | by_name).fill_null(False)).to_series()

    def without_echoes(self, posts: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
        """Other people's posts, which arrive with `theirs`, lose their quotations of the forgotten.

        Replies to an erased question lose their link and title too, either of which may repeat its title.
        """
        if theirs.height:
            thread = pl.coalesce("parent_id", "id").alias("thread")
            self._quotations.note(
                *(some.drop_nulls("id").select("id", thread, "body").iter_rows() for some in (theirs, posts))
            )
        erased = self.posts_among(pl.concat([posts["parent_id"], posts["reply_to"]]).drop_nulls().unique())
        answering_them = posts.filter(pl.col("reply_to").is_in(erased))
        return posts.with_columns(
            pl.when(~pl.col("parent_id").is_in(erased).fill_null(False)).then(pl.col("url", "title")),
            self._quotations.cut_from(posts, answering_them),
        )

    def without_traces(self, cursor: Cursor) -> Cursor:
        if TRACES not in cursor or not self.any():
            return cursor
        prefixes = self._database.column("SELECT DISTINCT prefix FROM sites")
        ids = {prefix + id: id for id in cursor[TRACES] for prefix in prefixes}
        erased = {ids[id] for id in self.posts_among(ids)}
        return cursor | {TRACES: {id: trace for id, trace in cursor[TRACES].items() if id not in erased}}

    def _erase(self, posts: list[str]) -> None:
        database = self._database
        change = next_change(database)
        self._quotations.note_stored(posts)
        self.erase_posts(posts, change)
        TopicRecords(database).erase_posts(posts)
        database.execute("UPDATE community SET last_erasure = ?, epoch = ?", change, secrets.token_hex(8))
        database.execute("DELETE FROM saved_models")
        for name, cursor in database.rows("SELECT name, cursor FROM sources WHERE cursor NOT NULL"):
            cleaned = json.dumps(self.without_traces(json.loads(cursor)))
            database.execute("UPDATE sources SET cursor = ? WHERE name = ?", cleaned, name)

    def _learn_accounts(self, theirs: pl.DataFrame, site: int) -> None:
        """A user who was erased by username alone is known by their account from its first sighting.

        An erased post may have been handed to someone else, who then has posts from before the erasure.
        """
        query = "SELECT 1 FROM posts, community WHERE author = ? AND added <= last_erasure LIMIT 1"
        for account, user in theirs.select("account", "author").drop_nulls().unique().iter_rows():
            digest = self._digests.account(site, account)
            if not known(self._database, [digest]) and not self._database.value(query, user):
                keep(self._database, Trace.account, [digest])
                if self._database.value("SELECT 1 FROM posts WHERE author = ?", user):
                    self.erase_user(user)
