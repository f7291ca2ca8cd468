"""The context ranker, which reads the question, the reply and the rest of the thread."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise import progress
from threadwise.replies.booster import Booster
from threadwise.replies.choice import Choice, bundled_choice
from threadwise.replies.detail import in_detail
from threadwise.replies.evidence import Evidence
from threadwise.replies.lexicon import Lexicon
from threadwise.replies.linear import Linear, bundled
from threadwise.replies.parsed_threads import in_batches
from threadwise.replies.protocol import Floats, probability
from threadwise.replies.reasons import reasons
from threadwise.replies.signals import Signals
from threadwise.state import State
from threadwise.text.embeddings import Embedder
from threadwise.text.hashes import Rows
from threadwise.trees import Trees

_EMPTY = -3.0
# The trees' share of the log-odds, where there are any.
_TREES = 0.6
JUDGED = pl.Schema(
    {
        "id": pl.String(),
        "parent_id": pl.String(),
        "log_odds": pl.Float64(),
        # The chance of being the thread's best answer.
        "best": pl.Float64(),
        # The chance that the asker reports success in this reply, or in their next post.
        "vouched": pl.Float64(),
        # What orders the replies of a thread.
        "merit": pl.Float64(),
    }
)
# In the order, being the best answer is worth this much more than being an answer.
_WORTH_OF_BEST = 3
# Embeddings and trees tell answers apart so well that a chance of being the best must pass this to count.
_DOUBT_WITH_EMBEDDINGS, _DOUBT_WITH_TREES = 0.4, 0.6
_LIKELY_BEST = 1 / 3


@dataclass(frozen=True)
class ContextRanker:
    """A linear model, whose log-odds are averaged with a booster's where there were labels enough."""

    linear: Linear
    booster: Booster | None = None
    embed: Embedder | None = None
    choice: Choice = field(default_factory=bundled_choice)

    @classmethod
    def untrained(cls, embed: Embedder | None = None) -> Self:
        return cls(bundled("with_embeddings" if embed else "whole_thread"), None, embed)

    def judge(self, posts: pl.DataFrame, *, explain: bool = False) -> pl.DataFrame:
        judged = [pl.DataFrame(schema=JUDGED | {"facts": pl.List(pl.String)} if explain else JUDGED)]
        with progress.task("Reading replies", posts["parent_id"].count()) as advance:
            for batch in in_batches(posts):
                judged.append(self.weigh(Evidence.of(batch, self.embed, skim=True), explain=explain))
                advance(judged[-1].height)
        return pl.concat(judged)

    def weigh(self, evidence: Evidence, *, explain: bool = False) -> pl.DataFrame:
        """`judge`, for threads that are read already."""
        parsed, replies = evidence.parsed, evidence.parsed.is_reply
        detailed = in_detail(evidence) if self.booster or "outline" in self.linear.bags else evidence
        log_odds, parts = self.answer_odds(detailed)
        best, vouched = self.choice.chances(evidence, log_odds)
        counted = best * self._counts(best, parsed.by_asker[replies])
        stands_out = (counted > _LIKELY_BEST) & (evidence.signals["empty"][replies] == 0)
        own_fix = stands_out & parsed.by_asker[replies]
        # Askers so seldom answer that their fixes are underrated. The best answer is an answer.
        log_odds = np.where(own_fix, np.maximum(log_odds, _odds(best)), log_odds)
        merit = probability(log_odds) + _WORTH_OF_BEST * counted
        judged = parsed.posts[["id", "parent_id"]][np.flatnonzero(replies)].hstack(
            list(map(pl.Series, JUDGED.names()[2:], (log_odds, best, vouched, merit)))
        )
        if not explain:
            return judged
        unusual = {name: detailed.signals[name][replies] - usual for name, usual in self.linear.usual.items()}
        # A bare link counts as many words, but is not called detailed.
        unusual["length"] = np.log1p(parsed.said.sizes[replies] - 1) - self.linear.usual["length"]
        chosen = stands_out & _leads(merit, parsed.thread[replies])
        return judged.hstack([reasons(log_odds, parts, unusual, chosen, own_fix & (vouched > 0.5))])

    def _counts(self, best: Floats, by_asker: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Where the chance of being the best may change the order."""
        if self.booster:
            # The community's own labels order other users' replies better, but hold few fixes by askers.
            return by_asker & (best > _DOUBT_WITH_TREES)
        return best > (_DOUBT_WITH_EMBEDDINGS if self.embed else 0)

    def answer_odds(self, evidence: Evidence) -> tuple[Floats, Signals]:
        """Each reply's log-odds of being an answer, and what each signal added."""
        replies = evidence.parsed.is_reply
        parts = {name: part[replies] for name, part in self.linear.parts(evidence).items()}
        log_odds = sum(parts.values(), np.full(replies.sum(), self.linear.bias))
        if self.booster:
            added, columns = self.booster.read(evidence)
            parts |= {name: part[replies] for name, part in added.items()}
            log_odds = log_odds + sum(parts[name] for name in added)
            rows = np.array(list(columns.values()), np.float32).compress(replies, axis=1).T
            steps = self.booster.trees.contributions(rows)
            moved, margin = (
                dict(zip(columns, steps.T, strict=True)),
                self.booster.trees.usual + steps.sum(axis=1),
            )
            parts = {
                name: (1 - _TREES) * parts.get(name, 0) + _TREES * moved.get(name, 0)
                for name in parts | moved
            }
            log_odds = (1 - _TREES) * log_odds + _TREES * margin
        # Too few labelled replies are empty for a model to learn that they answer nothing.
        empty = evidence.signals["empty"][replies] > 0
        if empty.any():
            parts = {name: np.where(empty, 0, part) for name, part in parts.items()}
        parts["empty"] = np.where(empty, _EMPTY, 0)
        return np.where(empty, log_odds.clip(max=0) + _EMPTY, log_odds), parts

    def to_state(self) -> State:
        state = {"linear": self.linear.to_state()}
        if self.booster:
            tables = {name: lexicon.table for name, lexicon in self.booster.lexicons.items()}
            state |= {"lexicons": tables, "trees": self.booster.trees.to_state()}
        return state

    @classmethod
    def from_state(cls, state: State, embed: Embedder) -> Self:
        """`embed` is used only if the model was fitted with embeddings."""
        linear = Linear.from_state(state["linear"])
        booster = None
        if "trees" in state:
            lexicons = {name: Lexicon(table) for name, table in state["lexicons"].items()}
            booster = Booster(lexicons, Trees.from_state(state["trees"]))
        return cls(linear, booster, embed if linear.meaning else None)


def _odds(chances: Floats) -> Floats:
    chances = chances.clip(1e-9, 1 - 1e-9)
    return np.log(chances / (1 - chances))


def _leads(merit: Floats, threads: Rows) -> NDArray[np.bool_]:
    """Whether each reply has more merit than any other of its thread, where there are others."""
    order = np.lexsort((-merit, threads))
    leads = np.zeros(len(merit), np.bool_)
    leads[order] = np.diff(threads[order], prepend=-1) > 0
    return leads & (np.bincount(threads)[threads] > 1)
