"""Counting the reasons for suggesting a user."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.history import NOBODY, from_days
from threadwise.routing.live.lexicon import TAGS, unpack
from threadwise.routing.live.matching import Matching
from threadwise.routing.live.memory import Memory, Query
from threadwise.routing.live.numbering import Numbering
from threadwise.routing.live.postings import Field
from threadwise.routing.protocol import Goal, Question
from threadwise.routing.reasons import Reason, ReasonKind
from threadwise.text.bags import Ids

_MONTH, _YEAR = 30, 365
# Fewer answers than this in a tag are mentioned only if no tag has more.
_NOTABLE_ANSWERS = 3
_POSTS_CITED = 3
# "Usually online now": of at least this many posts in a year, this share within two hours of the time.
_HABIT_POSTS, _HABIT_SHARE = 10, 0.27


class _Year:
    """What some users did in the year before a question. Each count is a list by user."""

    def __init__(self, memory: Memory, query: Query, users: Ids) -> None:
        self._memory, self._query, self._users = memory, query, users
        history = self._history = memory.history
        self._starts = {days: history.rows_before(query.now - days) for days in (_MONTH, _YEAR)}
        self._rows, self._places, _ = history.postings.find(
            Field.AUTHOR, users, memory.habits.counted, since=self._starts[_YEAR]
        )
        # Each user's first answer in each thread.
        self._answers = np.flatnonzero(memory.is_answer(self._rows))
        self._answers = self._answers[np.argsort(self._rows[self._answers], kind="stable")]
        pairs = history.thread[self._rows[self._answers]].astype(np.int64) << 32 | self._places[self._answers]
        self._answers = self._answers[np.sort(np.unique(pairs, return_index=True)[1])]
        self._threads = history.thread[self._rows[self._answers]]

    def answers(
        self, kind: ReasonKind, among: NDArray[np.bool_] | bool, subject: str | None = None
    ) -> "_Answered":
        """`among` chooses by the threads that were answered."""
        chosen = self._answers[np.broadcast_to(among, len(self._answers))]
        rows, places = self._rows[chosen], self._places[chosen]
        counts = {
            days: np.bincount(places[rows.searchsorted(start) :], minlength=len(self._users)).tolist()
            for days, start in self._starts.items()
        }
        return _Answered(kind, subject, rows, places, counts, self._history.ids)

    def has_tag(self, term: int) -> NDArray[np.bool_]:
        threads, terms = self._tags
        has_it = np.zeros(len(self._threads), np.bool_)
        has_it[threads[terms == term]] = True
        return has_it

    def is_on_topic(self) -> NDArray[np.bool_]:
        return np.asarray(self._history.topic[self._threads] == self._query.topic)

    def is_by_asker(self) -> NDArray[np.bool_]:
        return np.asarray(self._history.user[self._threads] == self._query.asker)

    def is_usual_hour(self) -> list[bool]:
        age = self._query.now - self._history.time[self._rows]
        near = self._count(np.abs(age - age.round()) <= 2 / 24)
        posts = self._count(np.ones(len(age), np.bool_))
        return [
            not self._memory.daily and total >= _HABIT_POSTS and some >= _HABIT_SHARE * total
            for some, total in zip(near, posts, strict=True)
        ]

    def records(self) -> Iterator[list[Reason]]:
        history, rows = self._history, self._rows
        settled = self._memory.is_answer(rows) & (rows < self._memory.record.counted)
        votes = np.bincount(self._places, settled * history.score[rows], len(self._users)).tolist()
        for counts in zip(
            self._count(settled), self._count(settled & history.accepted[rows]), votes, strict=True
        ):
            yield record_facts(*counts, _YEAR)

    @cached_property
    def _tags(self) -> tuple[Ids, Ids]:
        """For every tag of the answered threads, its thread's place and its term."""
        tags = self._history.terms[self._threads, TAGS]
        return np.nonzero(tags)[0], unpack(tags[tags != 0])[0]

    def _count(self, chosen: NDArray[np.bool_]) -> list[int]:
        counts: list[int] = np.bincount(self._places.compress(chosen), minlength=len(self._users)).tolist()
        return counts


