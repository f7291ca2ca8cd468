"""The topics, and who is active in each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.posts import IS_QUESTION
from threadwise.routing.paper import best_first
from threadwise.services.labels import Labels, topic_index
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store
from threadwise.topics.model import TopicModel
from threadwise.topics.users import UserTopics

_THREADS_COMPARED = 300


@dataclass(frozen=True)
class Topic:
    topic: int
    label: str
    posts: int
    words: list[str]
    tags: list[str]
    # The most active: user, name, posts, answers, and activity (Equation 7).
    users: pl.DataFrame
    # The most typical: id, title, created, replies, url.
    threads: pl.DataFrame


class Topics:
    def __init__(self, store: Store, derived: Registry, labels: Labels, statuses: Statuses) -> None:
        self._store, self._derived, self._labels, self._statuses = store, derived, labels, statuses

    def topics(self) -> pl.DataFrame:
        """Every topic that is shown, by number: `topic`, `label`, `posts`, `words` and `tags`."""
        model = self._derived.get(TOPICS).model
        names = pl.List(pl.String)
        table = {
            "topic": range(model.topic_count),
            "posts": model.sizes,
            "words": pl.Series(model.top_words, dtype=names),
            "tags": pl.Series(model.top_tags, dtype=names),
        }
        return self._labels.numbered(pl.DataFrame(table))

    def topic(self, topic: int, n: int = 10) -> Topic:
        """One topic, with its `n` most active users and most typical threads."""
        model = self._derived.get(TOPICS).model
        index = topic_index(model, topic)
        counts = model.posts.lazy().filter(topic=index).drop_nulls("author").group_by("author").len()
        ids = counts.sort("len", "author", descending=[True, False]).head(n).collect()["author"].to_list()
        users = UserTopics(model, among=ids)
        rows, theirs = [users.row_of[user] for user in ids], users.posts.filter(topic=index)
        answers = Counter(self._statuses.answers_among(theirs)["author"])
        active = pl.DataFrame(
            {
                "user": pl.Series(ids, dtype=pl.String),
                "posts": users.post_counts[rows, index].astype(np.int64),
                "answers": pl.Series([answers[user] for user in ids], dtype=pl.Int64),
                "activity": users.activity[rows, index].astype(np.float64),
            }
        )
        return Topic(
            **self.topics().filter(topic=topic).row(0, named=True),
            users=self._labels.with_names(active),
            threads=self._typical_threads(model, index, n),
        )

    def topics_of(self, text: str, tags: Sequence[str] = ()) -> pl.DataFrame:
        """The topics of a text that need not be a post, likeliest first. Empty if no word or tag is known."""
        model = self._derived.get(TOPICS).model
        words, known_tags = model.encoder.encode_one(None, text, tags)
        chances = model.post_topics(words, known_tags)[0].astype(np.float64)
        table = pl.DataFrame({"topic": range(model.topic_count), "probability": chances})
        likely = table.filter(pl.col("probability") >= 0.01, len(words.items) + len(known_tags.items) > 0)
        return self._labels.numbered(likely.sort("probability", descending=True))

    def _typical_threads(self, model: TopicModel, index: int, n: int) -> pl.DataFrame:
        """Of the threads that keep to the topic, those whose titles are most particular to it."""
        on_topic = pl.col("topic") == index
        threads = (
            model.posts.filter(
                pl.col("thread").is_in(model.posts.filter(IS_QUESTION, on_topic)["id"].implode())
            )
            .group_by(id="thread")
            .agg(
                replies=pl.len().cast(pl.Int64) - 1,
                support=(on_topic.cast(pl.Int32) * 3 - 2).sum().clip(upper_bound=4),
            )
            .sort("support", "replies", "id", descending=True)
            .head(_THREADS_COMPARED)
        )
        shown = self._store.get(threads["id"], ["id", "title", "created", "url"]).join(
            threads, on="id", maintain_order="right"
        )
        words = model.encoder.vocabulary.encode(shown["title"].fill_null(""))
        rates = model.word_probabilities
        lifts = np.log(rates[:, [index]] / rates.mean(axis=1, keepdims=True))
        # Common words of the topic make a title typical; rare ones only make it odd.
        scores = words.sums(lifts * rates[:, [index]] ** 0.25)[:, 0] / (words.lengths + 3)
        shown = shown[best_first(scores, len(scores))].filter(
            pl.col("title").is_first_distinct() | pl.col("title").is_null()
        )
        return shown.head(n).select("id", "title", "created", "replies", "url")
