"""How each recent thread has gone, as the queue and the health report count it."""

from dataclasses import dataclass, replace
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
    # The store's, as these were last brought up to date.
    last_change: int


class _RecentCourses(Kind[Recent]):
    name = "courses"
    needs = (STATUS_MODEL,)

    def of(self, derived: Derived, threads: pl.Series, now: datetime) -> Courses:
        """These threads, judged on nothing posted after `now`."""
        if (recent := derived.get(self)).last_change > derived.store.last_change():
            # Another reader has taken in posts that this one's snapshot lacks.
            return _read(derived, threads, now)
        known = recent.courses.only(pl.col("thread").is_in(threads.implode()) & (pl.col("last_post") <= now))
        missing = threads.filter(~threads.is_in(known.threads["thread"].implode()))
        return known.joined(_read(derived, missing, now)) if len(missing) else known

    def posted_in(self, derived: Derived, since: datetime, now: datetime) -> Courses:
        """The same for the threads that have a post from `since` up to and including `now`."""
        store = derived.store

        def reach_back(value: Recent) -> Recent:
            if value.since and value.since <= since:
                return value
            threads = _threads_posted_in(store, since, value.since)
            missing = threads.filter(~threads.is_in(value.courses.threads["thread"].implode()))
            return replace(value, courses=value.courses.joined(_read(derived, missing)), since=since)

        if not store.has_posts_after(now):
            recent = derived.extend(self, reach_back)
            if recent.last_change <= store.last_change():
                return recent.courses.only(pl.col("last_post") >= since)
        return self.of(derived, _threads_posted_in(store, since, now + TICK), now)

    def build(self, derived: Derived) -> Recent:
        return Recent(_read(derived, pl.Series([], dtype=pl.String)), None, derived.store.last_change())

    def take_in(self, derived: Derived, value: Recent, changes: Changes) -> Recent:
        if value.since is None:
            return value
        posts = derived.store.threads(changes.threads, ["id", "parent_id", "created"])
        recent = _threads_of(posts.filter(pl.col("created") >= value.since))
        kept = value.courses.without(changes.threads)
        return Recent(kept.joined(_read(derived, recent)), value.since, derived.store.last_change())

    def is_worth_saving(self, value: Recent) -> bool:
        return value.courses.threads.height >= LEAST_ROWS_SAVED

    def to_state(self, value: Recent) -> State:
        return vars(value.courses) | {"since": str(value.since)}

    def from_state(self, derived: Derived, state: State) -> Recent:
        courses = Courses(state["threads"], state["answers"])
        return Recent(courses, to_time(state["since"]), derived.store.last_change())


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