@dataclass(frozen=True)
class _Answered:
    """Some of a year's answers, oldest first, each with its user's place."""

    kind: ReasonKind
    subject: str | None
    rows: Ids
    places: Ids
    # By the days that are counted, and then by place.
    counts: dict[int, list[int]]
    ids: Numbering

    def reason(self, place: int, days: int, least: int = 1) -> Reason | None:
        if (count := self.counts[days][place]) < least:
            return None
        theirs = self.rows[self.places == place]
        cited = tuple(self.ids[row] for row in theirs[::-1][: min(count, _POSTS_CITED)].tolist())
        return Reason(self.kind, count, days=days, subject=self.subject, posts=cited)


def reasons_for(matching: Matching, question: Question, users: Ids, goal: Goal) -> list[list[Reason]]:
    """For each user."""
    memory, query = matching.memory, matching.query
    year = _Year(memory, query, users)
    overall = year.answers(ReasonKind.answered, True)
    subjects = [
        year.answers(kind, year.has_tag(term), name) for term, kind, name in _tags(matching, question)
    ]
    if not subjects and not matching.is_blank:
        subjects = [year.answers(ReasonKind.answered_related, year.is_on_topic())]
    found = [_answer_facts(place, overall, subjects) for place in range(len(users))]
    if goal == "best":
        for reasons, facts in zip(found, year.records(), strict=True):
            reasons += facts
    if query.asker != NOBODY:
        helped = year.answers(ReasonKind.answered_asker, year.is_by_asker())
        for place, reasons in enumerate(found):
            reasons += filter(None, [helped.reason(place, _YEAR)])
    online = Reason(ReasonKind.usually_online, at=from_days(query.now))
    for reasons, user, is_usual in zip(found, users.tolist(), year.is_usual_hour(), strict=True):
        reasons += [online] * is_usual + [last_posted(memory, user, query.now)]
    return found


def _tags(matching: Matching, question: Question) -> list[tuple[int, ReasonKind, str]]:
    """The term, kind and name of the question's tags and category, the most telling first."""
    given = [(ReasonKind.answered_in_category, question.category)]
    given += [(ReasonKind.answered, tag) for tag in question.tags]
    lexicon, terms = matching.memory.lexicon, matching.query.terms[TAGS]
    named = {lexicon.tag_term(name.strip()): (kind, name.strip()) for kind, name in given if name}
    # Some forums give only a category's number, and as a tag.
    return [
        (term, ReasonKind.answered_in_category if name.isdigit() else kind, name)
        for term in unpack(terms[terms != 0])[0].tolist()
        for kind, name in [named[term]]
    ]


def _answer_facts(place: int, overall: _Answered, subjects: list[_Answered]) -> list[Reason]:
    """The most particular count there is, and the last 30 days' total where that count is of a year."""
    for least in (_NOTABLE_ANSWERS, 1):
        for days in (_MONTH, _YEAR):
            for subject in subjects:
                if fact := subject.reason(place, days, least):
                    return list(
                        filter(None, [fact, overall.reason(place, _MONTH) if days == _YEAR else None])
                    )
    total = overall.reason(place, _MONTH) or overall.reason(place, _YEAR)
    return [total or Reason(ReasonKind.no_answers, days=_YEAR)]


def record_facts(rated: int, accepted: int, votes: float, days: int | None = None) -> list[Reason]:
    """What became of `rated` answers, which are old enough for their marks to have settled."""
    facts = [Reason(ReasonKind.accepted, accepted, rated, days=days)] if accepted else []
    if votes >= rated / 10 > 0:
        of, days = (None, None) if facts else (rated, days)
        facts.append(Reason(ReasonKind.mean_score, of=of, value=votes / rated, days=days))
    return facts


def last_posted(memory: Memory, user: int, now: float) -> Reason:
    posted = memory.habits.last_post[user]
    days = float(now - posted)
    # With bare dates, `now` is the start of the next day.
    whole_days = max(int(days - 1), 0) if memory.daily else None
    return Reason(ReasonKind.last_posted, whole_days, value=days, at=from_days(posted))
