"""A fitted TTEA model: its word and tag tables, and the topic of every post."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.state import State
from threadwise.text.bags import Bags
from threadwise.topics.corpus import Encoder
from threadwise.topics.quality import top_items, top_own_words
from threadwise.topics.settings import TopicSettings

POST_COLUMNS = ("id", "parent_id", "thread", "author", "asker", "posted", "score", "accepted")


@dataclass(frozen=True)
class TopicModel:
    """Topics are numbered from 0 here, and from 1 wherever users see them. A fresh fit numbers them by size.

    A number is never given twice, so a topic that is gone leaves an empty column in every table.

    Everything about users and time is counted from `posts`, which has `POST_COLUMNS` and `topic`.
    """

    settings: TopicSettings
    encoder: Encoder
    word_counts: NDArray[np.int32]  # (words, topics)
    tag_counts: NDArray[np.int32]  # (tags, topics)
    highest_score: int
    sweeps: int
    posts: pl.DataFrame
    # (words,): the uses that belong to no topic. Empty where every word belongs to its post's topic.
    background: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    # Each topic's label from its titles, or "".
    phrases: list[str] = field(default_factory=list)
    # The topics that are gone.
    retired: list[int] = field(default_factory=list)
    # The rest is not saved. Those of them whose posts went to one other topic, with that topic.
    merged: dict[int, int] = field(default_factory=dict)
    # Whether its fit went on from an earlier one.
    is_continued: bool = False
    names: dict[int, str] = field(default_factory=dict)
    hidden: frozenset[int] = frozenset()

    @property
    def topic_count(self) -> int:
        """How many numbers have been given out."""
        return int(self.word_counts.shape[1])

    @cached_property
    def is_live(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(self.topic_count), self.retired)

    @cached_property
    def shown(self) -> list[int]:
        """The topics that are neither gone nor hidden."""
        return [topic for topic in np.flatnonzero(self.is_live).tolist() if topic not in self.hidden]

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.bincount(self.posts["topic"].to_numpy(), minlength=self.topic_count)

    @cached_property
    def word_probabilities(self) -> NDArray[np.float32]:
        """Equation 4, as (words, topics)."""
        priors = self.settings.word_priors(self.word_counts.sum(axis=1))
        return normalised(self.word_counts + priors[:, None], axis=0)

    @cached_property
    def word_chances(self) -> NDArray[np.float32]:
        """(words, topics): the chance of a word in a topic's post, from the topic or the background."""
        if not self.background.any():
            return self.word_probabilities
        own, background = self.word_counts.sum(), self.background.sum()
        mixed = self.word_probabilities * own + self.background[:, None]
        return np.asarray(mixed / (own + background), np.float32)

    @cached_property
    def tag_probabilities(self) -> NDArray[np.float32]:
        """Equation 3, as (tags, topics)."""
        return normalised(self.tag_counts + self.settings.priors.tag, axis=0)

    def log_likelihoods(self, words: Bags, tags: Bags) -> NDArray[np.float32]:
        """(posts, topics) log p(words, tags | topic), from the word and tag tables alone."""
        word_logs, tag_logs = self._logs
        return words.sums(word_logs) + tags.sums(tag_logs)

    def post_topics(self, words: Bags, tags: Bags) -> NDArray[np.float32]:
        """(posts, topics) chances for unseen posts. One with nothing known gets the topics' sizes."""
        logs = self.log_likelihoods(words, tags) + np.log(self.sizes + 1, dtype=np.float32)
        logs[:, self.retired] = -np.inf
        return normalised(np.exp(logs - logs.max(axis=1, keepdims=True)), axis=1)

    @cached_property
    def top_word_ids(self) -> NDArray[np.int64]:
        return top_own_words(self.word_counts) if len(self.background) else top_items(self.word_counts)

    @cached_property
    def top_words(self) -> list[list[str]]:
        return _named(self.top_word_ids, self.encoder.vocabulary.words)

    @cached_property
    def top_tags(self) -> list[list[str]]:
        return _named(top_items(self.tag_counts, 5, contrast=1), self.encoder.tags)

    @cached_property
    def labels(self) -> list[str]:
        """What each topic is called, which no other is: its name, its titles' phrases, or its top words."""
        labels, taken = [], {name.casefold() for name in self.names.values()}
        for topic in range(self.topic_count):
            label = self.names.get(topic) or "".join(self.phrases[topic : topic + 1])
            label = label or ", ".join((self.top_words[topic] or self.top_tags[topic])[:3]) or "no words"
            if topic not in self.names and label.casefold() in taken:
                label = f"{label} ({topic + 1})"
            taken.add(label.casefold())
            labels.append(label)
        return labels

    def parts_of(self, topic: int) -> list[int]:
        """It, and those that were merged into it."""
        return [topic, *(part for part, into in self.merged.items() if into == topic)]

    def without_posts(self) -> "TopicModel":
        """With only each post's `topic`, which is all that placing another post reads."""
        return replace(self, posts=self.posts.select("topic"))

    def with_likeliest(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Posts from `in_threads`, each with its likeliest `topic`."""
        unseen = self.encoder.encode(posts)
        likeliest = self.post_topics(unseen.words, unseen.tags).argmax(axis=1).astype(np.int16)
        return unseen.posts.with_columns(topic=likeliest)

    def updated(
        self, posts: pl.DataFrame, changed: Collection[str], stale: pl.Expr, fitted: "TopicModel"
    ) -> "TopicModel":
        """The model with its `stale` posts replaced by `posts`, from `in_threads`.

        Those that are new to it or `changed` get their likeliest topic in the model as it was `fitted`, so
        it does not depend on which posts were taken in before. The word and tag tables stay.
        """
        known = self.posts.filter(stale, ~pl.col("id").is_in(list(changed))).select("id", "topic")
        posts = posts.join(known, on="id", how="left", maintain_order="left")
        parts = [
            self.posts.filter(~stale),
            posts.drop_nulls("topic"),
            fitted.with_likeliest(posts.filter(pl.col("topic").is_null())),
        ]
        return replace(self, posts=pl.concat([part.select(*POST_COLUMNS, "topic") for part in parts]))

    def to_state(self) -> State:
        return {
            "settings": asdict(self.settings),
            "encoder": self.encoder.to_state(),
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
        }

    @classmethod
    def from_state(cls, state: State) -> "TopicModel":
        plain = {name: state[name] for name in _PLAIN_FIELDS if name in state}
        return cls(TopicSettings(**state["settings"]), Encoder.from_state(state["encoder"]), **plain)

    @cached_property
    def _logs(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return np.log(self.word_chances), np.log(self.tag_probabilities)


_PLAIN_FIELDS = (
    "word_counts",
    "tag_counts",
    "highest_score",
    "sweeps",
    "posts",
    "background",
    "phrases",
    "retired",
)


def normalised(weights: NDArray[np.floating], axis: int) -> NDArray[np.float32]:
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True), np.float32)


def _named(top: NDArray[np.int64], names: list[str]) -> list[list[str]]:
    return [[names[item] for item in items if item >= 0] for items in top.tolist()]
