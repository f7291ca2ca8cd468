"""Reading a stretch of history, as the queue and the health report both need it."""

from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from threadwise.derived.courses import COURSES
from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.errors import ThreadwiseError
from threadwise.insights.activity import Activity, Courses
from threadwise.insights.health import Examination, start_of_history
from threadwise.posts import has_time_of_day
from threadwise.services.categories import Categories
from threadwise.services.labels import Labels
from threadwise.store.database import Store


class Activities:
    def __init__(self, store: Store, derived: Registry, labels: Labels, categories: Categories) -> None:
        self._store, self._derived, self._labels, self._categories = store, derived, labels, categories

    def of(self, threads: pl.Series, now: datetime) -> Activity:
        """These threads, judged on nothing posted after `now`."""
        return self._activity(COURSES.of(self._derived, threads, now))

    def posted_in(self, now: datetime, days: int) -> Activity:
        """The threads that were asked or replied to in the last `days`."""
        return self._activity(COURSES.posted_in(self._derived, now - timedelta(days), now))

    def examination(self, now: datetime, days: int) -> Examination:
        """The same threads, ready to be grouped by `category`, by `topic`, or `all` together."""
        exam = self.ungrouped(now, days)
        threads = self._labels.with_topics(exam.questions).with_columns(all=True)
        answers = exam.answers.join(threads.select("thread", "all", "category", "topic"), on="thread")
        return replace(exam, questions=threads, answers=answers)

    def ungrouped(self, now: datetime, days: int) -> Examination:
        oldest = self._store.oldest() or now
        if now < oldest:
            raise ThreadwiseError(f"There are no posts by then. The first is from {oldest:%F}.")
        start = self._derived.memo("start", lambda: start_of_history(self._derived.get(QUESTIONS)["created"]))
        start = start if start and start <= now else oldest
        activity = self.posted_in(now, days)
        threads, answers = activity.threads, activity.answers
        is_daily = threads.height and not has_time_of_day(pl.concat([threads["asked"], answers["posted"]]))
        unit = timedelta(days=1) if is_daily else timedelta(hours=1)
        return Examination(threads.filter("is_question"), answers, start, now, unit)

    def answers_in(self, now: datetime, days: int) -> pl.DataFrame:
        """An `Activity`'s answers, of the last `days` alone."""
        return self.posted_in(now, days).answers.filter(pl.col("posted") > now - timedelta(days))

    def _activity(self, courses: Courses) -> Activity:
        return Activity.of(courses, self._categories.column(), self._categories.left_out())
