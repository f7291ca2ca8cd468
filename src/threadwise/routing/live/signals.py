"""The users who might answer a question, and what speaks for each. Training and serving share this."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from threadwise.routing.live.history import NOBODY
from threadwise.routing.live.lexicon import FIRST_NEW_TERM, TAGS, WORDS, unpack
from threadwise.routing.live.memory import Memory, Query
from threadwise.routing.live.postings import FULL_WEIGHT, Field
from threadwise.routing.live.tallies import Floats, faded
from threadwise.text.bags import Ids

# By "group.name", one or more columns with a row for each candidate.
Signals = dict[str, Floats]

CANDIDATES = 100
# How many of the newest rows are read, which is why a question costs the same however long the history.
_RECENT_POSTS, _PER_WORD, _PER_TAG, _PER_ASKER = 2_000, 200, 600, 300
# Columns of the "answers" habit, by half-life.
_FORTNIGHT, _TWO_MONTHS, _YEAR = 3, 4, 5


def _hour_windows() -> Floats:
    """(quarter hours, hours, windows): weights for around now, the next hours, later on, and just past."""
    ahead = np.arange(24)[None, :, None] + 0.5 - (np.arange(96)[:, None, None] + 0.5) / 4
    bells = np.exp(-0.5 * (((ahead - [0, 2, 6, -3] + 12) % 24 - 12) / [1, 2, 3, 2]) ** 2)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True), np.float32)


_HOUR_WINDOWS = _hour_windows()


class Matches(NamedTuple):
    """Earlier posts that share a term with the question, once for each term shared."""

    rows: Ids
    places: Ids  # of the shared term among the question's
    overlap: Floats  # that term's part of the cosine
    users: Ids
    age: Floats
    term_count: int

    def likeness(self) -> Floats:
        """The cosine of each row with the question."""
        labels = _labels(self.rows)
        return np.bincount(labels, self.overlap)[labels]


class Matching:
    """A question against the history before it. Valid until the memory moves or is updated."""

    def __init__(self, memory: Memory, query: Query) -> None:
        self.memory, self.query = memory, query
        self.words = self._find(Field.ASKED_WORD, query.terms[WORDS], _PER_WORD)
        self.tags = self._find(Field.ASKED_TAG, query.terms[TAGS], _PER_TAG)
        self.written = self._find(Field.WRITTEN_WORD, query.terms[WORDS], _PER_WORD)
        asker = np.array([query.asker << 8 | FULL_WEIGHT] * int(query.asker != NOBODY), np.int64)
        self.asker = self._find(Field.ASKER, asker, _PER_ASKER)

    @cached_property
    def is_blank(self) -> bool:
        """Whether the question has no word or tag that the community has used."""
        terms = self.query.terms
        known = ((terms != 0) & (unpack(terms)[0] < FIRST_NEW_TERM)).any()
        return not (known or len(self.written.rows) or len(self.tags.rows))

    def candidates(self, most: int = CANDIDATES, *, proven: bool = False) -> Ids:
        """Users who posted lately or answered something alike, roughly the likeliest first.

        Those in the thread of a question that has waited are left out, and with `proven` so are those
        who have never answered anyone.
        """
        history, end = self.memory.history, self.memory.habits.counted
        recent = slice(max(end - max(_RECENT_POSTS, 10 * most), 0), end)
        votes = [(history.answers[recent] + 0.1) / (1 + self.query.now - history.time[recent])]
        votes += [found.overlap / (7 + found.age) for found in (self.tags, self.words)]
        votes += [1 / (7 + self.asker.age)]
        shares = [
            vote * (say / (vote.sum() + 1e-12)) for vote, say in zip(votes, (1, 0.5, 0.5, 0.1), strict=True)
        ]
        users = np.concatenate([history.user[recent], self.tags.users, self.words.users, self.asker.users])
        totals = np.bincount(_labels(users + 1), np.concatenate(shares))
        places = np.flatnonzero(totals > 0)
        places = places[(users[places] != NOBODY) & (users[places] != self.query.asker)]
        if self.query.row is not None:
            replies = history.postings.find(Field.THREAD, np.array([self.query.row]), end).rows
            places = places[(users[places, None] != history.user[replies]).all(axis=1)]
        if proven:
            places = places[self.memory.habits.has_any(users[places], "answers")]
        order = np.argsort(-totals[places].astype(np.float32), kind="stable")
        return np.asarray(users[places[order[:most]]])

    def _find(self, field: Field, terms: Ids, most: int) -> Matches:
        history = self.memory.history
        numbers, weights = unpack(terms[terms != 0])
        rows, places, found = history.postings.find(field, numbers, self.memory.habits.counted, most)
        if self.query.row is not None:
            others = history.thread[rows] != self.query.row
            rows, places, found = rows[others], places[others], found[others]
        overlap = found * (weights / FULL_WEIGHT)[places]
        age = (self.query.now - history.time[rows]).astype(np.float32)
        return Matches(rows, places, overlap, history.user[rows], age, len(numbers))


def signals_of(matching: Matching, users: Ids) -> Signals:
    memory, query = matching.memory, matching.query
    # One more place than users, which NOBODY indexes. Everyone else's matches land in one spare slot.
    slots = np.full(len(memory.history.users) + 1, len(users), np.int32)
    slots[users] = np.arange(len(users))
    reading = _Reading(matching, users, slots, memory.habits.read(users, query.now))
    return reading.activity() | reading.timing() | reading.manner() | reading.subject() | reading.record()


def recent_answers(memory: Memory, users: Ids, now: float) -> Floats:
    """Answers at a half-life of two weeks, with a little for any post."""
    habits = memory.habits.read(users, now)
    return habits["answers"][:, _FORTNIGHT] + 0.01 * habits["posts"][:, -1] + 1e-9


@dataclass(frozen=True)
class _Reading:
    matching: Matching
    users: Ids
    slots: Ids
    habits: Signals

    def activity(self) -> Signals:
        names = ("answers", "posts", "questions", "follow_ups", "visits", "fresh_answers")
        signals = {f"activity.{name}": np.log(self.habits[name] + 0.05) for name in names}
        away = self.matching.query.now - self.matching.memory.habits.last_post[self.users]
        return signals | {"activity.away": np.log(away + 0.003)}

    def timing(self) -> Signals:
        now, weekdays = self.matching.query.now, self.habits["weekdays"]
        lately, usually = self.habits["hours"][:, :24], self.habits["hours"][:, 24:]
        windows = _HOUR_WINDOWS[int(now % 1 * 96)] * (not self.matching.memory.daily)
        days = weekdays[:, [int(now) % 7, int(now + 1) % 7]]
        posts = weekdays.sum(axis=1, keepdims=True)
        return {
            "timing.usual_hours": np.log((usually @ windows + 0.1) / (posts + 2.4) * 24),
            "timing.recent_hours": np.log(lately @ windows[:, :2] + 0.02),
            "timing.weekday": np.log((days + 1) / (posts + 7) * 7),
        }

    def manner(self) -> Signals:
        """How they answer and whom, and how that suits this asker."""
        query, memory, asker = self.matching.query, self.matching.memory, self.matching.asker
        answers = self.habits["answers"][:, _TWO_MONTHS, None]
        usual = self.habits["manner"].sum(axis=0) / (answers.sum() + 1e-6)
        leaning = (self.habits["manner"] - answers * usual) / (answers + 3)
        is_newcomer = query.asker == NOBODY or np.isinf(memory.habits.last_post[query.asker])
        helped = self._sums(asker, halved(asker.age, 3), halved(asker.age, 60), np.ones(len(asker.age)))
        # One row, or none for a newcomer.
        own = memory.habits.read(np.array([] if is_newcomer else [query.asker], np.intp), query.now)
        interests = own["written_direction"].sum(axis=0)
        standing = [own["answers"][:, _YEAR].sum(), own["questions"][:, -1].sum()]
        answered = self.habits["answered_direction"]
        return {
            "asker.interests": answered
            @ interests
            / (_sizes(answered) + 1)
            / (np.linalg.norm(interests) + 1),
            "asker.standing": np.full((len(self.users), 2), np.log1p(standing)),
            "manner.leaning": leaning,
            "asker.suits": leaning[:, -2:] * ([is_newcomer, query.length] - usual[-2:]),
            "asker.helped": np.log1p(10 * helped),
        }

    def subject(self) -> Signals:
        matching, query, habits = self.matching, self.matching.query, self.habits
        answers = habits["answers"][:, _YEAR]
        signals = {
            "words.answered": self._likeness(matching.words),
            "own_words.written": self._likeness(matching.written),
            "tags.answered": self._likeness(matching.tags),
            "tags.lift": self._tag_lift(answers),
        }
        direction = matching.memory.lexicon.directions(query.terms[None])[0]
        for name, posts in (("answered", answers), ("written", answers + habits["questions"][:, -1])):
            sums = habits[f"{name}_direction"]
            along, size = sums @ direction, _sizes(sums)
            columns = [along / (posts + 3), along / (size + 1), size / (posts + 3)]
            signals[f"related.{name}"] = np.array(columns).T
        # TTEA's trend and activity, then its interest.
        counts = habits["topics"][:, query.topic :: matching.memory.lexicon.model.topic_count]
        usual = (counts[:, 1].sum() + 0.1) / (answers.sum() + 1)
        signals["topics.activity"] = np.log(counts + 0.1)
        signals["topics.interest"] = np.log((counts[:, 1] + 1) / (answers * usual + 1))
        return signals

    def record(self) -> Signals:
        """Settled scores and accepted marks: means shrunk to the candidates' own, and totals."""
        memory, query = self.matching.memory, self.matching.query
        record = memory.record.read(self.users, query.now)
        marks = record["marks"].reshape(len(self.users), 2, 4)
        replies, earned, totals = marks[:, :, :1], marks[:, :, 1:], marks.sum(axis=0)
        edge = (earned - replies * totals[:, 1:] / (totals[:, :1] + 1e-6)) / (replies + 4)
        replies, earned = record["topic_marks"][:, query.topic :: memory.lexicon.model.topic_count].T
        return {
            "record.edge": edge.reshape(len(self.users), 6),
            "record.totals": np.log1p(3 * marks[:, 1, 2:]),
            "topics.expertise": (earned - replies * earned.sum() / (replies.sum() + 1e-6)) / (replies + 3),
        }

    def _sums(self, found: Matches, *weights: Floats) -> Floats:
        slots, size = self.slots[found.users].astype(np.intp), len(self.users)
        return np.array([np.bincount(slots, weight, size + 1)[:size] for weight in weights]).T

    def _likeness(self, found: Matches) -> Floats:
        """Each user's part of all the overlap, and of that in the closest posts, over several spans."""
        closest = found.overlap * found.likeness() ** 2
        year, month = halved(found.age, 365), halved(found.age, 21)
        weights = [found.overlap * year, found.overlap * month, closest * year, closest * month]
        weights.append(found.overlap * halved(found.age, 2))
        totals = [weight.sum() + 1e-9 for weight in weights[:3]]
        return np.asarray(
            np.log1p(self._sums(found, *weights) / [*(1e-3 * total for total in totals), 0.003, 0.02])
        )

    def _tag_lift(self, answers: Floats) -> Floats:
        """How much more than their share of all answers each user has in the question's tags."""
        found, size = self.matching.tags, len(self.users)
        tags = max(found.term_count, 1)
        cells = found.places * (size + 1) + self.slots[found.users]
        counts = np.bincount(cells, halved(found.age, 365), tags * (size + 1)).reshape(tags, -1)[:, :size]
        expected = counts.sum(axis=1, keepdims=True) * answers / (answers.sum() + 1e-6)
        lift = np.log((counts + 0.5) / (expected + 0.5))
        smooth = np.log(((counts + 1e-6) / (expected + 1e-6) * answers + 15) / (answers + 15))
        means = np.array([lift, smooth, counts > 0]).sum(axis=1) / tags
        return np.array([*means, lift.max(axis=0), lift.min(axis=0)]).T


def _sizes(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


def halved(age: Floats, half_life: float) -> Floats:
    return faded(age * np.float32(-0.693147 / half_life))


def _labels(values: Ids) -> Ids:
    """For each value, the place of one value equal to it: a grouping that needs no sort."""
    places = np.empty(values.max(initial=0) + 1, np.int32)
    places[values] = np.arange(len(values))
    return places[values].astype(np.intp)
