"""Ranking for a question that has waited, by who comes to one late."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.history import NOBODY
from threadwise.routing.live.matching import Matching
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.postings import Field
from threadwise.routing.live.ranker import Ranker, side_by_side
from threadwise.routing.live.replay import Moments
from threadwise.routing.live.reply_odds import ANSWERED, LONGEST_WAIT, REPLIED, WAIT, facts_now, outcomes
from threadwise.routing.live.signals import Reading, front_total, halved
from threadwise.routing.live.tallies import Floats
from threadwise.state import State
from threadwise.text.bags import Ids

# The longer a question has waited, and if anyone has replied, the likelier that whoever comes is a stranger.
CIRCUMSTANCES = [WAIT, REPLIED]
# How many of a user's newest posts show their habits.
_RECALLED = 60
_JUST_AFTER = 0.1
_DELAYS = (0.25, 1, 5)
# In days, and at several times of day. A question teaches once for each that it waited out.
_WAITS = (0.1, 0.35, 1, 2.6, 7.3)
# A correction has little to learn, so it gets a part of as many examples as taught what it corrects.
_PART, _USUAL_EXAMPLES = 0.25, 300
_MOST_QUESTIONS = 10_000


@dataclass(frozen=True)
class WaitingRanker:
    # It corrects the scores for a new question. Its chances hold if someone is yet to reply.
    ranker: Ranker
    # From `learn_odds`, for whether someone is. Users' chances leave that out, or nobody would seem worth
    # asking about a neglected question.
    odds: Floats

    def to_state(self) -> State:
        return {"ranker": self.ranker.to_state(), "odds": self.odds}

    @classmethod
    def from_state(cls, state: State) -> "WaitingRanker":
        return cls(Ranker.from_state(state["ranker"]), state["odds"])


def waiting_moments(memory: Memory, taught: int) -> Moments:
    """The newest at which a question had no answer, but someone soon came. New ones had `taught` examples."""
    history = memory.history
    moments = Moments.of(memory, np.unique(history.thread[history.answers])[-_MOST_QUESTIONS:], _WAITS)
    facts, joined = outcomes(history, moments)
    most = max(int(taught * _PART), _USUAL_EXAMPLES)
    return moments.take(np.flatnonzero(joined & (facts[:, ANSWERED] == 0))[-most:])


def circumstances(matching: Matching) -> Floats:
    """(questions, 2). A wait longer than any that was learned from counts as the longest."""
    return np.minimum(facts_now(matching)[:, CIRCUMSTANCES], [np.log(_WAITS[-1]), 1])


def waiting_columns(reading: Reading, scores: Floats) -> NDArray[np.float32]:
    """(questions, candidates, columns): the `scores` for a new question, then what may correct them."""
    return side_by_side(scores, *reading.activity().values(), _lateness(reading.matching, reading.users))


def _lateness(matching: Matching, users: Ids) -> Floats:
    """The wait, what each user did during it, and how much of their answering is as late."""
    history, size = matching.memory.history, users.shape[1]
    listed = np.flatnonzero(users != NOBODY)
    rows, places, _ = history.postings.find(
        Field.AUTHOR, users.ravel()[listed], matching.counted[listed // size], _RECALLED
    )
    slots, questions = listed.take(places), (listed // size).take(places)
    asked = history.time[matching.rows]
    waits = np.minimum(matching.now - asked, LONGEST_WAIT)

    def sums(some: Ids, weights: Floats) -> Floats:
        return np.bincount(some, weights, users.size).reshape(users.shape)

    # Someone who was here since, and answered newer questions, has probably seen this one and passed.
    after = history.time.take(rows) - asked.take(questions)
    since = np.flatnonzero(after > 0)
    answers, newer = (
        history.answers[rows[since]],
        history.thread[rows[since]] - matching.rows[questions[since]],
    )
    doings = [
        np.ones(len(since)),
        after[since] < _JUST_AFTER,
        answers,
        answers & (newer > 0),
        answers & (newer < 0),
    ]
    columns = [np.log(waits)[:, None].repeat(size, axis=1)]
    columns += [np.log1p(sums(slots[since], doing)) for doing in doings]

    answered = np.flatnonzero(history.answers.take(rows))
    rows, slots, questions = rows.take(answered), slots.take(answered), questions.take(answered)
    age, delay = (
        matching.ages(questions, rows),
        history.time.take(rows) - history.time.take(history.thread.take(rows)),
    )
    usually, lately = halved(age, 180), halved(age, 14)
    totals = sums(slots, usually)
    for least in (*_DELAYS, waits.take(questions)):
        is_late = np.flatnonzero(delay >= least)
        late, late_lately = (
            sums(slots.take(is_late), weights.take(is_late)) for weights in (usually, lately)
        )
        usual = front_total(late) / (front_total(totals) + 1e-6) + 0.01
        columns += [np.log((late / usual + 3) / (totals + 3)), np.log(late_lately + 0.05)]
    return np.stack(columns, axis=2)
