"""Users' names, finding a user by one, and who is never suggested."""

from collections.abc import Iterable

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.store.connections import Connections
from threadwise.store.rows import AMONG, as_json

_IDS_SHOWN = 10


class Users:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def names(self, users: Iterable[str]) -> dict[str, str]:
        """The display names of those of these users who have one."""
        return dict(
            self._database.rows(f"SELECT author, name FROM names WHERE author {AMONG}", as_json(users))
        )

    def has_names(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM names LIMIT 1"))

    def handles(self, users: Iterable[str]) -> dict[str, str]:
        """What each is mentioned by: their username where the site has those, and otherwise their name."""
        users = list(users)
        accounts = self._database.rows(
            f"SELECT author, account FROM accounts WHERE author {AMONG}", as_json(users)
        )
        usernames = {user: user for user, account in accounts if user.rpartition(":")[2] != account}
        return {user: user for user in users} | self.names(users) | usernames

    def has_posts(self, user: str) -> bool:
        return bool(
            self._database.value(f"SELECT 1 FROM posts WHERE author {AMONG} LIMIT 1", as_json([user]))
        )

    def without_posts(self, users: Iterable[str]) -> set[str]:
        query = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM posts WHERE author = value)"
        return set(self._database.column(query, as_json(users)))

    def find(self, user: str) -> str:
        """The id of the user with this id or, failing that, with this name in any letter case."""
        if self.has_posts(user):
            return user
        alike = self.called(user)
        found = [author for author, name in alike.items() if name == user] or list(alike)
        if len(found) > 1:
            raise ThreadwiseError(
                f"{len(found)} users are called {user!r}. Give one of their ids: {listed(found)}."
            )
        if not found:
            raise NotFoundError(f"No user has the id or name {user!r}. `threadwise experts` lists some.")
        return found[0]

    def called(self, name: str) -> dict[str, str]:
        """The users who have this name in any letter case, each with their own spelling of it."""
        rows = self._database.rows("SELECT author, name FROM names")
        return {author: spelt for author, spelt in rows if _is_like(spelt, name)}

    def ids_like(self, name: str) -> list[str]:
        """The users whose id, on their own site, is this in any letter case."""
        users = self._database.column("SELECT DISTINCT author FROM posts WHERE author NOT NULL")
        return [user for user in users if _is_like(user.rpartition(":")[2], name)]

    def bylines_like(self, name: str) -> dict[str, tuple[int, int]]:
        """Each spelling of this name on posts that have no user's id, with its questions and replies."""
        rows = self._database.rows(
            """SELECT author_name, count(*) - count(parent_id), count(parent_id) FROM posts
            WHERE author_name NOT NULL GROUP BY author_name"""
        )
        return {spelt: (questions, replies) for spelt, questions, replies in rows if _is_like(spelt, name)}

    def exclude(self, user: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO exclusions VALUES (?)", user)

    def include(self, user: str) -> None:
        self._database.execute("DELETE FROM exclusions WHERE author = ?", user)

    def excluded(self) -> set[str]:
        return set(self._database.column("SELECT author FROM exclusions"))


def listed(users: list[str]) -> str:
    return ", ".join(users[:_IDS_SHOWN]) + ", ..." * (len(users) > _IDS_SHOWN)


def _is_like(name: str, wanted: str) -> bool:
    return name.casefold() == wanted.strip().removeprefix("@").casefold()
