"""Which reply is its thread's best answer: the one that a reader with the same question should see first."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from threadwise.replies.evidence import Evidence
from threadwise.replies.exchange import exchange_signals, read_moves
from threadwise.replies.linear import Linear, bundled_weights
from threadwise.replies.protocol import Floats
from threadwise.replies.signals import Signals
from threadwise.replies.terms import TermTable, side_by_side


@dataclass(frozen=True)
class Choice:
    """A softmax over a thread's replies and one more outcome, that none of them answers, which scores 0."""

    # A model for each of `MOVES`.
    moves: dict[str, Linear]
    linear: Linear

    @classmethod
    def from_weights(cls, weights: dict[str, Any]) -> Self:
        moves = {move: Linear(**model) for move, model in weights["moves"].items()}
        return cls(moves, Linear(**weights["linear"]))

    def chances(self, evidence: Evidence, log_odds: Floats) -> tuple[Floats, Floats]:
        """Each reply's chance of being the best, and that the asker reports success in it or after it.

        `log_odds` are the replies' own, of being answers.
        """
        parsed = evidence.parsed
        signals = choice_signals(evidence, read_moves(evidence, self.moves, self._wording), log_odds)
        odds = np.exp(self.linear.without_terms(signals).clip(-50, 50))
        best, vouched = odds / (1 + parsed.total(odds)), signals["then_confirmed"] + signals["confirms"]
        return best[parsed.is_reply], vouched[parsed.is_reply]

    @cached_property
    def _wording(self) -> TermTable:
        return TermTable(side_by_side({move: model.bags["wording"] for move, model in self.moves.items()}))


@cache
def bundled_choice() -> Choice:
    """As scripts/make_best_model.py wrote it."""
    return Choice.from_weights(bundled_weights("best"))


def choice_signals(evidence: Evidence, moves: Signals, log_odds: Floats) -> Signals:
    answer_odds = np.zeros(len(evidence.parsed.texts))
    answer_odds[evidence.parsed.is_reply] = log_odds
    return evidence.signals | exchange_signals(evidence, moves) | {"answer_odds": answer_odds}
