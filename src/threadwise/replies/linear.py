"""A reply's log-odds as a weighted sum of the evidence, and the bundled models of that form."""

import json
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, Self

import numpy as np

from threadwise.replies.evidence import Evidence
from threadwise.replies.protocol import Floats
from threadwise.replies.signals import Signals
from threadwise.replies.terms import Bag, TermTable, Weights, from_frame, to_frame
from threadwise.state import State


@dataclass(frozen=True)
class Linear:
    # The log-odds of a reply whose signals are all as `usual`.
    bias: float = 0.0
    signals: Weights = field(default_factory=dict)
    usual: Weights = field(default_factory=dict)
    bags: dict[str, Weights] = field(default_factory=dict)
    # A weight for each dimension of the embeddings, if they are used.
    meaning: list[float] = field(default_factory=list)

    def parts(self, evidence: Evidence) -> dict[str, Floats]:
        """What each signal, each bag and the meaning add to the bias."""
        weights, usual = self._columns
        parts = dict(zip(self.signals, weights * (self._table(evidence.signals) - usual), strict=True))
        for name in self.bags:
            parts[name] = self.of_terms(name, evidence.bags[name]) * evidence.parsed.is_reply
        if self.meaning and evidence.meaning is not None:
            parts["meaning"] = evidence.meaning @ np.array(self.meaning)
        return parts

    def log_odds(self, evidence: Evidence) -> Floats:
        return sum(self.parts(evidence).values(), np.full(len(evidence.parsed.texts), self.bias))

    def of_terms(self, name: str, bag: Bag) -> Floats:
        """What one bag adds."""
        return self._tables[name].totals(bag)[0]

    def without_terms(self, signals: Signals) -> Floats:
        """The bias and what the signals add."""
        weights, usual = self._columns[:, :, 0]
        return np.asarray(weights @ self._table(signals) + (self.bias - weights @ usual), np.float64)

    def _table(self, signals: Signals) -> Floats:
        return np.array([signals[name] for name in self.signals], ndmin=2)

    @cached_property
    def _tables(self) -> dict[str, TermTable]:
        return {name: TermTable(to_frame(weights)) for name, weights in self.bags.items()}

    @cached_property
    def _columns(self) -> Floats:
        return np.array([list(self.signals.values()), [self.usual[name] for name in self.signals]])[
            :, :, None
        ]

    def to_state(self) -> State:
        state = {part.name: getattr(self, part.name) for part in fields(self)}
        return state | {"bags": {name: to_frame(weights) for name, weights in self.bags.items()}}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return replace(cls(**state), bags={name: from_frame(frame) for name, frame in state["bags"].items()})


@cache
def bundled(name: str) -> Linear:
    """`whole_thread` or `with_embeddings`, as scripts/make_bundled_model.py wrote it."""
    return Linear(**bundled_weights(name))


def bundled_weights(name: str) -> Any:
    return json.loads(files("threadwise.replies").joinpath(f"bundled/{name}.json").read_text("utf-8"))
