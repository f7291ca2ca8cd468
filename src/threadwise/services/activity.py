"""Reading a stretch of history, as the queue and the health report both need it."""

from datetime import datetime, timedelta

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.errors import ThreadwiseError
from threadwise.insights.activity import Activity
from threadwise.insights.health import Examination, start_of_history
from threadwise.posts import has_time_of_day
from threadwise.services.categories import Categories
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store


class Activities:
    def __init__(
        self, store: Store, derived: Registry, labels: Labels, statuses: Statuses, categories: Categories
    ) -> None:
        self._derived = derived
        self._store, self._labels, self._statuses, self._categories = store, labels, statuses, categories

    def of(self, threads: pl.Series, now: datetime) -> Activity:
        """These threads, judged on nothing posted after `now`."""
        questions = self._store.get(threads, ["id", "author", "created", "title", "closed"])
        questions = questions.join(self._categories.of_threads(), on="id", maintain_order="left")
        turns = self._statuses.turns(questions["id"], now)
        bots = self._labels.bots_among(turns["author"].unique())
        return Activity.of(questions, turns, self._categories.left_out(), bots)

    def posted_in(self, now: datetime, days: int) -> Activity:
        """The threads that were asked or replied to in the last `days`."""
        posts = self._store.posts(
            ["id", "parent_id"], since=now - timedelta(days), until=now + timedelta(milliseconds=1)
        )
        return self.of(posts["parent_id"].fill_null(posts["id"]).unique(), now)

    def examination(self, now: datetime, days: int) -> Examination:
        """The same threads, ready to be grouped by `category`, by `topic`, or `all` together."""
        oldest = self._store.oldest() or now
        if now < oldest:
            raise ThreadwiseError(f"There are no posts by then. The first is from {oldest:%F}.")
        start = self._derived.memo("start", lambda: start_of_history(self._derived.get(QUESTIONS)["created"]))
        start = start if start and start <= now else oldest
        activity = self.posted_in(now, days)
        threads = self._labels.with_topics(activity.threads).with_columns(all=True)
        answers = activity.answers.join(threads.select("thread", "all", "category", "topic"), on="thread")
        is_daily = threads.height and not has_time_of_day(pl.concat([threads["asked"], answers["posted"]]))
        unit = timedelta(days=1) if is_daily else timedelta(hours=1)
        return Examination(threads.filter("is_question"), answers, start, now, unit)

    def answers_in(self, now: datetime, days: int) -> pl.DataFrame:
        """An `Activity`'s answers, of the last `days` alone."""
        return self.posted_in(now, days).answers.filter(pl.col("posted") > now - timedelta(days))
