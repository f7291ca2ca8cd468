"""Topics over time, and which are on the move."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast, get_args

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.period import Period, add_months, midnight
from threadwise.posts import IS_QUESTION, TimeLike, between
from threadwise.services.labels import Labels, topic_index
from threadwise.services.topics import Topics
from threadwise.store.database import Store
from threadwise.topics.model import TopicModel
from threadwise.topics.settings import TimeBin, check_choice
from threadwise.topics.trends import Compared, count_by_period, find_trends

RECENT_DAYS = 365
# A history that is no longer than this is shown week by week.
_MOST_DAYS_BY_WEEK = 200
# Any further back, there would be too many weeks or days to draw.
_DAYS_SHOWN = {"week": 730, "day": 90}
_OUTLINE_POINTS = 14
# A half-year of 184 days is taken for 180, and a leap year for 365.
_CALENDAR_SLACK_DAYS = 5
# A period with less than this part of the usual posts, such as a dump's first hours, has no sure share.
_THIN = 0.1


@dataclass(frozen=True)
class Outlook:
    # How far back the shares go. None for the whole history.
    days: int | None
    # month or week.
    by: str
    # The columns of `topics` and `movers`, these days' `posts` and `asked` threads, and `shares`, an outline.
    topics: pl.DataFrame
    # As `trends` gives them, with no `share` for a period that has hardly any posts.
    trends: pl.DataFrame
    # The start of these days.
    since: datetime | None

    def moving(self, trend: str) -> pl.DataFrame:
        """The topics that are rising, or falling, the largest change first."""
        return self.topics.filter(trend=trend).sort(-(pl.col("late") - pl.col("early")).abs(), "topic")


class Trends:
    def __init__(self, store: Store, derived: Registry, labels: Labels, topics: Topics) -> None:
        self._store, self._derived, self._labels, self._topics = store, derived, labels, topics

    def has_model(self) -> bool:
        """False before a fit, and if the topics' file is damaged."""
        try:
            return bool(self._derived.get(TOPICS))
        except NotFittedError:
            return False

    def trends(
        self,
        by: str = "month",
        *,
        topics: Sequence[int] = (),
        user: str | None = None,
        timezone: str = "UTC",
        since: TimeLike | None = None,
        until: TimeLike | None = None,
    ) -> pl.DataFrame:
        """`topic`, `label`, `period`, `posts`, and the topic's `share` of that period's posts."""
        check_choice("--by", by, get_args(TimeBin))
        model = self._derived.get(TOPICS).model
        counts = count_by_period(
            self._chosen_posts(model, user, since, until), model.topic_count, cast(TimeBin, by), timezone
        )
        if topics:
            counts = counts.filter(pl.col("topic").is_in([topic_index(model, topic) for topic in topics]))
        return self._labels.numbered(counts)

    def movers(
        self, *, user: str | None = None, since: TimeLike | None = None, until: TimeLike | None = None
    ) -> pl.DataFrame:
        """Each topic's `trend` lately (rising, falling or empty), its `early` and `late` share of threads.

        It had `early_threads` of `all_early` from `since` and before `split`, and `late_threads` of
        `all_late` from then and before `until`. Given `since`, the last third of the dates is the late part.
        """
        model = self._derived.get(TOPICS).model
        posts = self._chosen_posts(model, user, since, until).sort("posted", maintain_order=True)
        first, last = posts["posted"][[0, -1]] if posts.height else [self._store.require_newest()] * 2
        # The posts of a thread move together, so it counts once: by its question, or the user's first post.
        threads = posts.filter(IS_QUESTION) if user is None else posts.unique("thread", keep="first")
        live = int(model.is_live.sum())
        compared = Compared.within(first, last) if since else Compared.lately(threads["posted"], live, last)
        return self._labels.numbered(find_trends(threads, model.topic_count, compared))

    def movers_over(self, period: Period) -> pl.DataFrame:
        """As `movers` at the end of a period, where lately is never much less than that period."""
        model = self._derived.get(TOPICS).model
        threads = model.posts.filter(IS_QUESTION, between("posted", None, period.until))
        least = period.days - _CALENDAR_SLACK_DAYS
        compared = Compared.lately(threads["posted"], int(model.is_live.sum()), period.last, least)
        if period.months and threads.height and abs(compared.late.days - period.days) <= _CALENDAR_SLACK_DAYS:
            first = max(add_months(period.since, -2 * period.months), midnight(threads["posted"].sort()[0]))
            compared = Compared(Period(min(first, period.since), period.since), period)
        return self._labels.numbered(find_trends(threads, model.topic_count, compared))

    def topic_outlook(self, days: int | None = None) -> Outlook:
        """Every topic's share over the model's last `days`, or all its history, and how it moves lately."""
        questions = self._derived.get(TOPICS).model.posts.filter(IS_QUESTION)
        times = questions["posted"].sort()
        span = times[-1] - times[0] if len(times) else timedelta()
        days = days if days and timedelta(days) < span else None
        since = Period.of_whole_days(times[-1], days).since if days else None
        by = "week" if (days or span.days) <= _MOST_DAYS_BY_WEEK else "month"
        trends = _without_thin_shares(self.trends(by, since=since))
        asked = self._labels.numbered(
            questions.filter(between("posted", since, None)).group_by("topic").len()
        )
        topics = (
            self._topics.topics()
            .drop("posts")
            .join(trends.group_by("topic").agg(pl.col("posts").sum()), on="topic", maintain_order="left")
            .join(_outlines(trends), on="topic", maintain_order="left")
            .join(self.movers().drop("label"), on="topic", maintain_order="left")
            .join(asked.select("topic", asked="len"), on="topic", how="left", maintain_order="left")
            .with_columns(pl.col("asked").fill_null(0))
        )
        return Outlook(days, by, topics, trends, since)

    def topic_trend(self, topic: int, by: str = "month", timezone: str = "UTC") -> pl.DataFrame:
        """One topic of an outlook's `trends`, at any time scale. Weeks go back two years, days a quarter."""
        model = self._derived.get(TOPICS).model
        index, since = topic_index(model, topic), None
        if by in _DAYS_SHOWN and model.posts.height:
            since = model.posts["posted"].sort()[-1].date() - timedelta(_DAYS_SHOWN[by])
            since -= timedelta(since.weekday())
        return _without_thin_shares(self.trends(by, timezone=timezone, since=since)).filter(topic=index + 1)

    def _chosen_posts(
        self, model: TopicModel, user: str | None, since: TimeLike | None, until: TimeLike | None
    ) -> pl.DataFrame:
        posts = model.posts if user is None else model.posts.filter(author=self._store.users.find(user))
        chosen = posts.filter(between("posted", since, until))
        if chosen.is_empty() and posts.height:
            first, last = posts["posted"].sort()[[0, -1]]
            raise ThreadwiseError(f"No posts fall in those dates. They run from {first:%F} to {last:%F}.")
        return chosen


def _without_thin_shares(trends: pl.DataFrame) -> pl.DataFrame:
    total = pl.col("posts").sum().over("period")
    return trends.with_columns(pl.when(total > _THIN * total.median()).then("share"))


def _outlines(trends: pl.DataFrame) -> pl.DataFrame:
    """Each topic's `shares` over a few equal stretches, since months are too jagged to read small."""
    stretch = (pl.int_range(pl.len()) * _OUTLINE_POINTS // pl.len()).over("topic")
    return (
        trends.drop_nulls("share")
        .group_by("topic", stretch.alias("stretch"), maintain_order=True)
        .agg(pl.col("posts").sum())
        .with_columns(share=pl.col("posts") / pl.col("posts").sum().over("stretch"))
        .group_by("topic")
        .agg(shares="share")
    )
