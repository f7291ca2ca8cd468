"""The health report."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.errors import ThreadwiseError
from threadwise.insights import people
from threadwise.insights.health import Examination, Finding, FindingKind, Vitals, widths
from threadwise.posts import TimeLike, has_time_of_day
from threadwise.present.findings import FINDINGS, health_notes
from threadwise.services.activity import Activities
from threadwise.services.categories import Categories
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.store.database import Store


@dataclass(frozen=True)
class Health:
    now: datetime
    # What `median_wait` counts: hours or, where the source gave bare dates, days.
    wait_unit: str
    overall: Vitals
    # `category`, or `topic` and `label`, then the fields of `Vitals`, `top_name`, and the ids of those among
    # the `fading` and `rising` who answer there most. Busiest first.
    categories: pl.DataFrame
    topics: pl.DataFrame
    # user, name, answers in the overall window, those `before` it, the `usual` number for such a window,
    # the topic, label and category where they answer most, first_seen and last_seen.
    fading: pl.DataFrame
    rising: pl.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class HealthReports:
    store: Store
    derived: Registry
    clock: Clock
    labels: Labels
    categories: Categories
    activities: Activities

    def health(self, days: int = 30, *, at: TimeLike | None = None) -> Health:
        """The last `days` against the `days` before: overall, by category and by topic."""
        now, left_out = self.clock.window_end(days, at), self.categories.left_out()
        found = self.derived.memo(("health", now, days, left_out), lambda: self._examine(now, days, left_out))
        # Topics may have been renamed since.
        topics, fading, rising = map(self.labels.with_labels, (found.topics, found.fading, found.rising))
        return replace(found, topics=topics, fading=fading, rising=rising)

    def _examine(self, now: datetime, days: int, left_out: tuple[str, ...]) -> Health:
        oldest = self.store.oldest() or now
        if now < oldest:
            raise ThreadwiseError(f"There are no posts by then. The first is from {oldest:%F}.")
        # A busy community widens no window, and is spared reading years of threads.
        for widest in (days, widths(days)[-1]):
            exam = self._examination(oldest, now, widest + people.baseline_days(widest))
            tables = {by: exam.vitals(by, days).with_columns(FINDINGS) for by in ("all", "category", "topic")}
            if all((table["days"] <= widest).all() for table in tables.values()):
                break
        figures = tables["all"].drop("all").row(0, named=True)
        facts = [Finding(**fact | {"kind": FindingKind(fact["kind"])}) for fact in figures["facts"]]
        overall = replace(Vitals(**figures), facts=facts)
        users = people.answerers(exam.answers, oldest, now, overall.days)
        seen = self.store.posts_by(users["user"], ["author", "created"]).filter(pl.col("created") <= now)
        seen = seen.group_by(user="author").agg(
            first_seen=pl.col("created").min(), last_seen=pl.col("created").max()
        )
        users = self.labels.with_names(users.join(seen, on="user"))
        fading, rising = people.fading(users), people.rising(users, oldest, now, overall.days)

        def with_users(by: str) -> pl.DataFrame:
            table = self.labels.with_names(tables[by].rename({"top_user": "user"}))
            for name, listed in (("fading", fading), ("rising", rising)):
                theirs = listed.group_by(by).agg(pl.col("user").alias(name))
                table = table.join(theirs, on=by, how="left").with_columns(pl.col(name).fill_null([]))
            return table.rename({"user": "top_user", "name": "top_name"}).sort(
                -pl.col("questions") / pl.col("days"), by
            )

        has_replies = exam.questions.is_empty() or bool(exam.questions["replies"].sum())
        notes = health_notes(left_out, has_replies=has_replies, has_topics=bool(self.labels.topic_model()))
        unit = "days" if exam.unit == timedelta(1) else "hours"
        return Health(now, unit, overall, with_users("category"), with_users("topic"), fading, rising, notes)

    def _examination(self, oldest: datetime, now: datetime, days: int) -> Examination:
        activity = self.activities.posted_in(now, days)
        threads = self.labels.with_topics(activity.threads).with_columns(all=True)
        answers = activity.answers.join(threads.select("thread", "all", "category", "topic"), on="thread")
        is_daily = threads.height and not has_time_of_day(pl.concat([threads["asked"], answers["posted"]]))
        unit = timedelta(days=1) if is_daily else timedelta(hours=1)
        return Examination(threads.filter("is_question"), answers, oldest, now, unit)
