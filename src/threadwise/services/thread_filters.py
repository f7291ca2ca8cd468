"""Choosing threads: the filters that lists and search share."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypedDict

import polars as pl

from threadwise.derived.questions import OUTLINES
from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.insights.activity import had_an_answer
from threadwise.period import TICK
from threadwise.posts import TimeLike, between, to_time
from threadwise.services.activity import Activities
from threadwise.services.categories import Categories
from threadwise.services.labels import Labels, topic_index
from threadwise.store.database import Store


class Filters(TypedDict, total=False):
    ids: Collection[str] | None
    topic: int | None
    category: str | None
    user: str | None
    asked_by: str | None
    answered_by: str | None
    since: TimeLike | None
    until: TimeLike | None
    questions: bool
    unanswered: bool


@dataclass(frozen=True)
class ThreadFilters:
    store: Store
    derived: Registry
    labels: Labels
    categories: Categories
    activities: Activities

    def chosen(
        self,
        *,
        ids: Collection[str] | None = None,
        topic: int | None = None,
        category: str | None = None,
        user: str | None = None,
        asked_by: str | None = None,
        answered_by: str | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        questions: bool = False,
        unanswered: bool = False,
    ) -> pl.DataFrame:
        """The outlines of the threads that pass, newest first, with their `topic` and the user's `post`."""
        found = self.derived.get(OUTLINES).reverse().drop("category")
        found = found.join(self.categories.of_threads(), on="id", maintain_order="left")
        found = self.labels.with_topics(found, "id").with_columns(post=pl.lit(None, pl.String))
        if ids is not None:
            found = found.filter(pl.col("id").is_in(pl.Series(map(str, ids), dtype=pl.String).implode()))
        if topic is not None:
            found = found.filter(topic=topic_index(self.derived.get(TOPICS).model, topic) + 1)
        if category is not None:
            found = found.filter(category=self.categories.find(category))
        if user is not None:
            found = _at(found, self._posts_of(user))
        if asked_by is not None:
            found = _at(found, self._posts_of(asked_by).filter(pl.col("post") == pl.col("id")))
        if answered_by is None:
            found = found.filter(between("created", since, until))
        else:
            found = _at(found, self._answers_of(answered_by).filter(between("created", since, until)))
        if (questions or unanswered) and found.height:
            now = self.store.require_newest()
            counted = self.activities.of(found["id"], now).threads.filter("is_question")
            if unanswered:
                counted = counted.filter(~had_an_answer(to_time(until) - TICK if until else now))
            found = found.filter(pl.col("id").is_in(counted["thread"].implode()))
        return found

    def _posts_of(self, user: str) -> pl.DataFrame:
        """Their first post in each thread."""
        posts = self.store.posts_by([self.store.users.find(str(user))], ["id", "parent_id", "created"])
        posts = posts.select("created", post="id", id=pl.coalesce("parent_id", "id"))
        return posts.sort(pl.col("post") != pl.col("id"), "created").unique("id", keep="first")

    def _answers_of(self, user: str) -> pl.DataFrame:
        """Their first answer to each of other people's questions."""
        user = self.store.users.find(str(user))
        activity = self.activities.of(self._posts_of(user)["id"], self.store.require_newest())
        return activity.answers.filter(user=user).select("post", id="thread", created="posted")


def _at(threads: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """The threads of these posts, each with its post."""
    return threads.drop("post").join(posts.select("id", "post"), on="id", maintain_order="left")
