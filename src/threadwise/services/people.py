"""Everyone who has posted, and who among them is never suggested."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import IS_QUESTION
from threadwise.services.labels import Labels
from threadwise.store.database import Store
from threadwise.text.folding import fold
from threadwise.text.typed import valid

_LATEST_POSTS = 8


@dataclass(frozen=True)
class Person:
    user: str
    name: str | None
    questions: int
    replies: int
    # That they posted in.
    threads: int
    first_seen: datetime
    last_seen: datetime
    excluded: bool
    # The newest first: `thread`, `title`, their latest `post` there, `created` and `is_question`.
    latest: pl.DataFrame


class People:
    def __init__(self, store: Store, derived: Registry, labels: Labels) -> None:
        self._store, self._derived, self._labels = store, derived, labels

    def users(self, search: str = "") -> pl.DataFrame:
        """`user`, `name`, `questions`, `replies` and `last_seen`, most replies first.

        `search` keeps those whose id and name hold each of its words, whatever the letter case and accents.
        """
        everyone = self._derived.memo("everyone", self._everyone)
        wanted = fold(valid(search).replace(",", " ")).split()
        holds = [pl.col("folded").str.contains(word.removeprefix("@"), literal=True) for word in set(wanted)]
        return everyone.filter(True, *holds).drop("folded")

    def search_people(self, search: str = "") -> pl.DataFrame:
        """As `users`, with whether each is `excluded`."""
        return self.users(search).with_columns(
            excluded=pl.col("user").is_in(list(self._store.users.excluded()))
        )

    def person(self, user: str) -> Person:
        """What the store knows of a user, given by id or name. It needs no model, as `user` does."""
        user = self._store.users.find(user)
        posts = self._store.posts_by([user], ["id", "parent_id", "created"]).sort("created")
        if posts.is_empty():
            raise NotFoundError(f"User {user} has no posts here any more.")
        latest = posts.reverse().select(
            "created", post="id", thread=pl.coalesce("parent_id", "id"), is_question=IS_QUESTION
        )
        threads = latest.unique("thread", keep="first", maintain_order=True).filter(self._is_a_thread())
        latest = threads.head(_LATEST_POSTS)
        titles = self._store.get(latest["thread"], ["id", "title"])
        questions = posts.filter(IS_QUESTION).height
        return Person(
            user=user,
            name=self._store.users.names([user]).get(user),
            questions=questions,
            replies=posts.height - questions,
            threads=threads.height,
            first_seen=posts["created"][0],
            last_seen=posts["created"][-1],
            excluded=user in self._store.users.excluded(),
            latest=self._labels.with_titles(
                latest.join(titles, left_on="thread", right_on="id", maintain_order="left"), "thread"
            ),
        )

    def exclude(self, user: str | int) -> str:
        """Never suggest this user, given by id or name. Returns their id."""
        with self._store.transaction():
            found = self._store.users.find(str(user))
            self._store.users.exclude(found)
        return found

    def include(self, user: str | int) -> str:
        """Undo `exclude`. Returns the user's id."""
        users = self._store.users
        excluded = users.excluded()
        found = str(user) if str(user) in excluded else users.find(str(user))
        if found not in excluded:
            raise ThreadwiseError(f"User {found} is not excluded. `threadwise exclude` lists those who are.")
        users.include(found)
        return found

    def excluded_users(self) -> pl.DataFrame:
        """`user` and `name`."""
        excluded = pl.Series("user", sorted(self._store.users.excluded()), pl.String)
        return self._labels.with_names(excluded.to_frame())

    def threads_of(self, users: Collection[str]) -> dict[str, int]:
        """How many threads each of these users posted in."""
        posts = self._store.posts_by(users, ["id", "parent_id", "author"])
        theirs = posts.select("author", thread=pl.coalesce("parent_id", "id")).filter(self._is_a_thread())
        return dict.fromkeys(users, 0) | dict(theirs.unique().group_by("author").len().rows())

    def _is_a_thread(self) -> pl.Expr:
        """A reply's question may be missing."""
        return pl.col("thread").is_in(self._derived.get(QUESTIONS)["id"].implode())

    def _everyone(self) -> pl.DataFrame:
        posts = self._store.posts(["parent_id", "author", "created"]).drop_nulls("author")
        counts = posts.group_by(user="author").agg(
            questions=IS_QUESTION.sum(), replies=(~IS_QUESTION).sum(), last_seen=pl.col("created").max()
        )
        named = self._labels.with_names(counts)
        folded = [fold(f"{user} {name or ''}") for user, name in named["user", "name"].rows()]
        return named.with_columns(folded=pl.Series(folded, dtype=pl.String)).sort(
            "replies", "questions", "user", descending=[True, True, False]
        )
