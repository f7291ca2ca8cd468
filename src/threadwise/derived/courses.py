"""How each recent thread has gone, as the queue and the health report count it."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.derived.bots import bots_among
from threadwise.derived.kind import LEAST_ROWS_SAVED, Derived, Kind
from threadwise.derived.statuses import STATUS_MODEL, TURNS_TABLE
from threadwise.insights.activity import Courses
from threadwise.period import TICK
from threadwise.posts import to_time
from threadwise.state import State
from threadwise.store.database import Changes, Store

_READ = ["id", "parent_id", "position", "author", "created", "title", "closed", "category", "tags"]


@dataclass(frozen=True)
class Recent:
    # Of every thread that has a post from `since` on, and of no other. None before any are asked for.
    courses: Courses
    since: datetime | None


class _RecentCourses(Kind[Recent]):
    name = "courses"
    needs = (STATUS_MODEL,)

    def of(self, derived: Derived, threads: pl.Series, now: datetime) -> Courses:
        """These threads, judged on nothing posted after `now`."""
        known = derived.get(self).courses.only(
            pl.col("thread").is_in(threads.implode()) & (pl.col("last_post") <= now)
        )
        missing = threads.filter(~threads.is_in(known.threads["thread"].implode()))
        return known.joined(_read(derived, missing, now)) if len(missing) else known

    def posted_in(self, derived: Derived, since: datetime, now: datetime) -> Courses:
        """The same for the threads that have a post from `since` up to and including `now`."""
        store = derived.store
        if store.has_posts_after(now):
            return self.of(derived, _threads_posted_in(store, since, now + TICK), now)

        def reach_back(value: Recent) -> Recent:
            if value.since and value.since <= since:
                return value
            threads = _threads_posted_in(store, since, value.since)
            missing = threads.filter(~threads.is_in(value.courses.threads["thread"].implode()))
            return Recent(value.courses.joined(_read(derived, missing)), since)

        return derived.extend(self, reach_back).courses.only(pl.col("last_post") >= since)

    def build(self, derived: Derived) -> Recent:
        return Recent(_read(derived, pl.Series([], dtype=pl.String)), None)

    def take_in(self, derived: Derived, value: Recent, changes: Changes) -> Recent:
        if value.since is None:
            return value
        posts = derived.store.threads(changes.threads, ["id", "parent_id", "created"])
        recent = _threads_of(posts.filter(pl.col("created") >= value.since))
        kept = value.courses.without(changes.threads)
        return Recent(kept.joined(_read(derived, recent)), value.since)

    def is_worth_saving(self, value: Recent) -> bool:
        return value.courses.threads.height >= LEAST_ROWS_SAVED

    def to_state(self, value: Recent) -> State:
        return vars(value.courses) | {"since": str(value.since)}

    def from_state(self, derived: Derived, state: State) -> Recent:
        return Recent(Courses(state["threads"], state["answers"]), to_time(state["since"]))


COURSES = _RecentCourses()


def _read(derived: Derived, threads: pl.Series, now: datetime | None = None) -> Courses:
    questions = derived.store.get(threads, _READ).filter(pl.col("parent_id").is_null())
    turns = TURNS_TABLE.rows(derived, questions["id"])
    turns = turns if now is None else turns.filter(turns["posted"] <= now)
    return Courses.of(questions, turns, bots_among(derived.store, turns["author"]))


def _threads_posted_in(store: Store, since: datetime, until: datetime | None) -> pl.Series:
    return _threads_of(store.posts(["id", "parent_id"], since=since, until=until))


def _threads_of(posts: pl.DataFrame) -> pl.Series:
    return posts["parent_id"].fill_null(posts["id"]).unique(maintain_order=True)
