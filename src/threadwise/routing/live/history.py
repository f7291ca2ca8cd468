"""Every post as a row of numbers, oldest first, with an index to find them by."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.lexicon import TAGS, WORDS, Terms, unpack
from threadwise.routing.live.numbering import Numbering
from threadwise.routing.live.postings import Field, Postings, entries
from threadwise.state import State
from threadwise.text.bags import Ids

DAY_MS = 86_400_000
NOBODY = -1
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Columns = dict[str, NDArray[Any]]
# What may change about a post without changing its place or its subject.
_MARKS = ("score", "accepted", "weight")
# A post is listed under its question's terms, its own words, its asker, its author and its thread.
_MOST_ENTRIES, _INDEXED_AT_ONCE = TAGS.stop + WORDS.stop + 3, 5_000


def with_room(rows: int) -> int:
    """Arrays are saved a little longer than they need be, so that a few new posts copy none of them."""
    return rows + rows // 64


def to_days(time: datetime) -> float:
    return (time - _EPOCH) / timedelta(milliseconds=1) / DAY_MS


# A queue asks for the same users' last posts over and over.
@lru_cache(2**14)
def from_days(days: float) -> datetime:
    return _EPOCH + timedelta(milliseconds=round(days * DAY_MS))


@dataclass(frozen=True)
class Batch:
    """Encoded posts, oldest first. `columns` has those of `History` that a post brings with it."""

    ids: list[str]
    threads: list[str]
    columns: Columns

    def take(self, rows: Ids) -> "Batch":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Batch([self.ids[row] for row in rows], [self.threads[row] for row in rows], columns)

    def followed_by(self, other: "Batch") -> "Batch":
        columns = {name: np.concatenate([self.columns[name], other.columns[name]]) for name in self.columns}
        return Batch(self.ids + other.ids, self.threads + other.threads, columns)


class History:
    """What a row holds depends on it and on earlier rows alone, so a prefix is the history at that time."""

    time: NDArray[np.float64]  # days since 1970
    user: NDArray[np.int32]  # a place in `users`, or NOBODY
    score: NDArray[np.int32]
    accepted: NDArray[np.bool_]
    weight: NDArray[np.float32]  # how far a reply counts as an answer, from 0 to 1
    length: NDArray[np.float32]  # the log of its number of words
    topic: NDArray[np.int16]  # a question's likeliest
    terms: Terms
    checksum: NDArray[np.uint32]  # of its text and tags, to tell an edit from a new vote
    # Worked out here:
    thread: NDArray[np.int32]  # its question's row
    helps: NDArray[np.bool_]  # a reply by a known user to someone else
    answers: NDArray[np.bool_]  # the first such by its user in its thread

    def __init__(self, ids: Numbering, users: Numbering, columns: Columns, postings: Postings) -> None:
        self.ids, self.rows = ids, ids.numbers
        self.users, self.user_numbers = users, users.numbers
        self.postings = postings
        # Longer than the history, so that appending seldom copies.
        self._buffers = columns
        self._show()

    def __len__(self) -> int:
        return len(self.ids)

    def numbered(self, users: Sequence[str | None]) -> NDArray[np.int32]:
        """These users' numbers, giving one to each who is new."""
        numbers = {
            user: NOBODY if user is None else self.users.number_of(user) for user in dict.fromkeys(users)
        }
        new = [user for user, number in numbers.items() if user is not None and number is None]
        numbers.update(zip(new, count(len(self.users))))
        self.users.extend(new)
        return np.array([numbers[user] for user in users], np.int32)

    @property
    def newest(self) -> float:
        return float(self.time[-1]) if len(self) else 0.0

    def rows_before(self, time: float) -> int:
        return int(self.time.searchsorted(time))

    def idle_days(self, rows: Ids) -> NDArray[np.float64]:
        """The time from each post back to its author's previous one; infinite for a newcomer's."""
        previous = self.postings.find(Field.AUTHOR, self.user[rows], rows, most=1)
        idle = np.full(len(rows), np.inf)
        idle[previous.places] = self.time[rows[previous.places]] - self.time[previous.rows]
        return idle

    def update(self, batch: Batch, gone: Collection[str] = ()) -> tuple[int, NDArray[np.int32]]:
        """Add or replace the posts of `batch`, and remove `gone` with their replies.

        Returns the first row that was laid out anew, and the users of the rows that changed or moved.
        """
        held = np.array(self._rows_of(batch.ids), np.intp)
        stale = [self.rows[post] for post in gone if post in self.rows]
        remarked = self.user[:0]
        if (held >= 0).any():
            same = self._is_same(batch, held)
            remarked = self.user[self._update_marks(batch.take(np.flatnonzero(same)), held[same])]
            stale += held[~same & (held >= 0)].tolist()
            batch = batch.take(np.flatnonzero(~same))
        first = int(self.time.searchsorted(batch.columns["time"].min(initial=np.inf), "right"))
        first = min([first, *stale])
        touched = np.concatenate([remarked, self.user[first:]])
        if first < len(self):
            batch = self._cut(first, stale, batch)
        if batch.ids:
            self._append(batch)
        return first, touched

    def to_state(self) -> State:
        ids, users = self.ids.to_series(), self.users.to_series()
        return {
            "ids": ids.to_frame("id"),
            "users": users.to_frame("user"),
            "orders": {"ids": ids.arg_sort().to_numpy(), "users": users.arg_sort().to_numpy()},
            "columns": {name: buffer[: with_room(len(self))] for name, buffer in self._buffers.items()},
            "postings": self.postings.merged(),
        }

    @classmethod
    def from_state(cls, state: State) -> "History":
        orders = state.get("orders", {})
        ids, users = (Numbering(state[name].to_series(), orders.get(name)) for name in ("ids", "users"))
        return cls(ids, users, dict(state["columns"]), Postings(state["postings"]))

    @classmethod
    def empty(cls) -> "History":
        kinds = {"time": "f8", "user": "i4", "score": "i4", "accepted": "?", "weight": "f4", "length": "f4"}
        kinds |= {"topic": "i2", "checksum": "u4", "thread": "i4", "helps": "?", "answers": "?"}
        columns = {name: np.empty(0, kind) for name, kind in kinds.items()}
        return cls(
            Numbering(), Numbering(), columns | {"terms": np.empty((0, TAGS.stop), np.int32)}, Postings()
        )

    def _rows_of(self, ids: list[str]) -> list[int]:
        return [-1 if row is None else row for row in map(self.ids.number_of, ids)]

    def _show(self) -> None:
        for name, buffer in self._buffers.items():
            setattr(self, name, buffer[: len(self)])

    def _is_same(self, batch: Batch, held: Ids) -> NDArray[np.bool_]:
        """Which of the batch differ from the rows `held` in nothing but their marks."""
        new = batch.columns
        same = (held >= 0) & (self.checksum[held] == new["checksum"])
        same &= (self.time[held] == new["time"]) & (self.user[held] == new["user"])
        same &= self.thread[held] == self._rows_of(batch.threads)
        return np.asarray(same)

    def _update_marks(self, batch: Batch, rows: Ids) -> Ids:
        """Give `rows` the batch's marks, and return those whose marks were different."""
        differs = np.any([self._buffers[name][rows] != batch.columns[name] for name in _MARKS], axis=0)
        for name in _MARKS:
            self._buffers[name][rows] = batch.columns[name]
        return rows.compress(differs)

    def _cut(self, first: int, stale: list[int], batch: Batch) -> Batch:
        """Take out the rows from `first`, and return those not stale, merged in time with `batch`."""
        rows = np.setdiff1d(np.arange(first, len(self)), stale)
        columns = {name: self._buffers[name][rows] for name in batch.columns}
        merged = Batch(self.ids.take(rows), self.ids.take(self.thread[rows]), columns).followed_by(batch)
        self.ids.cut(first)
        self.postings.truncate(first)
        self._show()
        is_reply = np.array([post != thread for post, thread in zip(merged.ids, merged.threads, strict=True)])
        return merged.take(np.lexsort((is_reply, merged.columns["time"])))

    def _append(self, batch: Batch) -> None:
        start = len(self)
        asked = {post for post, thread in zip(batch.ids, batch.threads, strict=True) if post == thread}
        placed = [thread in asked or thread in self.rows for thread in batch.threads]
        if not all(placed):
            batch = batch.take(np.flatnonzero(placed))
        self.ids.extend(batch.ids)
        if len(self) > len(self._buffers["time"]):
            size = with_room(len(self)) + start // 4
            for name, buffer in self._buffers.items():
                self._buffers[name] = np.zeros((size, *buffer.shape[1:]), buffer.dtype)
                self._buffers[name][:start] = buffer[:start]
        self._show()
        for name, column in batch.columns.items():
            self._buffers[name][start : len(self)] = column
        self.thread[start:] = self._rows_of(batch.threads)
        user, thread = self.user[start:], self.thread[start:]
        self.helps[start:] = (user != NOBODY) & (user != self.user[thread])
        self._mark_answers(start)
        self.postings.add(self._entries_from(start))

    def _mark_answers(self, start: int) -> None:
        new = start + np.flatnonzero(self.helps[start:])
        earlier = self.postings.find(Field.THREAD, np.unique(self.thread[new]), start).rows
        rows = np.concatenate([earlier, new])
        pairs = self.thread[rows].astype(np.int64) << 32 | self.user[rows]
        firsts = rows[np.unique(pairs, return_index=True)[1]]
        self.answers[start:] = False
        self.answers[firsts[firsts >= start]] = True

    def _entries_from(self, start: int) -> NDArray[np.int64]:
        """A part at a time, into room for the most that they could be. What is not filled takes no memory."""
        room, size = np.empty((len(self) - start) * _MOST_ENTRIES, np.int64), 0
        for first in range(start, len(self), _INDEXED_AT_ONCE):
            part = self._entries(np.arange(first, min(first + _INDEXED_AT_ONCE, len(self))))
            room[size : size + len(part)] = part
            size += len(part)
        return room[:size]

    def _entries(self, rows: Ids) -> NDArray[np.int64]:
        is_question = self.thread[rows] == rows
        replies, answers = rows[~is_question], rows[self.answers[rows]]
        written, signed = rows[is_question | self.helps[rows]], rows[self.user[rows] != NOBODY]
        asked = self.terms[self.thread[answers]]
        askers = self.user[self.thread[answers]]
        parts = [
            entries(Field.ASKER, askers[askers != NOBODY], answers[askers != NOBODY]),
            entries(Field.AUTHOR, self.user[signed], signed),
            entries(Field.THREAD, self.thread[replies], replies),
        ]
        for field, listed, terms in (
            (Field.ASKED_WORD, answers, asked[:, WORDS]),
            (Field.ASKED_TAG, answers, asked[:, TAGS]),
            (Field.WRITTEN_WORD, written, self.terms[written, WORDS]),
        ):
            filled = terms != 0
            numbers, weights = unpack(terms[filled])
            parts.append(entries(field, numbers, listed.repeat(filled.sum(axis=1)), weights))
        return np.concatenate(parts)
