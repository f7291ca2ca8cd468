"""What a TTEA model says of its users: interest, activity and expertise."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.posts import HELPS_ANOTHER
from threadwise.topics.corpus import score_levels
from threadwise.topics.model import TopicModel, normalised

# How many answers at the topic's usual level are added to each user's own.
_SHRINKAGE = 5.0


class UserTopics:
    """Tables are (users, topics), with users in the order of `ids`.

    Given `among`, they have only those users' rows, which cost far less than everyone's and are the same.
    """

    def __init__(self, model: TopicModel, among: Collection[str] | None = None) -> None:
        self.model, self._among = model, among

    @cached_property
    def ids(self) -> list[str]:
        return self._authors.to_list()

    @cached_property
    def posts(self) -> pl.DataFrame:
        """These users', with their `user` row and their `level`: from 1, or 0 with no score."""
        rows = self._authors.to_frame().with_columns(user=pl.int_range(pl.len()))
        return self._with_levels(self._theirs).join(rows, on="author", maintain_order="left")

    @cached_property
    def _theirs(self) -> pl.DataFrame:
        posts = self.model.posts
        return posts if self._among is None else posts.filter(pl.col("author").is_in(list(self._among)))

    @cached_property
    def _authors(self) -> pl.Series:
        return self._theirs["author"].drop_nulls().unique().sort()

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {user: row for row, user in enumerate(self.ids)}

    @cached_property
    def post_counts(self) -> NDArray[np.float32]:
        return self._tally(self.posts)

    @cached_property
    def answer_counts(self) -> NDArray[np.float32]:
        """Replies to other people's questions."""
        return self._tally(self.posts.filter(HELPS_ANOTHER))

    @cached_property
    def interest(self) -> NDArray[np.float32]:
        """Equation 2: each user's shares of the topics."""
        return normalised(self.post_counts + self.model.settings.priors.interest * self.model.is_live, axis=1)

    @cached_property
    def activity(self) -> NDArray[np.float32]:
        """Equation 7: each topic's shares of the users, which unlike `interest` compares across users."""
        settings = self.model.settings
        # A prior for each of thousands of users would outweigh all that a topic's regulars have written.
        prior = settings.priors.interest if settings.preset == "paper" else 0.01
        authors = self.model.posts["author"]
        everyone = authors.n_unique() - authors.has_nulls()
        totals = self._by_topic(self.model.posts["topic"].filter(authors.is_not_null())) + prior * everyone
        return np.asarray((self.post_counts + prior) / totals, np.float32)

    @cached_property
    def expertise(self) -> NDArray[np.float32]:
        """Equation 19: the expected level, from 1.

        As printed it gives the middle level to a user with no posts, which beats nearly everyone who has
        some. So by default only answers count, shrunk towards the topic's usual level.
        """
        settings = self.model.settings
        scored = self.posts.filter(pl.col("level") > 0)
        if settings.preset == "paper":
            weight = settings.levels * settings.priors.level
            middle = np.float32((settings.levels + 1) / 2)
            return (self._tally(scored, "level") + weight * middle) / (self._tally(scored) + weight)
        scored = scored.filter(HELPS_ANOTHER)
        sums, counts = self._tally(scored, "level"), self._tally(scored)
        answers = self.model.posts.lazy().filter(HELPS_ANOTHER).select("topic", "score").drop_nulls()
        topics, levels = self._with_levels(answers.collect())["topic", "level"]
        usual = (self._by_topic(topics, levels) + 1) / (self._by_topic(topics) + 1)
        return np.asarray((sums + _SHRINKAGE * usual) / (counts + _SHRINKAGE))

    def _with_levels(self, posts: pl.DataFrame) -> pl.DataFrame:
        model = self.model
        return posts.with_columns(
            level=score_levels(posts["score"], model.settings.levels, model.highest_score) + 1
        )

    def _by_topic(self, topics: pl.Series, weights: pl.Series | None = None) -> NDArray[np.float32]:
        sums = np.bincount(
            topics.to_numpy(), None if weights is None else weights.to_numpy(), self.model.topic_count
        )
        return sums.astype(np.float32)

    def _tally(self, posts: pl.DataFrame, weight: str | None = None) -> NDArray[np.float32]:
        shape = len(self.ids), self.model.topic_count
        cells = posts["user"].to_numpy() * shape[1] + posts["topic"].to_numpy()
        sums = np.bincount(cells, weight and posts[weight].to_numpy(), shape[0] * shape[1])
        return sums.reshape(shape).astype(np.float32)
