"""What each user writes about, and how well."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.errors import ThreadwiseError
from threadwise.posts import HELPS_ANOTHER, IS_QUESTION, has_time_of_day
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store
from threadwise.topics.settings import TimeBin
from threadwise.topics.trends import count_by_period
from threadwise.topics.users import UserTopics


@dataclass(frozen=True)
class Profile:
    user: str
    name: str | None
    questions: int
    replies: int
    first_seen: datetime
    last_seen: datetime
    excluded: bool
    # topic, label, posts, answers, interest, activity and expertise (Equations 2, 7 and 19).
    topics: pl.DataFrame
    # topic, label, period, posts and share, for the user's main topics.
    by_month: pl.DataFrame
    # The same by hour of the day, unless the source gave bare dates.
    by_hour: pl.DataFrame | None


class Profiles:
    def __init__(self, store: Store, derived: Registry, labels: Labels, statuses: Statuses) -> None:
        self._store, self._derived, self._labels, self._statuses = store, derived, labels, statuses

    def user(self, user: str, *, timezone: str = "UTC", topics: int = 8) -> Profile:
        """A user's interests, expertise and activity over time. `user` is an id or a unique name."""
        user = self._store.users.find(user)
        model = self._derived.get(TOPICS).model
        users = UserTopics(model, among=[user])
        if user not in users.row_of:
            raise ThreadwiseError(
                f"No post of user {user} is in the model: they are replies to missing questions, or "
                "`threadwise fit` left them out by --since, --until or --min-posts."
            )
        row, posts = users.row_of[user], users.posts
        answered = Counter(self._statuses.answers_among(posts)["topic"])
        answers = pl.Series([answered[topic] for topic in range(model.topic_count)], dtype=pl.Int64)
        is_judged = pl.col("topic").is_in(posts.filter(HELPS_ANOTHER).drop_nulls("score")["topic"].to_list())
        table = pl.DataFrame(
            {
                "topic": range(model.topic_count),
                "posts": users.post_counts[row].astype(np.int64),
                "answers": answers,
                **{
                    name: getattr(users, name)[row].astype(np.float64)
                    for name in ("interest", "activity", "expertise")
                },
            }
        ).with_columns(pl.when(is_judged).then("expertise"))
        table = table.filter(pl.col("posts") > 0).sort("posts", descending=True, maintain_order=True)

        def over_time(by: TimeBin) -> pl.DataFrame:
            counts = count_by_period(posts, model.topic_count, by, timezone)
            return self._labels.numbered(
                table.select("topic").head(topics).join(counts, on="topic", maintain_order="left_right")
            )

        questions = posts.filter(IS_QUESTION).height
        return Profile(
            user=user,
            name=self._store.users.names([user]).get(user),
            questions=questions,
            replies=posts.height - questions,
            first_seen=posts["posted"].sort()[0],
            last_seen=posts["posted"].sort()[-1],
            excluded=user in self._store.users.excluded(),
            topics=self._labels.numbered(table),
            by_month=over_time("month"),
            by_hour=over_time("hour") if has_time_of_day(posts["posted"]) else None,
        )

    def usual_expertise(self) -> dict[int, float]:
        """By topic, the median `expertise` of those who replied to others in it, to read a user's against."""
        users = self._derived.get(TOPICS).users
        levels = zip(users.expertise.T, users.answer_counts.T > 0, strict=True)
        return {
            topic: float(np.median(level[answered]))
            for topic, (level, answered) in enumerate(levels, 1)
            if answered.any()
        }
