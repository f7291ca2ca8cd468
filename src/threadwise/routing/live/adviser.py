"""The live router at one moment: suggestions with their reasons, similar questions, and experts."""

from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from threadwise.errors import NotFoundError
from threadwise.routing.live.experts import Records, records_among
from threadwise.routing.live.history import NOBODY, from_days, to_days
from threadwise.routing.live.matching import Matching
from threadwise.routing.live.memory import Query
from threadwise.routing.live.postings import Field
from threadwise.routing.live.quality import FEWEST_PAIRS
from threadwise.routing.live.reasons import last_posted, reasons_for, record_facts
from threadwise.routing.live.reply_odds import reply_chance
from threadwise.routing.live.router import LiveRouter, Scored
from threadwise.routing.live.shortlist import Conduct, Wanted, shortlists
from threadwise.routing.live.similar import similar_answers, similar_questions
from threadwise.routing.protocol import Goal, Question
from threadwise.routing.reasons import Caveat, Reason, ReasonKind
from threadwise.text.bags import Ids

_LINKED_ANSWERS = 3
_SCORED_AT_ONCE, _SCORERS = 32, 2


@dataclass(frozen=True)
class Suggestion:
    user: str
    score: float
    # Of answering unasked, or of answering better than another if they do. None for a subject's expert.
    chance: float | None
    reasons: list[Reason]
    # The ids of their most similar answers or, for a topic's or tag's expert, of their best.
    answers: list[str]
    last_active: datetime


class Candidate(NamedTuple):
    user: str
    # Of answering without being asked. For a question that has waited, it holds if anyone does.
    chance: float
    # None for someone who has never posted.
    last_active: datetime | None
    # Whether they gave someone a real answer in the last year.
    has_answered: bool


@dataclass(frozen=True)
class SimilarQuestion:
    id: str
    likeness: float
    answers: int
    accepted: bool


@dataclass(frozen=True)
class Advice:
    suggestions: list[Suggestion]
    similar: list[SimilarQuestion]
    caveats: list[Caveat]
    # Of a question that has waited: that anyone still replies unasked. Users' chances hold if someone does.
    reply_chance: float | None = None


