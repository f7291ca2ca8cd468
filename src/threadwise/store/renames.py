"""Following users through changes of username and of name, and never back to an older one."""

import json
from collections import Counter
from dataclasses import dataclass

import polars as pl

from threadwise.store.changes import touch_threads
from threadwise.store.connections import Connections
from threadwise.store.digests import Digests
from threadwise.store.rows import AMONG, as_json
from threadwise.text.bots import is_bot

# Every table with a row about a user, under `author`.
USER_TABLES = ("names", "accounts", "former_names", "exclusions", "asks", "roster", "suspensions", "outbox")


@dataclass
class Renames:
    """For one merge, which shows the site `as_of` now if it `is_live`, or else of its newest post."""

    database: Connections
    site: int
    change: int
    is_live: bool
    as_of: int

    def __post_init__(self) -> None:
        self._digests = Digests(self.database)
        self.changed_any = False

    def follow(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts under their authors' present usernames, once any new ones have been taken over."""
        signed = posts.drop_nulls(["account", "author"]).sort("created", maintain_order=True)
        given = dict(signed.select("account", "author").iter_rows())
        known = self._known(given) if given else {}
        if given.keys() - known.keys():
            known |= self._welcome(signed, given, known)
        present = {
            account: self._settle(account, author, known.get(account), signed.filter(account=account)["id"])
            if account not in known or known[account][0] != author
            else author
            for account, author in given.items()
        }
        if given:
            self.database.execute(
                f"UPDATE accounts SET named_at = max(named_at, ?) WHERE site = ? AND account {AMONG}",
                *(self.as_of, self.site, as_json(one for one in given if present[one] == given[one])),
            )
        former = {} if self.is_live else self._former(posts.filter(pl.col("account").is_null())["author"])
        if not former and present == given and signed["author"].n_unique() == len(given):
            return posts
        author = pl.when(pl.col("author").is_not_null()).then(
            pl.coalesce(
                pl.col("account").replace_strict(present, default=None, return_dtype=pl.String),
                pl.col("author").replace(former),
            )
        )
        # A name that came with an old username is as old.
        name = pl.when(author.eq_missing(pl.col("author"))).then("author_name")
        return posts.with_columns(author=author, author_name=name)

    def apply_names(self, names: str) -> None:
        """Take display names from the query `names`, of `author` and `name`."""
        database = self.database
        differing = database.rows(
            f"SELECT author, new.name, old.name, named_at FROM ({names}) AS new JOIN names AS old "
            "USING (author) WHERE new.name != old.name"
        )
        for author, name, old, named_at in differing:
            if self._is_newer(named_at, self._digests.name(name), author):
                database.execute("DELETE FROM names WHERE author = ?", author)
                self._note_former(self._digests.name(old), author, is_username=False)
                touch_threads(database, self.change, "author = ?", author)
        first_names = database.rows(
            f"SELECT author, name FROM ({names}) WHERE author NOT IN (SELECT author FROM names)"
        )
        # Of a first name, nothing that is derived rests on more than whether it is a bot's.
        if bots := [author for author, name in first_names if is_bot(name)]:
            touch_threads(database, self.change, f"author {AMONG}", as_json(bots))
        database.execute(
            f"""INSERT INTO names SELECT author, name, ? FROM ({names}) WHERE true
            ON CONFLICT DO UPDATE SET named_at = max(named_at, excluded.named_at)
            WHERE name = excluded.name""",
            self.as_of,
        )
        self.changed_any |= bool(first_names)

    def _welcome(
        self, signed: pl.DataFrame, given: dict[str, str], known: dict[str, tuple[str, int]]
    ) -> dict[str, tuple[str, int]]:
        """Add, all at once, the new accounts that need no settling: neither username nor post is known."""
        database, claims = self.database, Counter(given.values())
        new = {account: author for account, author in given.items() if account not in known}
        query = f"SELECT author FROM accounts WHERE author {AMONG}"
        claims.update(database.column(query, as_json(new.values())))
        theirs = signed.select("id", "account").filter(pl.col("account").is_in(list(new)))
        stored = database.column(f"SELECT id FROM posts WHERE id {AMONG}", as_json(theirs["id"]))
        met = set(theirs.filter(pl.col("id").is_in(stored))["account"])
        plain = {
            account: author for account, author in new.items() if claims[author] == 1 and account not in met
        }
        statement = "INSERT INTO accounts SELECT ?, key, value, ? FROM json_each(?)"
        database.execute(statement, self.site, self.as_of, json.dumps(plain))
        return {account: (author, self.as_of) for account, author in plain.items()}

    def _settle(self, account: str, author: str, known: tuple[str, int] | None, posts: pl.Series) -> str:
        """The present username of an account that is new here, or that comes with another than it had."""
        stored = self.database.column(
            f"SELECT DISTINCT author FROM posts WHERE id {AMONG} AND author NOT NULL", as_json(posts)
        )
        known = known or self._before_accounts(author, stored)
        if known and not self._is_newer(known[1], self._digests.user(author), known[0]):
            present = known[0]
        else:
            present = self._make_way(account, author)
            if known:
                self._rename(known[0], present)
        self.database.execute(
            "INSERT INTO accounts VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(self.site, account, present, known[1] if known else self.as_of),
        )
        return present

    def _before_accounts(self, author: str, stored: list[str]) -> tuple[str, int] | None:
        """The user whom these very posts were stored under, by a source that gave no account numbers."""
        value = self.database.value
        if len(stored) != 1 or value("SELECT 1 FROM posts WHERE author = ?", author):
            return None
        if value("SELECT 1 FROM accounts WHERE author = ?", stored[0]):
            return None
        named_at = value("SELECT named_at FROM names WHERE author = ?", stored[0])
        return stored[0], (
            named_at or value("SELECT max(created) FROM posts WHERE author = ?", stored[0])
        ) + 1

    def _make_way(self, account: str, author: str) -> str:
        """A username that two accounts have had stays with the later. The other's is numbered."""
        query = "SELECT account, named_at FROM accounts WHERE site = ? AND author = ? AND account != ?"
        for holder, named_at in self.database.rows(query, self.site, author, account):
            if self.as_of < named_at:
                return f"{author}~{account}"
            self._rename(author, f"{author}~{holder}")
        return author

    def _rename(self, old: str, new: str) -> None:
        database = self.database
        database.execute("DELETE FROM names WHERE author = ?", old)
        database.execute("UPDATE posts SET author = ?, changed = ? WHERE author = ?", new, self.change, old)
        for table in USER_TABLES:
            database.execute(f"UPDATE OR REPLACE {table} SET author = ? WHERE author = ?", new, old)
        self._note_former(self._digests.user(old), new, is_username=True)

    def _is_newer(self, named_at: int, digest: str, author: str) -> bool:
        """Two files may end with the same post, and then a name that was given up is the older."""
        if self.as_of != named_at:
            return self.as_of > named_at
        query = "SELECT 1 FROM former_names WHERE digest = ? AND author = ?"
        return self.is_live or not self.database.value(query, digest, author)

    def _note_former(self, digest: str, author: str, *, is_username: bool) -> None:
        self.database.execute("REPLACE INTO former_names VALUES (?, ?, ?)", digest, author, is_username)
        self.changed_any = True

    def _known(self, accounts: dict[str, str]) -> dict[str, tuple[str, int]]:
        query = f"SELECT account, author, named_at FROM accounts WHERE site = ? AND account {AMONG}"
        return {row[0]: row[1:] for row in self.database.rows(query, self.site, as_json(accounts))}

    def _former(self, authors: pl.Series) -> dict[str, str]:
        """The present username for each of these that was given up, and that nobody has taken since."""
        former = dict(self.database.rows("SELECT digest, author FROM former_names WHERE is_username"))
        if not former:
            return {}
        digests = {author: self._digests.user(author) for author in authors.drop_nulls().unique().to_list()}
        return {
            author: former[digest]
            for author, digest in digests.items()
            if digest in former and not self.database.value("SELECT 1 FROM accounts WHERE author = ?", author)
        }
