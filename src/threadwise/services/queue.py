"""The queue of open questions, and who to ask about each."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from threadwise import progress
from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.derived.router import ROUTER
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.insights.marks import Marks
from threadwise.insights.queue import load_table, share_out, shortfalls, triage, worth_asking
from threadwise.posts import TimeLike, in_threads
from threadwise.present import messages
from threadwise.present.findings import queue_notes
from threadwise.present.reasons import reason_text
from threadwise.routing.live.adviser import Adviser, Suggestion
from threadwise.routing.protocol import questions_of
from threadwise.services.activity import Activities
from threadwise.services.categories import Categories
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store
from threadwise.threads.status import Status

_CANDIDATES = 40
_MOST_QUESTIONS = 10_000
# How many of the threads before the window are looked at, to count those that are still open.
_OLDER_THREADS = 500
_FACT = pl.Struct(
    {
        "kind": pl.String,
        "count": pl.Int64,
        "of": pl.Int64,
        "value": pl.Float64,
        "days": pl.Int64,
        "subject": pl.String,
        "posts": pl.List(pl.String),
    }
)
_SUGGESTED = pl.Struct(
    {
        "user": pl.String,
        "name": pl.String,
        "chance": pl.Float64,
        "reasons": pl.List(pl.String),
        "facts": pl.List(_FACT),
    }
)


@dataclass(frozen=True)
class Queue:
    now: datetime
    days: int
    max_per_user: int
    # The open ones, longest waiting first: id, title, url, asker, asked, waiting_days, state, replies,
    # category, topic, label, status, confidence, the post that it was decided_by and its words,
    # already_asked, users (each with user, name, chance, reasons and their facts), and a mention to paste.
    questions: pl.DataFrame
    # Those that wait for their asker, with the same columns up to `words`.
    waiting: pl.DataFrame
    # user, name, how many questions they were `asked` in the last week, and how many are `suggested` now.
    load: pl.DataFrame
    # How many of the period's threads are not in `questions`, by reason, and how many `older` ones are open.
    left_out: dict[str, int]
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

    def queue(
        self, days: int = 14, *, max_per_user: int = 3, n: int = 2, at: TimeLike | None = None
    ) -> Queue:
        """The open questions of the last `days`, each with up to `n` users to ask.

        Nobody gets more than `max_per_user`, counting what they were asked in the last week.
        """
        if max_per_user < 1 or n < 1:
            raise ThreadwiseError("--max-per-user and -n must be at least 1.")
        now, marks = self.clock.queue_end(days, at), Marks(self.store.decisions.marks(), self.clock.real(at))
        threads, older, is_all = self._triaged(now, days, marks)
        open_ = threads.filter(pl.col("left_out").is_null())
        if open_.height > _MOST_QUESTIONS:
            raise ThreadwiseError(
                f"{open_.height:,} questions are open, and a queue holds {_MOST_QUESTIONS:,}. Lower --days."
            )
        asked, this_week = marks.asked_about(), marks.asked_this_week()
        found = self._candidates(open_, now)
        candidates = [
            [one for one in (found or {}).get(id, []) if one.user not in asked.get(id, ())]
            for id in open_["thread"]
        ]
        chosen = share_out(candidates, this_week, max_per_user, n)
        left_out = Counter(threads["left_out"].drop_nulls().sort()) + Counter(older=older)
        return Queue(
            now,
            days,
            max_per_user,
            self._with_users(self._listed(open_, now), chosen, asked),
            self._listed(threads.filter(left_out=Status.waiting.value), now),
            self.labels.with_names(load_table(chosen, this_week)),
            dict(left_out.most_common()),
            queue_notes(None if found is None else shortfalls(candidates, chosen), older, is_all),
        )

    def digests(self, queue: Queue) -> pl.DataFrame:
        """A message for each user that `queue` suggests: `user`, `name`, `questions` and `markdown`."""
        return messages.digests(queue.questions)

    def _triaged(self, now: datetime, days: int, marks: Marks) -> tuple[pl.DataFrame, int, bool]:
        """The period's threads, how many older ones are open, and whether that count is of them all."""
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
        needs_a_turn = pl.col("left_out").fill_null(Status.waiting.value) == Status.waiting.value
        is_due = (pl.col("asked") > start) | (pl.col("thread").is_in(list(returned)) & needs_a_turn)
        older = threads.filter(~is_due, pl.col("left_out").is_null()).height
        return threads.filter(is_due), older, first <= _OLDER_THREADS

    def _candidates(self, threads: pl.DataFrame, now: datetime) -> dict[str, list[Suggestion]] | None:
        """By thread, who could be asked, likeliest first. Kept, so that a mark costs no routing."""
        excluded = frozenset(self.store.users.excluded())
        known: dict[str, list[Suggestion]] = self.derived.memo(("candidates", now, excluded), dict)
        new = threads.filter(~pl.col("thread").is_in(list(known)))
        if new.is_empty():
            return known
        try:
            adviser = Adviser(self.derived.get(ROUTER), now)
        except NotFittedError:
            return None
        repliers, found = dict(new.select("thread", "repliers").iter_rows()), {}
        with progress.task("Finding who can answer", new.height) as advance:
            for question in questions_of(in_threads(self.store.get(new["thread"]))):
                advice = adviser.advise(
                    question, _CANDIDATES, skip={*excluded, *repliers[question.id]}, similar=0
                )
                found[str(question.id)] = [one for one in advice.suggestions if worth_asking(one, now)]
                advance(1)
        bots = self.labels.bots_among(one.user for some in found.values() for one in some)
        known |= {id: [one for one in some if one.user not in bots] for id, some in found.items()}
        return known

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

    def _with_users(
        self, questions: pl.DataFrame, chosen: list[list[Suggestion]], asked: dict[str, list[str]]
    ) -> pl.DataFrame:
        names = self.store.users.names({one.user for some in chosen for one in some})
        users = [[_suggested(one, names.get(one.user)) for one in some] for some in chosen]
        mentions = [messages.mention(names.get(one.user, one.user) for one in some) for some in chosen]
        return questions.with_columns(
            pl.Series("already_asked", [asked.get(id, []) for id in questions["id"]], pl.List(pl.String)),
            pl.Series("users", users, pl.List(_SUGGESTED)),
            pl.Series("mention", mentions, pl.String),
        )


def _suggested(one: Suggestion, name: str | None) -> dict[str, object]:
    facts = [
        vars(reason) | {"kind": reason.kind.value, "posts": list(reason.posts)} for reason in one.reasons
    ]
    reasons = list(map(reason_text, one.reasons))
    return {"user": one.user, "name": name, "chance": one.chance, "reasons": reasons, "facts": facts}
