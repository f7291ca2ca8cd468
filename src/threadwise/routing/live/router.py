"""The live router."""

from collections.abc import Collection
from dataclasses import dataclass
from threading import RLock

import numpy as np
import polars as pl

from threadwise.routing.live.history import to_days
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.ranker import GOALS, Ranker, columns_of
from threadwise.routing.live.signals import CANDIDATES, Matching, recent_answers, signals_of
from threadwise.routing.live.tallies import Floats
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

    def __init__(self, memory: Memory, ranker: Ranker) -> None:
        self.memory = memory
        self.ranker = ranker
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
        if matching.is_blank:
            scores = np.log(recent_answers(self.memory, users, matching.query.now))
        else:
            scores = self.ranker.scores(columns_of(signals_of(matching, users)))[:, GOALS.index(goal)]
        order = np.argsort(-scores, kind="stable")
        return Scored(users[order], scores[order], self.ranker.chances(scores[order], goal))

    def ranking(self, scored: Scored, limit: int) -> Ranking:
        names = self.memory.history.users
        users = [names[user] for user in scored.users[:limit].tolist()]
        return Ranking(users, scored.scores[:limit].astype(np.float64))

    def to_state(self) -> State:
        return {"memory": self.memory.to_state(), "ranker": self.ranker.to_state()}

    @classmethod
    def from_state(cls, state: State) -> "LiveRouter":
        return cls(Memory.from_state(state["memory"]), Ranker.from_state(state["ranker"]))
