"""The context ranker, which reads the question, the reply and the rest of the thread."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import polars as pl

from threadwise import progress
from threadwise.replies.detail import detailed_bags, detailed_signals, in_detail
from threadwise.replies.evidence import Evidence
from threadwise.replies.lexicon import Lexicon
from threadwise.replies.linear import Linear, bundled
from threadwise.replies.parsed_threads import in_batches
from threadwise.replies.reasons import reasons
from threadwise.replies.signals import Signals
from threadwise.state import State
from threadwise.text.embeddings import Embedder
from threadwise.trees import Trees

_EMPTY = -3.0
# The trees' share of the log-odds, where there are any.
_TREES = 0.6
_JUDGED = {"id": pl.String, "parent_id": pl.String, "log_odds": pl.Float64}


@dataclass(frozen=True)
class Booster:
    """Trees over the signals, and over how naive Bayes rates a reply's terms and its neighbours'."""

    # By bag. They hold the linear model's weights for terms too.
    lexicons: dict[str, Lexicon]
    trees: Trees

    def read(self, evidence: Evidence) -> tuple[Signals, Signals]:
        """What each bag adds to the linear model's log-odds, and the trees' columns."""
        replies, bags = evidence.parsed.is_reply, evidence.bags | detailed_bags(evidence.parsed)
        added, ratios = {}, {}
        for name, lexicon in self.lexicons.items():
            added[name], ratios[name] = totals = np.zeros((2, len(replies)))
            totals[:, replies] = lexicon.totals(compress(bags[name], replies.tolist()))
        return added, self.columns(evidence, ratios)

    @staticmethod
    def columns(evidence: Evidence, ratios: Signals) -> Signals:
        text_odds = ratios["wording"] + ratios["subject"] + ratios["outline"]
        parsed = evidence.parsed
        return (
            evidence.signals
            | {name: ratios[name] for name in sorted(ratios)}
            | {
                "all_wording": text_odds,
                "best_wording": parsed.above_mean(text_odds),
                "previous_wording": parsed.previous(text_odds),
                "next_wording": parsed.following(text_odds),
                "thread_wording": text_odds - parsed.above_mean(text_odds),
            }
        )


@dataclass(frozen=True)
class ContextRanker:
    """A linear model, whose log-odds are averaged with a booster's where there were labels enough."""

    linear: Linear
    booster: Booster | None = None
    embed: Embedder | None = None

    @classmethod
    def untrained(cls, embed: Embedder | None = None) -> Self:
        return cls(bundled("with_embeddings" if embed else "whole_thread"), None, embed)

    def judge(self, posts: pl.DataFrame, *, explain: bool = False) -> pl.DataFrame:
        judged = [pl.DataFrame(schema=_JUDGED | {"reasons": pl.List(pl.String)} if explain else _JUDGED)]
        with progress.task("Reading replies", posts["parent_id"].count()) as advance:
            for batch in in_batches(posts):
                judged.append(self.weigh(Evidence.of(batch, self.embed), explain=explain))
                advance(judged[-1].height)
        return pl.concat(judged)

    def weigh(self, evidence: Evidence, *, explain: bool = False) -> pl.DataFrame:
        """`judge`, for threads that are read already."""
        replies = evidence.parsed.is_reply
        if self.booster:
            evidence = replace(evidence, signals=detailed_signals(evidence))
        elif "outline" in self.linear.bags:
            evidence = in_detail(evidence)
        parts = {name: part[replies] for name, part in self.linear.parts(evidence).items()}
        log_odds = sum(parts.values(), np.full(replies.sum(), self.linear.bias))
        if self.booster:
            added, columns = self.booster.read(evidence)
            parts |= {name: part[replies] for name, part in added.items()}
            log_odds = log_odds + sum(parts[name] for name in added)
            rows = np.column_stack(list(columns.values()))[replies]
            trees = self.booster.trees
            if explain:
                # The contributions add up to the margin, which saves a second walk through the trees.
                steps = trees.contributions(rows)
                margin = trees.base + trees.value[trees.roots].sum() + steps.sum(axis=1)
                moved = dict(zip(columns, steps.T, strict=True))
                parts = {
                    name: (1 - _TREES) * parts.get(name, 0) + _TREES * moved.get(name, 0)
                    for name in parts | moved
                }
            else:
                margin = trees.margin(rows)
            log_odds = (1 - _TREES) * log_odds + _TREES * margin
        # Too few labelled replies are empty for a model to learn that they answer nothing.
        empty = evidence.signals["empty"][replies] > 0
        log_odds = np.where(empty, log_odds.clip(max=0) + _EMPTY, log_odds)
        parts = {name: np.where(empty, 0, part) for name, part in parts.items()}
        parts["empty"] = np.where(empty, _EMPTY, 0)
        posts = evidence.parsed.posts
        judged = posts[["id", "parent_id"]].filter(replies).with_columns(log_odds=log_odds)
        if not explain:
            return judged
        unusual = {name: evidence.signals[name][replies] - usual for name, usual in self.linear.usual.items()}
        return judged.with_columns(reasons=reasons(log_odds, parts, unusual))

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
