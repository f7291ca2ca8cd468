"""Ranking for a question that has waited: who comes to one late, and whether anyone still will."""

from dataclasses import dataclass

import numpy as np

from threadwise.routing.live.history import History
from threadwise.routing.live.postings import Field
from threadwise.routing.live.ranker import Ranker, columns_of
from threadwise.routing.live.signals import Matching, halved, signals_of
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
        memory, query = matching.memory, matching.query
        facts = thread_facts(
            memory.history, np.array([query.row]), np.array([query.now]), np.array([memory.habits.counted])
        )
        return float(1 / (1 + np.exp(-facts[0] @ self.odds)))

    def to_state(self) -> State:
        return {"ranker": self.ranker.to_state(), "odds": self.odds}

    @classmethod
    def from_state(cls, state: State) -> "WaitingRanker":
        return cls(Ranker.from_state(state["ranker"]), state["odds"])


def waiting_columns(matching: Matching, users: Ids, ranker: Ranker) -> Floats:
    """(candidates, columns): what `ranker` scores for a new question, then what may correct that."""
    signals = signals_of(matching, users)
    activity = [block for name, block in signals.items() if name.startswith("activity.")]
    scores = ranker.scores(columns_of(signals))[:, 0]
    return np.column_stack([scores, *activity, *_lateness(matching, users)]).astype(np.float32)


def _lateness(matching: Matching, users: Ids) -> list[Floats]:
    """The wait, what each user did during it, and how much of their answering is as late."""
    history, query = matching.memory.history, matching.query
    rows, places, _ = history.postings.find(Field.AUTHOR, users, matching.memory.habits.counted, _RECALLED)
    time, thread, answers = history.time[rows], history.thread[rows], history.answers[rows]
    assert query.row is not None, "the question has waited"
    asked = float(history.time[query.row])
    wait = min(query.now - asked, LONGEST_WAIT)

    def sums(weights: Floats) -> Floats:
        return np.bincount(places, weights, len(users))

    # Someone who was here since, and answered newer questions, has probably seen this one and passed.
    since = time > asked
    doings = [since, since & (time < asked + _JUST_AFTER), since & answers]
    doings += [since & answers & (thread > query.row), since & answers & (thread < query.row)]
    columns = [np.full(len(users), np.log(wait)), *(np.log1p(sums(doing)) for doing in doings)]
    usually, lately = (answers * halved(query.now - time, half_life) for half_life in (180, 14))
    delay, totals = time - history.time[thread], sums(usually)
    for least in (*_DELAYS, wait):
        late = sums(usually * (delay >= least))
        usual = late.sum() / (totals.sum() + 1e-6) + 0.01
        columns += [np.log((late / usual + 3) / (totals + 3)), np.log(sums(lately * (delay >= least)) + 0.05)]
    return columns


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
