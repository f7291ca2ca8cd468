"""The health report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

import polars as pl

from threadwise.audience import worded
from threadwise.derived.census import CENSUS
from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.insights import people
from threadwise.insights.census import users_of
from threadwise.insights.health import Examination, Vitals, one_group, widths
from threadwise.insights.long_run import LongRun
from threadwise.posts import IS_QUESTION, TimeLike
from threadwise.present.findings import FINDINGS, health_notes
from threadwise.services.activity import Activities
from threadwise.services.categories import Categories
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.services.long_run import MOST_THREADS, LongRuns
from threadwise.store.database import Store

_GROUPINGS = "all", "category", "topic"


@dataclass(frozen=True)
class Health:
    now: datetime
    # What `median_wait` counts: hours or, where the source gave bare dates, days.
    wait_unit: str
    overall: Vitals
    # The name of its `top_user`.
    top_name: str | None
    # `category`, or `topic` and `label`, then the fields of `Vitals`, `top_name`, and the ids of those among
    # the `fading` and `rising` who answer there most. Busiest first.
    categories: pl.DataFrame
    topics: pl.DataFrame
    # user, name, answers in the overall window, those `before` it, the `usual` number for such a window,
    # the topic, label and category where they answer most, first_seen and last_seen.
    fading: pl.DataFrame
    rising: pl.DataFrame
    notes: list[str]
    # The last three years, whatever the window.
    long_run: LongRun


@dataclass(frozen=True)
class HealthReports:
    store: Store
    derived: Registry
    clock: Clock
    labels: Labels
    categories: Categories
    activities: Activities
    long_runs: LongRuns

    def health(self, days: int = 30, *, at: TimeLike | None = None) -> Health:
        """The last `days` against the `days` before: overall, by category and topic, and the long run."""
        now, left_out = self.clock.window_end(days, at), self.categories.left_out()
        with_long_run = self.derived.memo(
            ("health", now, days, left_out), lambda: self._examine(now, days, left_out)
        )
        found = with_long_run(self.long_runs.up_to(now))
        # Topics may have been renamed since.
        topics, fading, rising = map(self.labels.with_labels, (found.topics, found.fading, found.rising))
        notes = [worded(note) for note in found.notes]
        return replace(found, topics=topics, fading=fading, rising=rising, notes=notes)

    def _examine(self, now: datetime, days: int, left_out: tuple[str, ...]) -> Callable[[LongRun], Health]:
        """The report but for its long run, which every window shares and the roster bears on."""
        exam = self._wide_enough(now, days, left_out)
        tables = {by: table.with_columns(FINDINGS) for by, table in exam.vitals(_GROUPINGS, days).items()}
        overall = one_group(tables["all"])
        users = people.answerers(exam.answers, exam.oldest, now, overall.days)
        users = self.labels.with_names(users.join(self._seen(users["user"], now), on="user"))
        fading, rising = people.fading(users), people.rising(users, exam.oldest, now, overall.days)

        def with_users(by: str) -> pl.DataFrame:
            table = self.labels.with_names(tables[by].rename({"top_user": "user"}))
            for name, listed in (("fading", fading), ("rising", rising)):
                theirs = listed.group_by(by).agg(pl.col("user").alias(name))
                table = table.join(theirs, on=by, how="left").with_columns(pl.col(name).fill_null([]))
            return table.rename({"user": "top_user", "name": "top_name"}).sort(
                -pl.col("questions") / pl.col("days"), by
            )

        has_replies = exam.questions.is_empty() or bool(exam.questions["replies"].sum())
        notes = health_notes(left_out, has_replies=has_replies, has_topics=self.labels.has_topics())
        top_name = self.store.users.names([top]).get(top) if (top := overall.top_user) else None
        groups = with_users("category"), with_users("topic")
        return partial(Health, now, exam.wait_unit, overall, top_name, *groups, fading, rising, notes)

    def _wide_enough(self, now: datetime, days: int, left_out: tuple[str, ...]) -> Examination:
        """A busy community widens no window, or not far, and is spared reading years of threads."""
        *narrower, widest = widths(days)
        is_large = self.derived.get(QUESTIONS).height > MOST_THREADS
        for width in narrower if is_large else narrower[:1]:
            exam = self.activities.examination(now, width + people.baseline_days(width))
            if not exam.widens(_GROUPINGS, days, width) and (width == days or self._has_all(exam, left_out)):
                return exam
        return self.activities.examination(now, widest + people.baseline_days(widest))

    def _has_all(self, exam: Examination, left_out: tuple[str, ...]) -> bool:
        """Once any window widens, a group is listed even if it has been silent for most of a year."""
        categories = {*self.categories.question_categories()["category"]} - {*left_out}
        groups = {"category": categories, "topic": {*self.labels.topic_labels()}}
        return all(known <= {*exam.questions[by].unique()} for by, known in groups.items())

    def _seen(self, users: pl.Series, now: datetime) -> pl.DataFrame:
        """When each `user` was `first_seen`, and `last_seen` by `now`."""
        if self.store.has_posts_after(now):
            posts = self.store.posts_by(users, ["parent_id", "author", "created"])
            seen = users_of(posts.filter(pl.col("created") <= now).with_columns(is_question=IS_QUESTION))
        else:
            seen = self.derived.get(CENSUS).users.rows(users)
        return seen["user", "first_seen", "last_seen"]
