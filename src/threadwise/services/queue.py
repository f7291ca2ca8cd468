"""The queue of open questions, and who to ask about each."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.insights.marks import Marks
from threadwise.insights.queue import triage
from threadwise.outreach.availability import DEFAULT_LIMIT, Availability
from threadwise.outreach.choosing import choose, has_offered
from threadwise.posts import TimeLike
from threadwise.present import messages
from threadwise.present.queue import queue_notes
from threadwise.routing.live.adviser import Candidate
from threadwise.services.activity import Activities
from threadwise.services.asks import Asks
from threadwise.services.candidates import Candidates
from threadwise.services.categories import Categories
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.services.queue_tables import load_table, users_columns
from threadwise.services.statuses import Statuses
from threadwise.services.terms import AskingTerms, Terms
from threadwise.store.database import Store
from threadwise.store.rows import nested
from threadwise.threads.status import Status

_MOST_QUESTIONS = 10_000
# How many of the threads before the window are looked at, to count those that are still open.
_OLDER_THREADS = 500
_OLDER = "older"
_Kept = Mapping[str, Collection[str]] | None


@dataclass(frozen=True)
class Queue:
    now: datetime
    days: int
    max_per_user: int
    # The open ones, longest waiting first: id, title, url, asker, asked, waiting_days, state, replies,
    # category, topic, label, status, confidence, the post that it was decided_by and its words,
    # already_asked, users (each with user, name, chance, reasons, their facts and role), a mention to paste,
    # and whether it is private. Only one that is `due` has users: another has not waited until `ask_from`,
    # which is later if it is `held_out`.
    questions: pl.DataFrame
    # Those that wait for their asker, with the same columns up to `words`.
    waiting: pl.DataFrame
    # user, name, how many questions they were `asked` in the last week, how many are `suggested` now, how
    # many more they `answered` unasked, and their weekly `limit` and `role`.
    load: pl.DataFrame
    # How many of the period's threads are not in `questions`, by reason, and how many `older` ones are open.
    left_out: dict[str, int]
    # Their ids, oldest first.
    left_out_ids: dict[str, list[str]]
    terms: AskingTerms
    notes: list[str]


@dataclass(frozen=True)
class Queues:
    store: Store
    derived: Registry
    clock: Clock
    labels: Labels
    statuses: Statuses
    categories: Categories
    activities: Activities
    terms: Terms
    asks: Asks
    candidates: Candidates

    def queue(
        self,
        days: int = 14,
        *,
        max_per_user: int = DEFAULT_LIMIT,
        n: int = 2,
        at: TimeLike | None = None,
        keep: _Kept = None,
    ) -> Queue:
        """The open questions of the last `days`, each with up to `n` users to ask once it is due.

        `max_per_user` is the weekly limit of those who have none of their own on the roster. `keep` gives
        the users that questions had a moment ago. They stay, where they may still be asked.
        """
        return self._queue(days, max_per_user, n, at, None, keep)

    def to_ask(
        self,
        users: Collection[str],
        *,
        days: int = 14,
        max_per_user: int = DEFAULT_LIMIT,
        at: TimeLike | None = None,
    ) -> Queue:
        """The questions that a message may ask about now, each with one of `users` if any has room."""
        return self._queue(days, max_per_user, 1, at, frozenset(users))

    def digests(self, queue: Queue) -> pl.DataFrame:
        """A message for each user that `queue` suggests: `user`, `name`, `questions` and `markdown`.

        Private threads are left out.
        """
        return messages.digests(queue.questions.filter(private=False))

    def _queue(
        self,
        days: int,
        limit: int,
        each: int,
        at: TimeLike | None,
        among: Collection[str] | None,
        keep: _Kept = None,
    ) -> Queue:
        if limit < 1 or each < 1:
            raise ThreadwiseError("--max-per-user and -n must be at least 1.")
        now, clock = self.clock.queue_end(days, at), self.clock.real(at)
        marks, terms = Marks(self.store.decisions.marks(), clock), self.terms.asking_terms(at=at)
        threads, is_all = self._triaged(now, days, marks)
        open_ = threads.filter(pl.col("left_out").is_null())
        if open_.height > _MOST_QUESTIONS:
            raise ThreadwiseError(
                f"{open_.height:,} questions are open, and a queue holds {_MOST_QUESTIONS:,}. Lower --days."
            )
        open_ = self.terms.scheduled(open_, terms.wait_hours, now)
        open_ = open_ if among is None else open_.filter(due=True, private=False)
        asked = marks.asked_about()
        questions = self._listed(open_, now).with_columns(
            nested("already_asked", (asked.get(id, []) for id in open_["thread"]), pl.List(pl.String))
        )
        availability = self.asks.availability(now, clock, limit)
        # A named moment gives one result, and a message rests on nothing old.
        exact = at is not None or among is not None
        candidates = self._candidates(open_, availability, now, exact)
        choice = None
        if candidates is not None:
            due = questions.filter(open_["due"])
            due = due.join(self.store.get(due["id"], ["id", "tags"]), on="id", maintain_order="left")
            chance = terms.least_chance
            choice = choose(
                due, candidates, availability, now=now, least_chance=chance, each=each, among=among, keep=keep
            )
        chosen, shortfalls = (choice.users, choice.shortfalls) if choice else ({}, None)
        reasons = self.candidates.reasons(chosen, now, exact=exact)
        users = users_columns(self.store, questions["id"], chosen, reasons, availability)
        left_out = threads.drop_nulls("left_out").group_by("left_out").agg("thread").iter_rows()
        ids = dict(sorted(left_out, key=lambda entry: (-len(entry[1]), entry[0])))
        return Queue(
            now,
            days,
            limit,
            questions.hstack([*users, *open_["private", "due", "ask_from", "held_out"]]),
            self._listed(threads.filter(left_out=Status.waiting.value), now),
            self.labels.with_names(load_table(chosen, availability)),
            {why: len(some) for why, some in ids.items()},
            ids,
            terms,
            queue_notes(shortfalls, terms.least_chance, len(ids.get(_OLDER, ())), is_all),
        )

    def _triaged(self, now: datetime, days: int, marks: Marks) -> tuple[pl.DataFrame, bool]:
        """The period's threads and the older ones that are open, and whether those are all of them."""
        start, questions = now - timedelta(days), self.derived.get(QUESTIONS)
        first, last = (questions["created"].search_sorted(time, "right") for time in (start, now))
        returned = tuple(sorted(marks.returned(days)))
        ids = pl.concat(
            [questions["id"][max(first - _OLDER_THREADS, 0) : last], pl.Series(returned, dtype=pl.String)]
        )
        key = "queue", now, days, returned, self.categories.left_out()
        threads = triage(
            self.derived.memo(key, lambda: self.activities.of(ids, now)).threads, marks.set_aside()
        )
        why = pl.col("left_out")
        needs_a_turn = why.fill_null(Status.waiting.value) == Status.waiting.value
        in_period = (pl.col("asked") > start) | (pl.col("thread").is_in(list(returned)) & needs_a_turn)
        threads = threads.filter(in_period | why.is_null())
        return (
            threads.with_columns(pl.when(in_period).then(why).otherwise(pl.lit(_OLDER))),
            first <= _OLDER_THREADS,
        )

    def _candidates(
        self, threads: pl.DataFrame, availability: Availability, now: datetime, exact: bool
    ) -> dict[str, list[Candidate]] | None:
        """Of those that are due. None before a fit."""
        offered = [user for user, member in availability.members.items() if has_offered(member)]
        try:
            return self.candidates.of(threads.filter("due"), now, offered, exact=exact)
        except NotFittedError:
            return None

    def _listed(self, threads: pl.DataFrame, now: datetime) -> pl.DataFrame:
        urls = self.store.get(threads["thread"], ["id", "url"]).rename({"id": "thread"})
        threads = self.labels.with_titles(self.statuses.with_words(threads), "thread")
        threads = self.labels.with_labels(self.labels.with_topics(threads))
        return threads.join(urls, on="thread", how="left", maintain_order="left").select(
            pl.col("thread").alias("id"),
            *("title", "url", "asker", "asked"),
            ((now - pl.col("asked")) / timedelta(1)).alias("waiting_days"),
            *("state", "replies", "category", "topic", "label"),
            pl.col("status").cast(pl.String),
            *("confidence", "decided_by", "words"),
        )