@dataclass(frozen=True)
class Adviser:
    """Sees every post up to and including `now`, and none later, whenever a question was asked.

    A question with the id of a stored one is ranked as having waited from its own time until `now`.
    """

    router: LiveRouter
    now: datetime

    def advise(
        self,
        question: Question,
        n: int = 10,
        goal: Goal = "answer",
        *,
        skip: Collection[str] = (),
        similar: int = 3,
    ) -> Advice:
        """`n` users, none of them the asker or in `skip`, and up to `similar` answered questions."""
        memory = self.router.memory
        with self.router.lock:
            matching = Matching(memory, memory.query(question, self._time))
            conduct = Conduct(memory, matching.query.now)
            (scored,) = shortlists(self.router, matching, goal, [Wanted(n, set(skip))], conduct)
            history = memory.history
            own_row = -1 if question.id is None else history.rows.get(question.id, -1)
            reasons = reasons_for(matching, question, scored.users, goal)
            answers = similar_answers(matching, scored.users, _LINKED_ANSWERS, own_row)
            suggestions = [
                self._suggestion(*fields)
                for fields in zip(
                    scored.users, scored.scores, scored.chances.tolist(), reasons, answers, strict=True
                )
            ]
            alike = [
                SimilarQuestion(history.ids[row], likeness, len(rows), bool(history.accepted[rows].any()))
                for row, likeness, rows in (similar_questions(matching, similar, own_row) if similar else [])
            ]
            anyone = reply_chance(matching, self.router.waiting.odds) if scored.has_waited else None
            return Advice(suggestions, alike, self._caveats(matching, goal), anyone)

    def candidates(
        self,
        questions: Sequence[Question],
        n: int = 10,
        skips: Sequence[Collection[str]] | None = None,
        also: Collection[str] = (),
    ) -> list[list[Candidate]]:
        """For each, the `n` users of `advise` and those in `also`, likeliest first, without their reasons.

        Its asker and those in its part of `skips` are left out, even if they are in `also`.
        """
        memory = self.router.memory

        def of_batch(places: list[int]) -> dict[int, list[Candidate]]:
            skipped = [set(skips[place] if skips else ()) for place in places]
            offered = [
                sorted(set(also) - skip - {questions[place].asker})
                for place, skip in zip(places, skipped, strict=True)
            ]
            wanted = [
                Wanted(n, skip, {posters[user] for user in some if user in posters})
                for skip, some in zip(skipped, offered, strict=True)
            ]
            matching = Matching(memory, *(queries[place] for place in places))
            each = shortlists(self.router, matching, "answer", wanted, conduct)
            return {
                place: [
                    *self._as_candidates(scored, conduct),
                    *(Candidate(user, 0.0, None, False) for user in some if user not in posters),
                ]
                for place, scored, some in zip(places, each, offered, strict=True)
            }

        with self.router.lock, ThreadPoolExecutor(_SCORERS) as pool:
            # This moves the memory. The pool's threads only read it.
            queries = memory.queries(questions, self._time)
            posters, conduct = self._posters(also), Conduct(memory, queries[0].now)
            found = ChainMap(*pool.map(of_batch, _batches(queries)))
        return [found[place] for place in range(len(questions))]

    def reasons(
        self, questions: Sequence[Question], users: Sequence[Sequence[str]]
    ) -> list[dict[str, list[Reason]]]:
        """What `advise` would say for each question's users. Someone who has never posted has no reasons."""
        memory, each = self.router.memory, []
        with self.router.lock:
            for question, query, some in zip(
                questions, memory.queries(questions, self._time), users, strict=True
            ):
                posters = self._posters(some)
                numbers = np.array([*posters.values()], np.intp)
                found = reasons_for(Matching(memory, query), question, numbers, "answer")
                each.append({user: list[Reason]() for user in some} | dict(zip(posters, found, strict=True)))
        return each

    def experts(
        self,
        n: int = 10,
        *,
        topic: int | list[int] | None = None,
        tags: Collection[str] = (),
        skip: Collection[str] = (),
    ) -> list[Suggestion]:
        """Who answers best in a topic or several, from 0, and in any of `tags`; with neither, overall."""
        memory = self.router.memory
        with self.router.lock:
            now, history = memory.move_to(self._time), memory.history
            records, skip = self._records(topic, tags), set(skip)
            authors = history.user[records.rows]
            kind = ReasonKind.answered_with_tag if tags else ReasonKind.answered
            kind = kind if topic is None else ReasonKind.answered_in_topic
            found = []
            for place in [p for p, user in enumerate(records.users) if history.users[user] not in skip][:n]:
                user = records.users[place]
                best = records.rows[authors == user][:_LINKED_ANSWERS].tolist()
                counts = (records.answers, records.rated, records.accepted, records.votes)
                answers, rated, accepted, votes = (int(count[place]) for count in counts)
                reasons = [
                    Reason(kind, answers, posts=tuple(history.ids[row] for row in best)),
                    *record_facts(rated, accepted, votes),
                    last_posted(memory, user, now),
                ]
                found.append(self._suggestion(user, records.quality[place], None, reasons, best))
            return found

    def topic_records(self, topic: int | list[int]) -> tuple[list[str], Records]:
        """Everyone who has answered in a topic, in the order of `experts`."""
        memory = self.router.memory
        with self.router.lock:
            memory.move_to(self._time)
            records = self._records(topic, ())
            return memory.history.users.take(records.users), records

    def _records(self, topic: int | list[int] | None, tags: Collection[str]) -> Records:
        memory = self.router.memory
        rows = self._tagged(tags) if tags else np.arange(memory.habits.counted)
        if topic is not None:
            rows = rows[np.isin(memory.history.topic[memory.history.thread[rows]], topic)]
        return records_among(memory, rows)

    @property
    def _time(self) -> float:
        return float(np.nextafter(to_days(self.now), np.inf))

    def _as_candidates(self, scored: Scored, conduct: Conduct) -> Iterator[Candidate]:
        memory = self.router.memory
        return map(
            Candidate,
            memory.history.users.take(scored.users),
            scored.chances.tolist(),
            map(from_days, memory.habits.last_post[scored.users].tolist()),
            conduct.answered_in_year(scored.users).tolist(),
        )

    def _posters(self, users: Iterable[str]) -> dict[str, int]:
        """The numbers of those who have posted by the memory's moment."""
        memory = self.router.memory
        numbers = {user: memory.history.user_numbers.get(user, NOBODY) for user in users}
        return {
            user: n for user, n in numbers.items() if n != NOBODY and memory.habits.last_post[n] > -np.inf
        }

    def _suggestion(
        self, user: int, score: float, chance: float | None, reasons: list[Reason], rows: list[int]
    ) -> Suggestion:
        memory = self.router.memory
        answers = [memory.history.ids[row] for row in rows]
        last_active = from_days(memory.habits.last_post[user])
        return Suggestion(memory.history.users[user], float(score), chance, reasons, answers, last_active)

    def _tagged(self, tags: Collection[str]) -> Ids:
        """The replies to questions with any of these tags."""
        memory = self.router.memory
        history, end = memory.history, memory.habits.counted
        terms = np.array([memory.lexicon.tag_term(tag) for tag in tags])
        answers, places, _ = history.postings.find(Field.ASKED_TAG, terms, end)
        for place, tag in enumerate(tags):
            if place not in places:
                raise NotFoundError(
                    f"No answered question has the tag {tag!r}. `threadwise topics` lists the main tags."
                )
        return history.postings.find(Field.THREAD, np.unique(history.thread[answers]), end).rows

    def _caveats(self, matching: Matching, goal: Goal) -> list[Caveat]:
        if not matching.memory.habits.counted:
            return [Caveat.no_posts_yet]
        if matching.is_blank:
            return [Caveat.recently_active]
        has_few_pairs = goal == "best" and self.router.quality.pairs < FEWEST_PAIRS
        return [Caveat.fixed_blend] * (has_few_pairs or self.router.ranker.network is None)


def _batches(queries: Sequence[Query]) -> Iterator[list[int]]:
    """The places of questions that can be scored together: all have waited, or none."""
    for has_waited in (False, True):
        places = [place for place, query in enumerate(queries) if (query.row >= 0) == has_waited]
        yield from (places[at : at + _SCORED_AT_ONCE] for at in range(0, len(places), _SCORED_AT_ONCE))
