"""Ranking for a question that has waited: who comes to one late, and whether anyone still will."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.history import NOBODY, History
from threadwise.routing.live.matching import Matching
from threadwise.routing.live.postings import Field
from threadwise.routing.live.ranker import Ranker, logistic, side_by_side
from threadwise.routing.live.signals import Reading, front_total, halved
from threadwise.routing.live.tallies import Floats
from threadwise.state import State
from threadwise.text.bags import Ids

# The days that a chance looks ahead. A question older than `LONGEST_WAIT` days is read as of that age.
HORIZON, LONGEST_WAIT = 14, 30
# How many of a user's newest posts show their habits.
_RECALLED = 60
_JUST_AFTER = 0.1
_DELAYS = (0.25, 1, 5)
# The days at which the odds of a reply may start to fall at another rate.
_BENDS = (1, 7)


@dataclass(frozen=True)
class WaitingRanker:
    # It corrects the scores for a new question. Its chances hold if someone is yet to reply.
    ranker: Ranker
    # A logistic weight for each of `thread_facts`, for whether someone is.
    odds: Floats

    def reply_chance(self, matching: Matching) -> float:
        """That anyone new replies unasked within `HORIZON`.

        Users' chances leave it out, or nobody would seem worth asking about a neglected question.
        """
        facts = thread_facts(matching.memory.history, matching.rows, matching.now, matching.counted)
        return float(logistic(facts[0] @ self.odds))

    def to_state(self) -> State:
        return {"ranker": self.ranker.to_state(), "odds": self.odds}

    @classmethod
    def from_state(cls, state: State) -> "WaitingRanker":
        return cls(Ranker.from_state(state["ranker"]), state["odds"])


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
