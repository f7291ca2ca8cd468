"""Past questions as they looked at some moment, and who went on to answer them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.history import NOBODY, History
from threadwise.routing.live.learning import Examples
from threadwise.routing.live.matching import Matching
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.postings import Field
from threadwise.routing.live.signals import FRONT, Reading
from threadwise.routing.live.tallies import Floats
from threadwise.text.bags import Ids

# So many questions are replayed together, if they lie within so many rows. More would not fit the cache.
_QUESTIONS_AT_ONCE, _ROWS_AT_ONCE = 64, 4_096
# Training reads this many of a question's candidates: the front, those who answered, and others by lot.
_SAMPLED = 32


class Moments(NamedTuple):
    """Questions, each at some time from when it was asked, earliest first."""

    questions: Ids
    times: Floats
    # How many rows came before that time.
    counted: Ids

    @classmethod
    def of(cls, memory: Memory, questions: Ids, waits: tuple[float, ...] = (0,)) -> "Moments":
        """Each question after each wait, in days."""
        days = np.unique(np.ceil(waits)) if memory.daily else np.array(waits)
        times = (memory.history.time[questions, None] + days).ravel()
        moments = cls(questions.repeat(len(days)), times, memory.history.time.searchsorted(times))
        return moments.take(np.argsort(times, kind="stable"))

    def take(self, places: Ids | slice) -> "Moments":
        return Moments(*(column[places] for column in self))

    def blocks(self) -> Iterator["Moments"]:
        start = 0
        while start < len(self.times):
            near = int(self.counted.searchsorted(self.counted[start] + _ROWS_AT_ONCE))
            end = min(start + _QUESTIONS_AT_ONCE, near)
            yield self.take(slice(start, end))
            start = end

    def matching(self, memory: Memory) -> Matching:
        return Matching(memory, *memory.replayed(self.questions, self.times))

    def joiners(self, history: History, days: float) -> tuple[Ids, Ids]:
        """The first replies of those who came within `days`, and the place of each one's moment."""
        ends = history.time.searchsorted(self.times + days)
        rows, places, _ = history.postings.find(Field.THREAD, self.questions, ends)
        joins = history.answers[rows] & (rows >= self.counted[places])
        return rows[joins], places[joins]


class Replayed:
    """A block of moments with a sample of each one's candidates, and who of them answered within `days`."""

    def __init__(self, memory: Memory, block: Moments, days: float = np.inf) -> None:
        self.block, matching, history = block, block.matching(memory), memory.history
        users = matching.candidates()
        users = np.pad(users, ((0, 0), (0, max(_SAMPLED - users.shape[1], 0))), constant_values=NOBODY)
        rows, places = block.joiners(history, days)
        met = _are_among(users, history.user[rows], places)
        chosen, self._stands_for = sample_of(users, met, np.random.default_rng(block.questions[0]))
        self.reading = Reading(matching, np.take_along_axis(users, chosen, axis=1))
        self.met = np.take_along_axis(met, chosen, axis=1)
        self._weights = np.bincount(places, minlength=len(users)).clip(1).astype(np.float32) ** -0.5

    def examples(self, columns: NDArray[np.float32], circumstances: Floats | None = None) -> Examples:
        """Without the questions that had no candidate."""
        circumstances = np.zeros((len(columns), 0)) if circumstances is None else circumstances
        examples = Examples(columns, self._stands_for, self.met, self._weights, circumstances)
        return examples.take(self._stands_for[:, 0] > 0)


def _are_among(users: Ids, listed: Ids, places: Ids) -> NDArray[np.bool_]:
    """Which of (questions, candidates) users are `listed` with the place of their question."""
    found = np.zeros(users.shape, np.bool_)
    pairs, candidates = np.nonzero(users[places] == listed[:, None])
    found[places[pairs], candidates] = True
    return found


def sample_of(
    users: Ids, met: NDArray[np.bool_], random: np.random.Generator
) -> tuple[Ids, NDArray[np.float32]]:
    """The places of each question's chosen candidates, and how many candidates each stands for."""
    present = users != NOBODY
    lots = random.random(users.shape) - met + 2 * ~present
    lots[:, :FRONT] = -2
    chosen = lots.argsort(axis=1, kind="stable")[:, :_SAMPLED]
    behind = np.maximum(present[:, FRONT:].sum(axis=1, keepdims=True) / (_SAMPLED - FRONT), 1)
    stands_for = np.where(chosen < FRONT, 1, behind) * np.take_along_axis(present, chosen, axis=1)
    return chosen, stands_for.astype(np.float32)
