"""The live router."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from threading import RLock

import numpy as np
import polars as pl

from threadwise.routing.live.history import to_days
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.ranker import GOALS, Ranker, columns_of
from threadwise.routing.live.signals import CANDIDATES, Matching, recent_answers, signals_of
from threadwise.routing.live.tallies import Floats
from threadwise.routing.live.waiting import WaitingRanker, waiting_columns
from threadwise.routing.live.waiting_training import learn_odds
from threadwise.routing.protocol import Goal, Question, Ranking
from threadwise.state import State
from threadwise.text.bags import Ids


@dataclass(frozen=True)
class Scored:
    """Users by number, best first."""

    users: Ids
    scores: Floats
    chances: Floats


class LiveRouter:
    """A `Router` that can be asked about any moment of the history it holds, from any thread."""

    def __init__(self, memory: Memory, ranker: Ranker, waiting: WaitingRanker) -> None:
        self.memory = memory
        # For new questions, and for those that have waited.
        self.ranker, self.waiting = ranker, waiting
        # Asking moves the memory to the question's time, so even readers take turns.
        self.lock = RLock()

    def observe(self, posts: pl.DataFrame, gone: Collection[str] = ()) -> None:
        """Take in new, edited or back-dated posts, from `in_threads`, and forget the ids `gone`."""
        if posts.height or gone:
            with self.lock:
                self.memory.update(posts, gone)

    def rank(self, question: Question, limit: int, goal: Goal = "answer") -> Ranking:
        with self.lock:
            matching = Matching(self.memory, self.memory.query(question, to_days(question.asked)))
            return self.ranking(self.score(matching, goal, max(limit, CANDIDATES)), limit)

    def score(self, matching: Matching, goal: Goal, candidates: int, also: Collection[int] = ()) -> Scored:
        # Only a ranker that has learned from this community knows how often its askers turn to answering.
        users = matching.candidates(candidates, proven=matching.is_blank or self.ranker.network is None)
        if also:
            users = np.concatenate([users, np.setdiff1d(list(also), users)])
        if not len(users):
            return Scored(users, np.zeros(0), np.zeros(0))
        has_waited = goal == "answer" and matching.query.row is not None
        if matching.is_blank:
            scores = np.log(recent_answers(self.memory, users, matching.query.now))
        elif has_waited:
            scores = self.waiting.ranker.scores(waiting_columns(matching, users, self.ranker))[:, 0]
        else:
            scores = self.ranker.scores(columns_of(signals_of(matching, users)))[:, GOALS.index(goal)]
        order = np.argsort(-scores, kind="stable")
        users, scores = users[order], scores[order]
        ranker = self.waiting.ranker if has_waited else self.ranker
        return Scored(users, scores, ranker.chances(scores, goal))

    def ranking(self, scored: Scored, limit: int) -> Ranking:
        names = self.memory.history.users
        users = [names[user] for user in scored.users[:limit].tolist()]
        return Ranking(users, scored.scores[:limit].astype(np.float64))

    def to_state(self) -> State:
        return {name: getattr(self, name).to_state() for name in ("memory", "ranker", "waiting")}

    @classmethod
    def from_state(cls, state: State) -> "LiveRouter":
        memory, ranker = Memory.from_state(state["memory"]), Ranker.from_state(state["ranker"])
        if "waiting" in state:
            return cls(memory, ranker, WaitingRanker.from_state(state["waiting"]))
        # A file from before waits were learned keeps its order until the next fit.
        uncorrected = replace(ranker, network=None, questions=0, answered=1)
        return cls(memory, ranker, WaitingRanker(uncorrected, learn_odds(memory)))
