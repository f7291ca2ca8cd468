"""Training the ranker for questions that have waited, by replaying those that did."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise import progress
from threadwise.routing.live.history import History
from threadwise.routing.live.learning import (
    CALIBRATION_QUESTIONS,
    Example,
    Examples,
    learn_ranker,
    logistic_weights,
)
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.postings import Field
from threadwise.routing.live.ranker import Ranker
from threadwise.routing.live.signals import Matching
from threadwise.routing.live.tallies import Floats
from threadwise.routing.live.waiting import HORIZON, WaitingRanker, thread_facts, waiting_columns
from threadwise.text.bags import Ids

# In days, and at several times of day. A question teaches once for each that it waited out.
_WAITS = (0.1, 0.35, 1, 2.6, 7.3)
# Whether anyone will reply is cheap to learn, so it covers more.
_ODDS_WAITS = (0.05, *_WAITS, 15, 30)
# A correction has little to learn, so it gets a part of as many examples as taught what it corrects.
_PART, _USUAL_EXAMPLES = 0.25, 300
# For each of `thread_facts`: what a young community gets.
_USUAL_ODDS = (-1, -0.5, -0.3, 0, 0.2, 0, -1, 0)


class _Moments(NamedTuple):
    """Questions, each at some time after it was asked."""

    questions: Ids
    times: Floats
    # How many rows came before that time.
    counted: Ids

    @classmethod
    def of(cls, memory: Memory, questions: Ids, waits: tuple[float, ...]) -> "_Moments":
        """Each question after each wait, earliest first."""
        days = np.unique(np.ceil(waits)) if memory.daily else np.array(waits)
        times = (memory.history.time[questions, None] + days).ravel()
        moments = cls(questions.repeat(len(days)), times, memory.history.time.searchsorted(times))
        return moments.take(np.argsort(times, kind="stable"))

    def take(self, places: Ids) -> "_Moments":
        return _Moments(*(column[places] for column in self))


def train_waiting(memory: Memory, ranker: Ranker) -> WaitingRanker:
    """`ranker` is that for new questions."""
    history = memory.history
    answers = np.flatnonzero(history.answers)
    questions, firsts = np.unique(history.thread[answers], return_index=True)
    moments = _Moments.of(memory, questions, _WAITS)
    left = history.time[answers[firsts]][questions.searchsorted(moments.questions)] - moments.times
    most = max(int(ranker.questions * _PART), _USUAL_EXAMPLES)
    moments = moments.take(np.flatnonzero((left >= 0) & (left < HORIZON))[-most:])
    examples = Examples.of(_replay(memory, moments, ranker), len(moments.times), answered=1)
    return WaitingRanker(learn_ranker(examples), learn_odds(memory))


def learn_odds(memory: Memory) -> Floats:
    """From the newest questions that have had their time, answered or not."""
    history = memory.history
    horizon = min(HORIZON, (history.newest - history.time.min(initial=history.newest)) / 3)
    questions = np.flatnonzero(history.thread == np.arange(len(history)))
    parts = []
    for wait in _ODDS_WAITS:
        ripe = questions[: history.time[questions].searchsorted(history.newest - horizon - np.ceil(wait))]
        moments = _Moments.of(memory, ripe[-CALIBRATION_QUESTIONS:], (wait,))
        parts.append((thread_facts(history, *moments), _is_joined(history, moments)))
    facts, joined = map(np.concatenate, zip(*parts, strict=True))
    return logistic_weights(facts, joined, np.array(_USUAL_ODDS, np.float64))


def _joiners(history: History, moments: _Moments) -> tuple[Ids, Ids]:
    """The first replies of those who came within the horizon, and the place of each one's moment."""
    ends = history.time.searchsorted(moments.times + HORIZON)
    rows, places, _ = history.postings.find(Field.THREAD, moments.questions, ends)
    joins = history.answers[rows] & (rows >= moments.counted[places])
    return rows[joins], places[joins]


def _is_joined(history: History, moments: _Moments) -> NDArray[np.bool_]:
    return np.bincount(_joiners(history, moments)[1], minlength=len(moments.times)) > 0


def _replay(memory: Memory, moments: _Moments, ranker: Ranker) -> Iterator[Example]:
    rows, places = _joiners(memory.history, moments)
    with progress.task("Learning who answers late", len(moments.times)) as advance:
        for place, (question, time) in enumerate(zip(moments.questions, moments.times, strict=True)):
            advance(1)
            matching = Matching(memory, memory.replayed(question, time))
            users, answerers = matching.candidates(), memory.history.user[rows[places == place]]
            if len(users):
                met = np.array([np.isin(users, answerers), np.zeros(len(users), np.bool_)])
                yield Example(waiting_columns(matching, users, ranker), met, (len(answerers) ** -0.5, 0))
