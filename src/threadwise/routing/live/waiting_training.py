"""Training the ranker for questions that have waited, by replaying those that did."""

import numpy as np

from threadwise.routing.live.learning import CALIBRATION_QUESTIONS, logistic_weights
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.replay import Moments
from threadwise.routing.live.tallies import Floats
from threadwise.routing.live.waiting import HORIZON, thread_facts

# In days, and at several times of day. A question teaches once for each that it waited out.
_WAITS = (0.1, 0.35, 1, 2.6, 7.3)
# Whether anyone will reply is cheap to learn, so it covers more.
_ODDS_WAITS = (0.05, *_WAITS, 15, 30)
# A correction has little to learn, so it gets a part of as many examples as taught what it corrects.
_PART, _USUAL_EXAMPLES = 0.25, 300
# For each of `thread_facts`: what a young community gets.
_USUAL_ODDS = (-1, -0.5, -0.3, 0, 0.2, 0, -1, 0)


def waiting_moments(memory: Memory, taught: int) -> Moments:
    """The newest at which a question had no reply, but soon got one. New questions had `taught` examples."""
    history = memory.history
    answers = np.flatnonzero(history.answers)
    questions, firsts = np.unique(history.thread[answers], return_index=True)
    moments = Moments.of(memory, questions, _WAITS)
    left = history.time[answers[firsts]][questions.searchsorted(moments.questions)] - moments.times
    most = max(int(taught * _PART), _USUAL_EXAMPLES)
    return moments.take(np.flatnonzero((left >= 0) & (left < HORIZON))[-most:])


def learn_odds(memory: Memory) -> Floats:
    """From the newest questions that have had their time, answered or not."""
    history = memory.history
    horizon = min(HORIZON, (history.newest - history.time.min(initial=history.newest)) / 3)
    questions = np.flatnonzero(history.thread == np.arange(len(history)))
    parts = []
    for wait in _ODDS_WAITS:
        ripe = questions[: history.time[questions].searchsorted(history.newest - horizon - np.ceil(wait))]
        moments = Moments.of(memory, ripe[-CALIBRATION_QUESTIONS:], (wait,))
        joiners = np.bincount(moments.joiners(history, HORIZON)[1], minlength=len(moments.times))
        parts.append((thread_facts(history, *moments), joiners > 0))
    facts, joined = map(np.concatenate, zip(*parts, strict=True))
    return logistic_weights(facts, joined, np.array(_USUAL_ODDS, np.float64))
