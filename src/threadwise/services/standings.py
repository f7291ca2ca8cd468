"""Where users stand in each topic. A person's page and a topic's both read this, so they cannot disagree."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.derived.router import ROUTER
from threadwise.derived.topics import TOPICS
from threadwise.insights.people import Expertise, expertise_of
from threadwise.posts import has_time_of_day
from threadwise.routing.live.adviser import Adviser
from threadwise.services.activity import Activities
from threadwise.services.labels import Labels, topic_index
from threadwise.store.database import Store
from threadwise.topics.settings import TimeBin
from threadwise.topics.trends import count_by_period

_MAIN_TOPICS, _BEST_ANSWERS = 8, 2
_RANKS = {"topic": int, "user": str, "lead": float, "has_votes": bool}


@dataclass(frozen=True)
class Standing:
    """Every post counts under the topic of its thread, as in lists of threads."""

    # Most threads first: topic, label, the `threads` that they posted in, the `share` of all theirs that
    # those are, their `answers`, how many were `accepted`, their `votes`, the `best` of them, their `rank`
    # among the `ranked` answerers, their `expertise`, whether they are `most_active`, and whether the topic
    # `is_main`: one of their first eight, or one that they lead.
    topics: pl.DataFrame
    # topic, label, period, posts and share, for their first eight topics.
    by_month: pl.DataFrame
    # The same by hour of the day, unless the source gave bare dates.
    by_hour: pl.DataFrame | None


@dataclass(frozen=True)
class TopicPeople:
    threads: int
    # Both have `user`, `name`, and the columns of a `Standing`'s topics from `threads` to `expertise`.
    active: pl.DataFrame
    experts: pl.DataFrame


@dataclass(frozen=True)
class Standings:
    store: Store
    derived: Registry
    labels: Labels
    activities: Activities

    def standing(self, user: str, *, timezone: str = "UTC") -> Standing:
        """A user's share of each topic, how their answers there were received, and which they lead."""
        user, count = self.store.users.find(user), self.derived.get(TOPICS).model.topic_count
        posts = self._posts([user])
        led = self._most_active().unique("topic", keep="first").filter(user=user)["topic"].to_list()
        table = (
            self._records(posts)
            .sort("threads", "topic", descending=[True, False])
            .with_columns(
                share=pl.col("threads") / posts["thread"].n_unique(), most_active=pl.col("topic").is_in(led)
            )
        )
        is_main = (pl.int_range(pl.len()) < _MAIN_TOPICS) | pl.col("most_active") | (pl.col("rank") == 1)
        indexed = posts.drop_nulls("topic").select(pl.col("topic") - 1, posted="created")

        def over_time(by: TimeBin) -> pl.DataFrame:
            counts = self.labels.numbered(count_by_period(indexed, count, by, timezone))
            return (
                table.select("topic").head(_MAIN_TOPICS).join(counts, on="topic", maintain_order="left_right")
            )

        return Standing(
            self.labels.with_labels(table.drop("user").with_columns(is_main=is_main.fill_null(False))),
            over_time("month"),
            over_time("hour") if has_time_of_day(posts["created"]) else None,
        )

    def topic_people(self, topic: int, n: int = 8) -> TopicPeople:
        """The `n` users who posted in most of a topic's threads, and the `n` whose answers did best."""
        topic_index(self.derived.get(TOPICS).model, topic)
        active, experts = (
            ordered.filter(topic=topic).head(n).select("user")
            for ordered in (self._most_active(), self._ranks())
        )
        records = self._records(self._posts({*active["user"], *experts["user"]}).filter(topic=topic))
        threads = self.labels.with_topics(self.derived.get(QUESTIONS), "id").filter(topic=topic).height
        records = self.labels.with_names(records.drop("topic"))
        active, experts = (
            users.join(records, on="user", maintain_order="left") for users in (active, experts)
        )
        # The ranking also reads replies in the categories that are not for questions.
        return TopicPeople(threads, active, experts.filter(pl.col("expertise") != Expertise.no_answers.value))

    def _posts(self, users: Collection[str]) -> pl.DataFrame:
        posts = self.store.posts_by(users, ["id", "parent_id", "author", "created", "score", "accepted"])
        posts = posts.rename({"author": "user"}).with_columns(thread=pl.coalesce("parent_id", "id"))
        posts = posts.join(self.derived.get(QUESTIONS), left_on="thread", right_on="id", how="semi")
        return self.labels.with_topics(posts)

    def _records(self, posts: pl.DataFrame) -> pl.DataFrame:
        """A row for each user and topic of these posts."""
        posts, keys = posts.drop_nulls("topic"), ["topic", "user"]
        activity = self.activities.of(posts["thread"].unique(), self.store.require_newest())
        # A user's best reply stands for all theirs in a thread that they answered.
        answers = (
            posts.join(activity.answers, on=["thread", "user"], how="semi")
            .with_columns(pl.col("accepted").fill_null(False), pl.col("score").fill_null(0))
            .sort("accepted", "score", "created", descending=[True, True, False])
            .unique(["thread", "user"], keep="first", maintain_order=True)
            .join(activity.threads.select("thread", "title"), on="thread", maintain_order="left")
        )
        received = answers.group_by(keys).agg(
            answers=pl.len(),
            accepted=pl.col("accepted").sum(),
            votes=pl.col("score").sum(),
            best=pl.struct("id", "thread", "title").head(_BEST_ANSWERS),
        )
        counts = pl.col("threads", "answers", "accepted", "votes")
        return (
            posts.group_by(keys)
            .agg(threads=pl.col("thread").n_unique())
            .join(received, on=keys, how="left")
            .join(self._ranks(), on=keys, how="left")
            .with_columns(counts.fill_null(0).cast(pl.Int64), pl.col("best").fill_null([]))
            .with_columns(expertise=expertise_of())
            .drop("lead", "has_votes")
        )

    def _most_active(self) -> pl.DataFrame:
        """`topic` and `user`, those in most threads first."""

        def count() -> pl.DataFrame:
            posts = self.derived.get(TOPICS).model.posts.select("thread", user="author").drop_nulls().unique()
            counts = self.labels.with_topics(posts).drop_nulls().group_by("topic", "user").len()
            return counts.sort("len", "user", descending=[True, False])

        return self.derived.memo("most active", count)

    def _ranks(self) -> pl.DataFrame:
        """Everyone's `rank` in each topic, in the order of `experts`, the best first."""
        excluded = sorted(self.store.users.excluded())

        def rank() -> pl.DataFrame:
            adviser = Adviser(self.derived.get(ROUTER), self.store.require_newest())
            model, parts = self.derived.get(TOPICS).model, []
            for index in model.shown:
                users, records = adviser.topic_records(model.parts_of(index))
                has_votes = bool(records.votes.any() or records.accepted.any())
                columns = [index + 1] * len(users), users, records.lead, [has_votes] * len(users)
                parts.append(pl.DataFrame(dict(zip(_RANKS, columns, strict=True)), _RANKS))
            everyone = pl.concat(parts)
            skipped = [*excluded, *self.labels.bots_among(everyone["user"].unique())]
            return everyone.filter(~pl.col("user").is_in(skipped)).with_columns(
                rank=pl.int_range(1, pl.len() + 1).over("topic"), ranked=pl.len().cast(pl.Int64).over("topic")
            )

        return self.derived.memo(("ranks", *excluded), rank)
