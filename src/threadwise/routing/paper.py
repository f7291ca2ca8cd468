"""The TTEA paper's scores for routing (Equations 12, 13 and 17) and for experts (18)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.routing.protocol import Goal, Question, Ranking
from threadwise.state import State
from threadwise.topics.baselines.tables import Table, TopicTables
from threadwise.topics.corpus import Encoder
from threadwise.topics.model import normalised
from threadwise.topics.settings import Preset
from threadwise.topics.users import UserTopics

_TABLES = (
    "candidates",
    "interest",
    "word_probabilities",
    "tag_probabilities",
    "activity",
    "expertise",
    "answer_counts",
)
# More than float32 can be out by, over a thousand topics.
_ROUNDING = 1e-4


@dataclass(frozen=True)
class TopicRouter:
    """Ranks users by any topic model's tables, which are (users, topics) or (items, topics). Frozen."""

    encoder: Encoder
    users: list[str]
    candidates: NDArray[np.bool_]
    interest: Table
    word_probabilities: Table
    tag_probabilities: Table | None = None
    # Without these, the factor is 1.
    activity: Table | None = None
    expertise: Table | None = None
    # Where given, an expert needs an answer in the question's main topic.
    answer_counts: Table | None = None
    # Only for the paper's protocol, in which askers who answer themselves count as found.
    keeps_asker: bool = False

    def rank(self, question: Question, limit: int, goal: Goal = "answer") -> Ranking:
        return self.rank_for(self.question_topics(question), limit, goal, question.asker)

    def observe(self, posts: pl.DataFrame) -> None:
        pass

    def question_topics(self, question: Question) -> Table:
        """Equation 13, which sums where one expects a product. A factor with nothing known is dropped."""
        words, tags = self.encoder.encode_one(
            question.title, question.body, [*question.tags, question.category]
        )
        asker = self._row_of.get(question.asker)
        weights = (
            np.ones(self.interest.shape[1]) if asker is None else self.interest[asker].astype(np.float64)
        )
        for bag, table in ((words, self.word_probabilities), (tags, self.tag_probabilities)):
            if table is not None and len(bag.items):
                weights *= bag.sums(table)[0]
        return normalised(weights, axis=0)

    def rank_for(self, topics: Table, limit: int, goal: Goal, asker: str | None = None) -> Ranking:
        """The ranking for a question with these shares of the topics."""
        factor = self.expertise if goal == "best" else self.activity
        rows, roots, entropies = self._candidates
        factors = np.ones(len(rows), np.float32) if factor is None else (factor @ topics)[rows]
        allowed = rows != (-1 if self.keeps_asker else self._row_of.get(asker, -1))
        if goal == "best" and self.answer_counts is not None:
            allowed &= self.answer_counts[rows, topics.argmax()] > 0

        def scores(places: NDArray[np.int64]) -> NDArray[np.float64]:
            middle = (self.interest[rows[places]] + topics) / 2
            divergence = _entropy(middle) - (entropies[places] + _entropy(topics)) / 2
            return np.asarray((1 - divergence.astype(np.float64)) * factors[places])

        # 1 - JS is at most the Bhattacharyya coefficient, which takes no logarithm and rules out most users.
        places = np.flatnonzero(allowed)
        if 0 < limit < len(places):
            bounds = ((roots @ np.sqrt(topics) + _ROUNDING) * factors.clip(0))[places]
            likeliest = places[np.argpartition(bounds, -limit)[-limit:]]
            places = places[bounds >= scores(likeliest).min()]
        found = scores(places)
        best = best_first(found, limit)
        return Ranking([self.users[row] for row in rows[places[best]].tolist()], found[best])

    def to_state(self) -> State:
        users = pl.DataFrame({"user": self.users}, {"user": pl.String})
        return {"encoder": self.encoder.to_state(), "users": users} | {
            name: getattr(self, name) for name in _TABLES
        }

    @classmethod
    def from_state(cls, state: State) -> "TopicRouter":
        tables = {name: state[name] for name in _TABLES}
        return cls(Encoder.from_state(state["encoder"]), state["users"]["user"].to_list(), **tables)

    @cached_property
    def _row_of(self) -> dict[str | None, int]:
        return {user: row for row, user in enumerate(self.users)}

    @cached_property
    def _candidates(self) -> tuple[NDArray[np.int64], Table, Table]:
        rows = np.flatnonzero(self.candidates)
        return rows, np.sqrt(self.interest[rows]), _entropy(self.interest[rows])


def topic_router(tables: TopicTables, preset: Preset, *, with_activity: bool) -> TopicRouter:
    """Under the paper's preset everyone is a candidate, else those who have answered."""
    everyone = preset == "paper"
    return TopicRouter(
        encoder=tables.encoder,
        users=tables.users,
        candidates=np.asarray(tables.answer_counts.any(axis=1) | everyone),
        interest=tables.interest if tables.steady_interest is None else tables.steady_interest,
        word_probabilities=tables.word_probabilities,
        tag_probabilities=tables.tag_probabilities,
        activity=tables.activity if with_activity else None,
        expertise=tables.expertise,
        answer_counts=None if everyone else tables.answer_counts,
    )


def ttea_router(users: UserTopics, *, with_activity: bool) -> TopicRouter:
    """`ttea` or `ttea-act`."""
    return topic_router(TopicTables.of(users), users.model.settings.preset, with_activity=with_activity)


def best_first(scores: NDArray[np.float64], limit: int) -> NDArray[np.int64]:
    """The places of the highest scores. Ties go to the earlier place."""
    floor = np.partition(scores, -limit)[-limit] if 0 < limit < len(scores) else -np.inf
    places = np.flatnonzero(scores >= floor)
    return places[np.argsort(-scores[places], kind="stable")[:limit]]


def _entropy(shares: Table) -> Table:
    return np.asarray(-np.einsum("...k,...k->...", shares, np.log2(np.maximum(shares, 1e-30))))
