"""Putting users' names, topics' labels and stand-in titles on results."""

from collections.abc import Iterable

import polars as pl

from threadwise.derived.bots import bots_among
from threadwise.derived.question_topics import QUESTION_TOPICS, QuestionTopics
from threadwise.derived.registry import Registry
from threadwise.errors import NotFittedError, NotFoundError
from threadwise.store.database import Store
from threadwise.threads.titles import stand_in_title
from threadwise.topics.model import TopicModel


class Labels:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def has_topics(self) -> bool:
        return self._topics() is not None

    def topic_labels(self) -> dict[int, str]:
        """Of the topics that are shown, by their numbers from 1."""
        if (topics := self._topics()) is None:
            return {}
        return {topic + 1: topics.tables.labels[topic] for topic in topics.tables.shown}

    def with_topics(self, frame: pl.DataFrame, thread: str = "thread") -> pl.DataFrame:
        """With the `topic`, from 1, of each thread's question, or none where that is hidden."""
        if frame.is_empty() or (topics := self._topics()) is None:
            return frame.with_columns(topic=pl.lit(None, pl.Int64))
        found = topics.shown_topics(frame[thread]).rename({"id": thread})
        return frame.join(found, on=thread, how="left", maintain_order="left")

    def with_labels(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With each `topic`'s `label` after it."""
        label = frame["topic"].replace_strict(self.topic_labels(), default=None, return_dtype=pl.String)
        return _inserted(frame, "topic", label.alias("label"))

    def numbered(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A frame whose `topic` counts from 0, as users see it: first, from 1, and with its `label`.

        The rows of topics that are hidden or gone are left out.
        """
        numbered = frame.select(pl.col("topic").cast(pl.Int64) + 1, pl.exclude("topic"))
        return self.with_labels(numbered).filter(pl.col("label").is_not_null() | pl.col("topic").is_null())

    def with_names(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With each `user`'s `name` after it, where the source gave one."""
        names = self._store.users.names(frame["user"].drop_nulls().unique())
        return _inserted(
            frame, "user", pl.Series("name", [names.get(user) for user in frame["user"]], pl.String)
        )

    def with_titles(self, frame: pl.DataFrame, thread: str) -> pl.DataFrame:
        """With a question's opening words for each missing `title`."""
        bodies = self._store.get(frame.filter(pl.col("title").is_null())[thread], ["id", "body"])
        openings = {id: stand_in_title(body) for id, body in bodies.rows()}
        stand_ins = pl.col(thread).replace_strict(openings, default=None, return_dtype=pl.String)
        return frame.with_columns(pl.coalesce("title", stand_ins))

    def bots_among(self, users: Iterable[str | None]) -> set[str]:
        return bots_among(self._store, pl.Series(list(users), dtype=pl.String))

    def _topics(self) -> QuestionTopics | None:
        """None before a fit."""
        try:
            return self._derived.get(QUESTION_TOPICS)
        except NotFittedError:
            return None


def topic_index(model: TopicModel, topic: int) -> int:
    if not 1 <= topic <= model.topic_count:
        raise NotFoundError(f"There is no topic {topic}. They run from 1 to {model.topic_count}.")
    if (into := model.merged.get(topic - 1)) is not None:
        raise NotFoundError(f"Topic {topic} has been merged into topic {into + 1}.")
    if topic - 1 in model.hidden:
        raise NotFoundError(f"Topic {topic} is hidden. Restore it to see it.")
    if not model.is_live[topic - 1]:
        raise NotFoundError(f"Topic {topic} is gone: a fit merged it into another, or left no post in it.")
    return topic - 1


def _inserted(frame: pl.DataFrame, after: str, column: pl.Series) -> pl.DataFrame:
    return frame.clone().insert_column(frame.get_column_index(after) + 1, column)
