"""The live router."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from threading import RLock

import numpy as np
import polars as pl

from threadwise.routing.live.history import NOBODY, to_days
from threadwise.routing.live.matching import CANDIDATES, Matching
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.migration import earlier_rankers
from threadwise.routing.live.quality import Quality
from threadwise.routing.live.ranker import Ranker, columns_of
from threadwise.routing.live.signals import Reading
from threadwise.routing.live.tallies import Floats
from threadwise.routing.live.waiting import WaitingRanker, circumstances, waiting_columns
from threadwise.routing.protocol import Goal, Question, Ranking
from threadwise.state import State
from threadwise.text.bags import Ids


@dataclass(frozen=True)
class Scored:
    """Users by number, best first."""

    users: Ids
    scores: Floats
    chances: Floats
    # Whether they were ranked for a question that has waited. Then the chances hold if anyone replies.
    has_waited: bool

    def take(self, places: Ids) -> "Scored":
        return Scored(self.users[places], self.scores[places], self.chances[places], self.has_waited)


class LiveRouter:
    """A `Router` that can be asked about any moment of the history it holds, from any thread."""

    def __init__(self, memory: Memory, ranker: Ranker, waiting: WaitingRanker, quality: Quality) -> None:
        self.memory, self.quality = memory, quality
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
        return self.score_each(matching, goal, candidates, [also])[0]

    def score_each(
        self, matching: Matching, goal: Goal, candidates: int, also: Sequence[Collection[int]]
    ) -> list[Scored]:
        """Of questions that have all waited, or none. The best answer takes them one at a time."""
        has_waited = goal == "answer" and matching.query.row >= 0
        # Only a ranker that has learned from this community knows how often its askers turn to answering.
        # And nothing shows how well they would.
        proven = matching.are_blank | (goal == "best" or self.ranker.network is None)
        users = _with_more(matching.candidates(candidates, proven=proven), also)
        nobody = Scored(users[0, :0], np.zeros(0), np.zeros(0), has_waited)
        if not users.size:
            return [nobody] * len(matching)
        reading, ranker = Reading(matching, users), self.waiting.ranker if has_waited else self.ranker
        scores = self.ranker.scores(columns_of(reading.signals()))
        if has_waited:
            scores = ranker.scores(waiting_columns(reading, scores))
        if matching.are_blank.any():
            scores = np.where(matching.are_blank[:, None], np.log(reading.recent_answers()), scores)
        settings = circumstances(matching) if has_waited else np.zeros((len(matching), 0))

        def scored(place: int) -> Scored:
            if not (count := np.count_nonzero(users[place] != NOBODY)):
                return nobody
            some = scores[place, :count]
            if goal == "best":
                some, chances = self.quality.scores_and_chances(reading, some)
            else:
                chances = ranker.chances(some, settings[place])
            return Scored(users[place], some, chances, has_waited).take(np.argsort(-some, kind="stable"))

        return list(map(scored, range(len(matching))))

    def ranking(self, scored: Scored, limit: int) -> Ranking:
        users = self.memory.history.users.take(scored.users[:limit])
        return Ranking(users, scored.scores[:limit].astype(np.float64))

    def to_state(self) -> State:
        return {name: getattr(self, name).to_state() for name in ("memory", "ranker", "waiting", "quality")}

    @classmethod
    def from_state(cls, state: State) -> "LiveRouter":
        memory = Memory.from_state(state["memory"])
        if "quality" not in state:
            return cls(memory, *earlier_rankers(state, memory))
        rankers = Ranker.from_state(state["ranker"]), WaitingRanker.from_state(state["waiting"])
        return cls(memory, *rankers, Quality(**state["quality"]))


def _with_more(users: Ids, also: Sequence[Collection[int]]) -> Ids:
    """(questions, candidates), with each question's `also` after its own and before the `NOBODY`s."""
    if not any(also):
        return users
    rows = [
        [*row[row != NOBODY], *sorted({*more}.difference(row.tolist()))]
        for row, more in zip(users, also, strict=True)
    ]
    width = max(map(len, rows))
    return np.array([row + [NOBODY] * (width - len(row)) for row in rows], np.int64)
