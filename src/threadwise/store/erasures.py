"""Erasing a user's posts, and keeping them out when a source offers them again.

What is kept for that is the ids of the erased posts, and salted digests of the user's ids and names.
"""

import json
import secrets
from collections.abc import Iterable
from enum import StrEnum

import polars as pl

from threadwise.sources.protocol import TRACES, Cursor
from threadwise.store.changes import delete_posts, next_change
from threadwise.store.connections import Connections
from threadwise.store.digests import Digests
from threadwise.store.renames import USER_TABLES
from threadwise.store.rows import AMONG, as_json
from threadwise.text.quotations import SIGNS_OF_QUOTING, without_quotations

_BLANKED = (
    *("author", "account", "author_name", "score", "accepted", "is_answer"),
    *("tags", "category", "title", "url"),
)


class _Kind(StrEnum):
    user = "user"
    account = "account"
    # Any name that they went by. It finds quotations of them, and makes a repeated command harmless.
    name = "name"
    # The name on their posts, which is all that a source gives once their account is deleted.
    byline = "byline"
    # A byline that was all there ever was of them.
    only_byline = "only byline"


class Erasures:
    """Its writes belong in a transaction."""

    def __init__(self, database: Connections) -> None:
        self._database = database
        self._digests = Digests(database)

    def any(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM erased_users LIMIT 1"))

    def has_user(self, user: str) -> bool:
        return bool(self._among([self._digests.user(user)]))

    def has_name(self, name: str) -> bool:
        return bool(self._among([self._digests.name(name)]))

    def erased_posts(self) -> list[str]:
        return self._database.column("SELECT id FROM erased_posts")

    def erase_user(self, user: str) -> None:
        database, digests = self._database, self._digests
        username = user.rpartition(":")[2]
        names = database.column("SELECT name FROM names WHERE author = ?", user)
        accounts = database.rows("SELECT site, account FROM accounts WHERE author = ?", user)
        self._keep(_Kind.user, [digests.user(user)])
        self._keep(_Kind.account, [digests.account(*account) for account in accounts])
        self._keep(_Kind.name, map(digests.name, names if username.isdigit() else [*names, username]))
        self._keep(_Kind.byline, map(digests.byline, names))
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
        self._keep(_Kind.name, [self._digests.name(name)])
        self._keep(_Kind.only_byline, [self._digests.byline(name)])
        self._erase(self._database.column("SELECT id FROM posts WHERE author_name = ?", name))

    def apply_again(self) -> None:
        """After the posts were replaced by those of a backup, which may be from before some erasures."""
        database, digests = self._database, self._digests
        users = {digests.user(user): user for user in database.column("SELECT DISTINCT author FROM posts")}
        for site, account, user in database.rows("SELECT site, account, author FROM accounts"):
            users[digests.account(site, account)] = user
        users |= {digests.user(user): user for user in database.column("SELECT author FROM names")}
        for user in {users[digest] for digest in self._among(users)}:
            self.erase_user(user)
        bylines = database.column("SELECT DISTINCT author_name FROM posts WHERE author_name NOT NULL")
        for name in bylines:
            if self._among([digests.byline(name)], _Kind.only_byline):
                self.erase_byline(name)
        self._erase(self.erased_posts())

    def erase_quotations(self) -> int:
        """Cut what is attributed to any forgotten user from other people's posts, and say from how many."""
        database, edited = self._database, 0
        signs = " OR ".join(["instr(lower(body), ?)"] * len(SIGNS_OF_QUOTING))
        with database.reading() as connection:
            quoting = connection.execute(f"SELECT position, body FROM bodies WHERE {signs}", SIGNS_OF_QUOTING)
            cut = [(at, text) for at, body in quoting if (text := self._unquoted(body)) != body]
        change = next_change(database) if cut else 0
        for position, body in cut:
            database.execute("UPDATE bodies SET body = nullif(?, '') WHERE position = ?", body, position)
            edited += database.execute("UPDATE posts SET changed = ? WHERE position = ?", change, position)
        return edited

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
        by_user = pl.col("author").is_in([users[digest] for digest in self._among(users)])
        self._learn_accounts(posts.filter(was_erased | by_user), site)
        accounts = {digests.account(site, one): one for one in posts["account"].drop_nulls().unique()}
        by_account = pl.col("account").is_in([accounts[digest] for digest in self._among(accounts)])
        unsigned = posts.filter(pl.col("author").is_null()).drop_nulls(["id", "author_name"])
        bylines = {digests.byline(name): name for name in unsigned["author_name"].unique()}
        named = unsigned.filter(pl.col("author_name").is_in([bylines[one] for one in self._among(bylines)]))
        # One that was there when they were erased, and stayed, is a namesake's.
        stored = self._database.column(f"SELECT id FROM posts WHERE id {AMONG}", as_json(named["id"]))
        by_name = pl.col("id").is_in(list({*named["id"]} - {*stored}))
        return posts.select((was_erased | by_user | by_account | by_name).fill_null(False)).to_series()

    def without_echoes(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Other people's posts lose their quotations of the forgotten.

        Replies to an erased question lose their link and title too, either of which may repeat its title.
        """
        echoes = pl.col("parent_id").is_in(self.posts_among(posts["parent_id"].drop_nulls().unique()))
        bodies = posts["body"]
        if len(rows := bodies.str.contains_any(SIGNS_OF_QUOTING, ascii_case_insensitive=True).arg_true()):
            unquoted = [self._unquoted(body) or None for body in bodies.gather(rows)]
            bodies = bodies.clone().scatter(rows, pl.Series(unquoted, dtype=pl.String))
        return posts.with_columns(pl.when(~echoes.fill_null(False)).then(pl.col("url", "title")), bodies)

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
        self.erase_posts(posts, change)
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
            if not self._among([digest]) and not self._database.value(query, user):
                self._keep(_Kind.account, [digest])
                if self._database.value("SELECT 1 FROM posts WHERE author = ?", user):
                    self.erase_user(user)

    def _unquoted(self, body: str) -> str:
        return without_quotations(body, lambda name: self.has_name(name) or self._is_username(name))

    def _is_username(self, name: str) -> bool:
        return not name.isdigit() and self.has_user(name)

    def _keep(self, kind: _Kind, digests: Iterable[str]) -> None:
        self._database.execute(
            "INSERT OR IGNORE INTO erased_users SELECT value, ? FROM json_each(?)", kind, as_json(digests)
        )

    def _among(self, digests: Iterable[str], kind: _Kind | None = None) -> list[str]:
        query = f"SELECT digest FROM erased_users WHERE digest {AMONG} AND kind = ifnull(?, kind)"
        return self._database.column(query, as_json(digests), kind)
