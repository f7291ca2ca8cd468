"""The live router at one moment: suggestions with their reasons, similar questions, and experts."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from threadwise.errors import NotFoundError
from threadwise.routing.live.experts import records_among
from threadwise.routing.live.history import from_days, to_days
from threadwise.routing.live.lexicon import TAGS, unpack
from threadwise.routing.live.postings import Field
from threadwise.routing.live.reasons import last_posted, reasons_for, record_facts
from threadwise.routing.live.router import LiveRouter, Scored
from threadwise.routing.live.signals import CANDIDATES, Matching
from threadwise.routing.live.similar import similar_answers, similar_questions
from threadwise.routing.protocol import Goal, Question
from threadwise.routing.reasons import Caveat, Reason, ReasonKind
from threadwise.text.bags import Ids

_LINKED_ANSWERS = 3
# How many of a user's newest posts show whether they ever answer.
_RECALLED = 200


@dataclass(frozen=True)
class Suggestion:
    user: str
    score: float
    # Of answering, or of writing the best answer, without being asked. None for a topic's or tag's expert.
    chance: float | None
    reasons: list[Reason]
    # The ids of their most similar answers or, for a topic's or tag's expert, of their best.
    answers: list[str]
    last_active: datetime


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


@dataclass(frozen=True)
class Adviser:
    """Sees every post up to and including `now`, and none later, whenever a question was asked."""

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
            scored = self._best(matching, n, goal, set(skip))
            history = memory.history
            own_row = -1 if question.id is None else history.rows.get(question.id, -1)
            reasons = reasons_for(
                memory,
                matching.query,
                scored.users,
                self._tag_names(question, matching),
                goal,
                is_blank=matching.is_blank,
            )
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
            return Advice(suggestions, alike, self._caveats(matching))

    def experts(
        self, n: int = 10, *, topic: int | None = None, tags: Collection[str] = (), skip: Collection[str] = ()
    ) -> list[Suggestion]:
        """Who answers best in a topic, numbered from 0, and in any of `tags`; with neither, overall."""
        memory = self.router.memory
        with self.router.lock:
            now, history = memory.move_to(self._time), memory.history
            rows = self._tagged(tags) if tags else np.arange(memory.habits.counted)
            if topic is not None:
                rows = rows[history.topic[history.thread[rows]] == topic]
            records, skip = records_among(memory, rows), set(skip)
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

    @property
    def _time(self) -> float:
        return float(np.nextafter(to_days(self.now), np.inf))

    def _best(self, matching: Matching, n: int, goal: Goal, skip: set[str]) -> Scored:
        """Skipped users stay among the candidates, so that skipping one changes nobody else's chance."""
        names, candidates = matching.memory.history.users, max(n, CANDIDATES)
        while True:
            scored = self.router.score(matching, goal, candidates)
            allowed = [place for place, user in enumerate(scored.users.tolist()) if names[user] not in skip]
            kept: list[int] = []
            # A few at a time, since the first nearly always do.
            for start in range(0, len(allowed), 2 * n):
                some = np.array(allowed[start : start + 2 * n])
                kept += some[~self._only_chat(scored.users[some])][: n - len(kept)].tolist()
                if len(kept) == n:
                    break
            if len(kept) == n or len(scored.users) < candidates:
                return Scored(scored.users[kept], scored.scores[kept], scored.chances[kept])
            candidates *= 4

    def _only_chat(self, users: Ids) -> NDArray[np.bool_]:
        """Whether each replies to others but never answers, as a manager who passes questions on."""
        memory = self.router.memory
        rows, places, _ = memory.history.postings.find(Field.AUTHOR, users, memory.habits.counted, _RECALLED)
        replies, answers = (
            np.bincount(places, counted, len(users))
            for counted in (memory.history.helps[rows], memory.is_answer(rows))
        )
        return np.asarray((replies > 0) & (answers == 0))

    def _suggestion(
        self, user: int, score: float, chance: float | None, reasons: list[Reason], rows: list[int]
    ) -> Suggestion:
        memory = self.router.memory
        answers = [memory.history.ids[row] for row in rows]
        last_active = from_days(memory.habits.last_post[user])
        return Suggestion(memory.history.users[user], float(score), chance, reasons, answers, last_active)

    def _tag_names(self, question: Question, matching: Matching) -> dict[int, str]:
        lexicon, terms = matching.memory.lexicon, matching.query.terms[TAGS]
        given = [name.strip() for name in (*question.tags, question.category) if name]
        # Some forums give only a category's number.
        names = {lexicon.tag_term(name): f"category {name}" if name.isdigit() else name for name in given}
        return {term: names[term] for term in unpack(terms[terms != 0])[0].tolist()}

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

    def _caveats(self, matching: Matching) -> list[Caveat]:
        if not matching.memory.habits.counted:
            return [Caveat.no_posts_yet]
        if matching.is_blank:
            return [Caveat.recently_active]
        return [Caveat.fixed_blend] * (self.router.ranker.network is None)
