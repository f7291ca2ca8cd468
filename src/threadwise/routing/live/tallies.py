"""Each user's sums over their posts, in which a post fades with age."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.history import NOBODY, History, with_room
from threadwise.state import State
from threadwise.text.bags import Ids

Floats = NDArray[Any]
_BLOCK_ROWS = 2_048
# Beyond this a sum is as good as nothing, and going further would reach the slow subnormal floats.
_DEEPEST_FADE = np.float32(-30)


def faded(exponents: Floats) -> Floats:
    return np.asarray(np.exp(np.maximum(exponents, _DEEPEST_FADE)))


@dataclass(frozen=True)
class Measure:
    """`width` numbers a post, summed once for each half-life, in days."""

    half_lives: tuple[float, ...]
    width: int = 1


class Tallies:
    """Sums over the first `counted` rows of a history, each as it stood at its user's last post."""

    def __init__(
        self, history: History, measures: dict[str, Measure], measure: Callable[[Ids], dict[str, Floats]]
    ) -> None:
        self._history = history
        self._measures = measures
        self._measure = measure
        self._columns: dict[str, slice] = {}
        width = 0
        for name, one in measures.items():
            self._columns[name] = slice(width, width := width + len(one.half_lives) * one.width)
        # Runs of columns, each with its measures' width and their rates of fading.
        self._runs: list[tuple[slice, int, Floats]] = []
        for each, names in groupby(measures, lambda name: measures[name].width):
            run = list(names)
            rates = -np.log(2) / np.concatenate([measures[name].half_lives for name in run])
            columns = slice(self._columns[run[0]].start, self._columns[run[-1]].stop)
            self._runs.append((columns, each, rates.astype(np.float32)))
        self._sums = np.zeros((0, width), np.float32)
        self.last_post = np.zeros(0)
        self.counted = 0
        # Measuring costs little more for a block of rows than for one, and a replay takes a few at a time.
        self._ahead = (0, self._sums)

    def move_to(self, rows: int) -> None:
        """Count exactly the first `rows` rows."""
        self._make_room()
        if rows < self.counted:
            self.recount(self._history.user[rows : self.counted], rows)
        while self.counted < rows:
            end = min(rows, self.counted + _BLOCK_ROWS)
            self._add(np.arange(self.counted, end), self._values_until(end))
            self.counted = end

    def recount(self, users: Ids, rows: int) -> None:
        """Go back to at most `rows` rows. `users` must hold everyone with a post changed or dropped."""
        self._make_room()
        self.counted = min(self.counted, rows)
        self._ahead = (0, self._sums[:0])
        users = np.unique(users[users != NOBODY])
        self._sums[users] = 0
        self.last_post[users] = -np.inf
        theirs = np.flatnonzero(np.isin(self._history.user[: self.counted], users))
        for start in range(0, len(theirs), _BLOCK_ROWS):
            block = theirs[start : start + _BLOCK_ROWS]
            self._add(block, self._values(block))

    def read(self, users: Ids, now: Floats, rows: Ids) -> tuple[dict[str, Floats], Floats]:
        """For (questions, places) users, their sums by measure and the time of their last post.

        Each question has its `now`, and counts its first `rows` rows, which are at least those counted.
        A measure's sums are (questions, places, half-lives x width). `NOBODY` has none.
        """
        sums, last_post = self._sums.take(users, axis=0), self.last_post.take(users)
        if rows.max() > self.counted:
            keys, later_sums, times = self._running(users, int(rows.max()))
            wanted = users.astype(np.int64) << 32
            places = keys.searchsorted(wanted | rows[:, None]) - 1
            has_posted = keys[places] >> 32 == users
            places = places[has_posted]
            sums[has_posted], last_post[has_posted] = later_sums[places - 1], times[places - 1]
        sums[users == NOBODY], last_post[users == NOBODY] = 0, -np.inf
        self._fade(sums, now[:, None] - last_post)
        return {name: sums[..., columns] for name, columns in self._columns.items()}, last_post

    def has_any(self, users: Ids, name: str) -> NDArray[np.bool_]:
        """Whether each user has anything in a measure's last sum, however faded."""
        return np.asarray(self._sums[users, self._columns[name].stop - 1] > 0)

    def to_state(self) -> State:
        users = with_room(len(self._history.users))
        return {"sums": self._sums[:users], "last_post": self.last_post[:users], "counted": self.counted}

    def restore(self, state: State) -> None:
        self._sums, self.last_post, self.counted = state["sums"], state["last_post"], state["counted"]

    def _fade(self, sums: Floats, days: Floats) -> Floats:
        """In place, each row of `sums` by its `days`."""
        days = days.astype(np.float32)[..., None]
        for columns, width, rates in self._runs:
            cells = sums[..., columns].reshape(*sums.shape[:-1], len(rates), width, copy=False)
            cells *= faded(days * rates)[..., None]
        return sums

    def _running(self, users: Ids, end: int) -> tuple[Ids, Floats, Floats]:
        """These users' sums just after each of their posts from `counted` to `end`, and its time.

        The keys that find them are `user << 32 | row`, ascending, after one that is lower than any.
        """
        authors = self._history.user[self.counted : end]
        theirs = np.flatnonzero(np.isin(authors, users[users != NOBODY], kind="table"))
        keys = np.sort(authors[theirs].astype(np.int64) << 32 | self.counted + theirs)
        authors, rows = keys >> 32, keys & 0xFFFFFFFF
        sums, times = self._values_until(end)[rows - self.counted], self._history.time[rows]
        is_first = np.diff(authors, prepend=NOBODY, append=NOBODY) != 0
        gaps = times - np.where(is_first[:-1], self.last_post[authors], np.roll(times, 1))
        fades = self._fade(np.ones_like(sums), gaps)
        # Everyone's first post, then everyone's second, and so on.
        places = np.flatnonzero(is_first[:-1])
        before = self._sums[authors[places]]
        while len(places):
            sums[places] += before * fades[places]
            places = places[~is_first[places + 1]]
            before, places = sums[places], places + 1
        return np.concatenate([[-2 << 32], keys]), sums, times

    def _values_until(self, end: int) -> Floats:
        """Of the rows from `counted`."""
        start, values = self._ahead
        if not start <= self.counted <= start + len(values):
            start, values = self.counted, values[:0]
        if end > (measured := start + len(values)):
            more = np.arange(measured, min(max(end, self.counted + _BLOCK_ROWS), len(self._history)))
            start, values = self.counted, np.concatenate([values[self.counted - start :], self._values(more)])
        self._ahead = (start, values)
        return values[self.counted - start : end - start]

    def _values(self, rows: Ids) -> Floats:
        values = np.empty((len(rows), self._sums.shape[1]), np.float32)
        for name, measured in self._measure(rows).items():
            one = self._measures[name]
            cells = values[:, self._columns[name]].reshape(len(rows), -1, one.width, copy=False)
            cells[:] = measured.reshape(len(rows), 1, one.width)
        return values

    def _add(self, rows: Ids, values: Floats) -> None:
        users = self._history.user[rows]
        order = users.argsort(kind="stable")[np.count_nonzero(users == NOBODY) :]
        if not len(order):
            return
        users, times = users[order], self._history.time[rows[order]]
        starts = np.flatnonzero(np.concatenate([[True], users[1:] != users[:-1]]))
        each = users[starts]
        before = self.last_post[each]
        self.last_post[each] = np.maximum.reduceat(times, starts)
        added = np.add.reduceat(self._fade(values[order], self.last_post[users] - times), starts)
        self._sums[each] = self._fade(self._sums[each], self.last_post[each] - before) + added

    def _make_room(self) -> None:
        users = len(self._history.users)
        if users > len(self._sums):
            missing = with_room(users) + len(self._sums) // 8 - len(self._sums)
            self._sums = np.pad(self._sums, ((0, missing), (0, 0)))
            self.last_post = np.pad(self.last_post, (0, missing), constant_values=-np.inf)
