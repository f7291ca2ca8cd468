"""The status model: whether a thread seeks help, and how each reply moves it from one status to another."""

from dataclasses import dataclass, field, fields
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from threadwise.state import State
from threadwise.threads.conversation import Conversation
from threadwise.threads.lexicon import SCORES, Lexicon
from threadwise.threads.signals import purpose_signals, turn_signals
from threadwise.threads.status import Status
from threadwise.threads.stream import Floats

# The statuses of a thread that seeks help, in the order of the model's arrays.
STATES = (Status.open, Status.waiting, Status.answered, Status.solved)
WEIGHTS_FILE = "weights.safetensors"


class Odds(NamedTuple):
    """Log-odds, a row a post."""

    # That the thread seeks no help.
    tells: Floats
    # (posts, state before, state after).
    moves: Floats
    # That someone else's reply is a real attempt.
    answers: Floats


@dataclass(frozen=True)
class StatusModel:
    lexicon: Lexicon
    # A weight for each of `purpose_signals`, and for each of `turn_signals`.
    purpose: NDArray[np.floating]
    answer: NDArray[np.floating]
    # For others' replies and then the asker's: (2, signals, state after) and (2, state before, state after).
    turn: NDArray[np.floating]
    habit: NDArray[np.floating]
    # From corrections: how much likelier a thread of each category or tag is to seek no help.
    places: dict[str, float] = field(default_factory=dict)

    @classmethod
    @cache
    def bundled(cls) -> Self:
        """The model that needs no fit, as scripts/make_status_model.py wrote it."""
        return cls.from_state(safetensors.numpy.load(files(__package__).joinpath(WEIGHTS_FILE).read_bytes()))

    def odds(self, talk: Conversation, scores: Floats) -> Odds:
        """`scores` are the lexicon's, of the conversation's evidence."""
        scores = scores[talk.reading]
        tells = purpose_signals(talk, scores) @ self.purpose
        if self.places:
            tells += [sum(self.places.get(place, 0.0) for place in places) for places in talk.places]
        signals = turn_signals(talk, scores)
        own = talk.by_asker | talk.nameless & (scores[:, SCORES.index("own")] > 0)
        pull = np.where(own[:, None], signals @ self.turn[1], signals @ self.turn[0])
        moves = pull[:, None, :] + self.habit[own.astype(np.intp)]
        return Odds(tells, moves, np.where(own, -np.inf, signals @ self.answer))

    def to_state(self) -> State:
        own = {name: value for name, value in vars(self).items() if name != "lexicon"}
        return own | {part.name: getattr(self.lexicon, part.name) for part in fields(Lexicon)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        own = dict(state)
        return cls(Lexicon(**{part.name: own.pop(part.name) for part in fields(Lexicon)}), **own)


def shares(log_odds: Floats) -> Floats:
    """The softmax along the last axis."""
    raised = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))
