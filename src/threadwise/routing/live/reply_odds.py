"""Whether anyone will still reply to a question that has waited."""

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.history import History
from threadwise.routing.live.learning import CALIBRATION_QUESTIONS, logistic_weights
from threadwise.routing.live.matching import Matching
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.postings import Field
from threadwise.routing.live.ranker import logistic
from threadwise.routing.live.replay import Moments
from threadwise.routing.live.tallies import Floats
from threadwise.text.bags import Ids

# The days that a chance looks ahead. A question older than `LONGEST_WAIT` days is read as of that age.
HORIZON, LONGEST_WAIT = 14, 30
# Columns of `thread_facts`.
WAIT, REPLIED, ANSWERED = 1, 5, 6
# The days at which the odds of a reply may start to fall at another rate.
_BENDS = (1, 7)
# In days, and at several times of day.
_LEARNED_WAITS = (0.05, 0.1, 0.35, 1, 2.6, 7.3, 15, 30)
# For each of `thread_facts`: what a young community gets.
_USUAL_ODDS = (-1, -0.5, -0.3, 0, 0.2, 0, -1, 0)
# Between fits, the odds follow what came of so many questions, found within so many rows, at these waits.
_FOLLOWED_QUESTIONS, _FOLLOWED_ROWS, _FOLLOWED_WAITS = 500, 10_000, (1, 3, 7)
# How firmly they are held to the fitted ones meanwhile.
_PULL = 20


def learn_odds(memory: Memory) -> Floats:
    """A logistic weight for each of `thread_facts`, from the newest questions that have had their time."""
    history = memory.history
    horizon = min(HORIZON, (history.newest - history.time.min(initial=history.newest)) / 3)
    questions = np.flatnonzero(history.thread == np.arange(len(history)))
    parts = []
    for wait in _LEARNED_WAITS:
        ripe = questions[: history.time[questions].searchsorted(history.newest - horizon - np.ceil(wait))]
        parts.append(outcomes(history, Moments.of(memory, ripe[-CALIBRATION_QUESTIONS:], (wait,))))
    facts, joined = map(np.concatenate, zip(*parts, strict=True))
    return logistic_weights(facts, joined, np.array(_USUAL_ODDS, np.float64))


def reply_chance(matching: Matching, odds: Floats) -> float:
    """That anyone new replies unasked within `HORIZON`."""
    (facts,) = facts_now(matching)
    return float(logistic(facts @ odds + _drift(matching.memory, matching.query.now, odds)))


def facts_now(matching: Matching) -> Floats:
    return thread_facts(matching.memory.history, matching.rows, matching.now, matching.counted)


def outcomes(history: History, moments: Moments) -> tuple[Floats, NDArray[np.bool_]]:
    """Each moment's `thread_facts`, and whether anyone new replied within `HORIZON`."""
    joiners = np.bincount(moments.joiners(history, HORIZON)[1], minlength=len(moments.times))
    return thread_facts(history, *moments), joiners > 0


def _drift(memory: Memory, now: float, odds: Floats) -> float:
    """How far the log odds of a reply have lately been above the fitted ones, by one Newton step."""
    history = memory.history
    end = history.rows_before(now - HORIZON)
    rows = np.arange(max(end - _FOLLOWED_ROWS, 0), end)
    moments = Moments.of(memory, rows[history.thread[rows] == rows][-_FOLLOWED_QUESTIONS:], _FOLLOWED_WAITS)
    facts, joined = outcomes(history, moments.take(np.flatnonzero(moments.times <= now - HORIZON)))
    unanswered = facts[:, ANSWERED] == 0
    expected = logistic(facts[unanswered] @ odds)
    return float((joined[unanswered] - expected).sum() / ((expected * (1 - expected)).sum() + _PULL))


def thread_facts(history: History, questions: Ids, now: Floats, counted: Ids) -> Floats:
    """(questions, facts): how each thread stood at its `now`, by the first `counted` rows."""
    rows, places, _ = history.postings.find(Field.THREAD, questions, counted)
    last = questions.astype(np.int64)
    np.maximum.at(last, places, rows)
    wait, quiet = (np.log((now - history.time[post]).clip(0.02, LONGEST_WAIT)) for post in (questions, last))
    replied, answered = (
        np.bincount(places, history.helps[rows] & (history.weight[rows] >= least), len(questions)) > 0
        for least in (0, 0.5)
    )
    is_askers_word_last = replied & ~history.helps[last]
    facts = [
        wait,
        *np.maximum(wait - np.log(_BENDS)[:, None], 0),
        wait - quiet,
        replied,
        answered,
        is_askers_word_last,
    ]
    return np.column_stack([np.ones(len(questions)), *facts])
