"""Questions against the history before them: the posts that they resemble, and who might answer."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.history import NOBODY
from threadwise.routing.live.lexicon import FIRST_NEW_TERM, TAGS, Terms, unpack
from threadwise.routing.live.memory import Memory, Query
from threadwise.routing.live.postings import FULL_WEIGHT, Field
from threadwise.routing.live.tallies import Floats
from threadwise.text.bags import Ids

CANDIDATES = 100
# How many of the newest rows are read, which is why a question costs the same however long the history.
_RECENT_POSTS, _PER_WORD, _PER_TAG, _PER_ASKER = 2_000, 128, 600, 300
# A question's lighter words are its commonest, which cost the most and tell the least.
_TELLING_WORDS = 16


class Matches(NamedTuple):
    """Earlier posts that share a term with a question, once for each term shared."""

    questions: Ids  # the question's place in the matching
    places: Ids  # of the shared term among the question's
    rows: Ids
    users: Ids
    overlap: Floats  # that term's part of the cosine

    def take(self, some: Ids) -> "Matches":
        return Matches(*(column.take(some) for column in self))


class Matching:
    """Valid until the memory moves or is updated. It must stand at or before the earliest question.

    Training and the queue match many questions at once, since a NumPy call has a fixed cost.
    """

    def __init__(self, memory: Memory, *queries: Query) -> None:
        self.memory, self.queries, self.query = memory, queries, queries[0]
        self.now, self.counted, self.settled, self.askers, self.terms, self.topics, self.rows = map(
            np.array, zip(*queries, strict=True)
        )

    def __len__(self) -> int:
        return len(self.now)

    @cached_property
    def words(self) -> Matches:
        return self.find(Field.ASKED_WORD, self.terms[:, :_TELLING_WORDS], _PER_WORD)

    @cached_property
    def written(self) -> Matches:
        return self.find(Field.WRITTEN_WORD, self.terms[:, :_TELLING_WORDS], _PER_WORD)

    @cached_property
    def tags(self) -> Matches:
        return self.find(Field.ASKED_TAG, self.terms[:, TAGS], _PER_TAG)

    @cached_property
    def asker(self) -> Matches:
        askers = (self.askers.astype(np.int64) << 8 | FULL_WEIGHT) * (self.askers != NOBODY)
        return self.find(Field.ASKER, askers[:, None], _PER_ASKER)

    @cached_property
    def are_blank(self) -> NDArray[np.bool_]:
        """Whether each question lacks any word or tag that the community has used."""
        is_known = ((self.terms != 0) & (unpack(self.terms)[0] < FIRST_NEW_TERM)).any(axis=1)
        if not is_known.all():
            is_known[self.written.questions] = is_known[self.tags.questions] = True
        return np.asarray(~is_known)

    @property
    def is_blank(self) -> bool:
        return bool(self.are_blank.all())

    def find(self, field: Field, terms: Terms, most: int) -> Matches:
        """The newest `most` rows for each of (questions, terms), outside the question's own thread."""
        history = self.memory.history
        questions, places = np.nonzero(terms)
        numbers, weights = unpack(terms[questions, places])
        rows, found, overlap = history.postings.find(field, numbers, self.counted[questions], most)
        if self.rows.max() >= 0:
            others = np.flatnonzero(history.thread.take(rows) != self.rows[questions].take(found))
            rows, found, overlap = rows.take(others), found.take(others), overlap.take(others)
        overlap *= (weights / FULL_WEIGHT).take(found)
        return Matches(questions.take(found), places.take(found), rows, history.user.take(rows), overlap)

    def ages(self, questions: Ids, rows: Ids) -> NDArray[np.float32]:
        """In days, of each row at its question's moment."""
        return np.asarray(self.now.take(questions) - self.memory.history.time.take(rows), np.float32)

    def candidates(self, most: int = CANDIDATES, *, proven: NDArray[np.bool_] | bool = False) -> Ids:
        """(questions, up to `most`) users who posted lately or answered something alike, then `NOBODY`.

        They are roughly the likeliest first. Those in the thread of a question that has waited are left
        out, and for a question that needs them `proven`, so are those who have never answered anyone.
        """
        history, size = self.memory.history, len(self)
        depth = max(_RECENT_POSTS, 10 * most)
        recent = np.arange(max(self.counted.min() - depth, 0), self.counted.max())
        voters = ((self.tags, 0.5), (self.words, 0.5), (self.asker, 0.1))
        table = Places(len(history.users), history.user[recent], *(found.users for found, _ in voters))

        back = self.counted[:, None] - recent
        age = np.abs(self.now[:, None] - history.time[recent])
        votes = (history.answers[recent] + 0.1) / (1 + age) * ((back > 0) & (back <= depth))
        cells = [table.cells(np.arange(size)[:, None], history.user[recent]).ravel()]
        shares = [(votes / (votes.sum(axis=1, keepdims=True) + 1e-12)).ravel()]
        for found, say in voters:
            votes = found.overlap / (7 + self.ages(found.questions, found.rows))
            cells.append(table.cells(found.questions, found.users))
            shares.append(votes * (say / (np.bincount(found.questions, votes) + 1e-12)).take(found.questions))
        # The table is wide and mostly empty, so it is filled in one pass.
        sums = np.bincount(np.concatenate(cells), np.concatenate(shares), size * len(table.users))
        totals = sums.astype(np.float32).reshape(size, -1)

        waited = np.flatnonzero(self.rows >= 0)
        replies, theirs, _ = history.postings.find(Field.THREAD, self.rows[waited], self.counted[waited])
        totals[waited[theirs], table.of(history.user[replies])] = 0
        totals[np.arange(size), table.of(self.askers)] = totals[:, 0] = 0
        if np.any(proven):
            totals[np.broadcast_to(proven, size), 1:] *= self.memory.habits.has_any(
                table.users[1:], "answers"
            )
        return _heaviest(totals, table.users, most)


class Places:
    """Small numbers for the users in some arrays, so that a table of questions by users stays small.

    Place 0 is for `NOBODY` and for everyone else.
    """

    def __init__(self, user_count: int, *some: Ids) -> None:
        is_listed = np.zeros(user_count + 1, np.bool_)
        for users in some:
            is_listed[users] = True
        self.users = np.concatenate([[NOBODY], np.flatnonzero(is_listed[:-1])])
        self._places = np.zeros(user_count + 1, np.int32)
        self._places[self.users] = np.arange(len(self.users))

    def of(self, users: Ids) -> Ids:
        return self._places.take(users)

    def cells(self, questions: Ids, users: Ids) -> Ids:
        """Places in the flattened table."""
        return questions * len(self.users) + self.of(users)


def _heaviest(totals: NDArray[np.float32], users: Ids, most: int) -> Ids:
    """In each row, the users with the largest totals above zero."""
    rows, places = np.divmod(cells := np.flatnonzero(totals > 0), len(users))
    counts = np.bincount(rows, minlength=len(totals))
    keys = np.zeros((len(totals), counts.max()), np.int64)
    # A float's bits sort as it does, and sorting packed integers is far quicker than `argsort`.
    bits = totals.take(cells).view(np.int32).astype(np.int64)
    keys[np.arange(keys.shape[1]) < counts[:, None]] = bits << 32 | users.take(places)
    keys = np.sort(keys, axis=1)[:, ::-1][:, :most]
    return np.where(keys > 0, keys & 0xFFFFFFFF, NOBODY)
