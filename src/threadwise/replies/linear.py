"""A reply's log-odds as a weighted sum of the evidence, and the bundled models of that form."""

import json
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from threadwise.replies.evidence import Evidence
from threadwise.replies.protocol import Floats
from threadwise.replies.terms import Weights, from_frame, to_frame, total_weight, unit_scale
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
        parts = {
            name: weight * (evidence.signals[name] - self.usual[name])
            for name, weight in self.signals.items()
        }
        for name, weights in self.bags.items():
            parts[name] = total_weight(evidence.bags[name], weights) * unit_scale(evidence.bags[name])
        if self.meaning and evidence.meaning is not None:
            parts["meaning"] = evidence.meaning @ np.array(self.meaning)
        return parts

    def log_odds(self, evidence: Evidence) -> Floats:
        return sum(self.parts(evidence).values(), np.full(len(evidence.parsed.texts), self.bias))

    def to_state(self) -> State:
        return vars(self) | {"bags": {name: to_frame(weights) for name, weights in self.bags.items()}}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return replace(cls(**state), bags={name: from_frame(frame) for name, frame in state["bags"].items()})


@cache
def bundled(name: str) -> Linear:
    """`whole_thread`, `on_arrival` or `with_embeddings`, as scripts/make_bundled_model.py wrote it."""
    return Linear(
        **json.loads(files("threadwise.replies").joinpath(f"bundled/{name}.json").read_text("utf-8"))
    )
