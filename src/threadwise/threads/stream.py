"""Many texts as one array of hashed tokens, so that their terms and phrases are found without a loop."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from threadwise.text.hashes import Rows
from threadwise.text.word_stream import WordStream
from threadwise.threads.post_text import tokens

Hashes = NDArray[np.uint32]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def hashed(words: Iterable[str]) -> Hashes:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32)


def joined(first: Hashes, second: Hashes | int) -> Hashes:
    """The hash of one term followed by another."""
    mixed = first * np.uint32(0x9E3779B1)
    return np.asarray((mixed ^ (mixed >> 15)) + np.asarray(second, np.uint32), np.uint32)


_DENIALS = (
    "no not never none nothing neither unable without hasnt havent hadnt isnt wasnt arent cant cannot couldnt"
    " didnt doesnt dont wont"
)
_CONDITIONS = "if whether hope hopefully how once until anyone should would can could might trying only"
# The tokens that shape a sentence. Those up to `BANG` end one, and those up to `_PAUSE` end a clause.
_STOP, QUERY, BANG, _PAUSE, _DENIAL, _CONDITION = range(1, 7)
_ROLES = (
    {".": _STOP, "?": QUERY, "!": BANG, ",": _PAUSE, "but": _PAUSE}
    | dict.fromkeys(_DENIALS.split(), _DENIAL)
    | dict.fromkeys(_CONDITIONS.split(), _CONDITION)
)
# A denial or a condition governs this many words after it.
_REACH = 3


@dataclass(frozen=True)
class Stream:
    """Each text opens with a full stop, so no phrase runs from one text into the next."""

    said: WordStream
    # A value a token, from here on. The role is 0 for most.
    role: NDArray[np.int8]
    # Whether its sentence ends in a question mark.
    asks: Flags

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        said = tokens(texts).opened_with(".")
        role = said.look_up(_ROLES, np.int8)
        ends = np.flatnonzero((role >= _STOP) & (role <= BANG))
        sizes = np.diff(np.concatenate([[-1], ends, [len(role) - 1]]))
        return cls(said, role, np.repeat(np.append(role.take(ends) == QUERY, False), sizes))

    def to_end(self, places: Rows) -> Rows:
        """How many tokens of its text follow each of these."""
        return np.asarray(self.said.bounds.take(self.said.text.take(places) + 1) - places - 1)

    @cached_property
    def denied(self) -> Flags:
        return self._follows(_DENIAL)

    @property
    def doubted(self) -> Flags:
        """As in "I haven't solved it", "if that works" and "is it fixed?"."""
        ends = (self.role >= _STOP) & (self.role <= BANG)
        return np.asarray(self.denied | self._follows(_CONDITION) | self.asks & ~ends)

    @cached_property
    def words(self) -> Hashes:
        """The tokens, where "fix" in "did not fix it" is another word than in "that will fix it"."""
        return joined(hashed(self.said.vocabulary), 0).take(self.said.numbers) + self.denied

    @property
    def pairs(self) -> Hashes:
        """Each word with the one before it."""
        return joined(np.roll(self.words, 1), self.words)

    def count(self, places: Rows) -> Floats:
        """How many of these places, which are in order, each text has."""
        return np.diff(np.searchsorted(places, self.said.bounds)).astype(np.float64)

    def _follows(self, role: int) -> Flags:
        """Whether a word with this role stands shortly before each token, in its clause."""
        goes_on = (self.role < _STOP) | (self.role > _PAUSE)
        reached, found = self.role == role, np.zeros(len(self.role), np.bool_)
        for _ in range(_REACH):
            reached = np.append(False, reached)[:-1] & goes_on
            found |= reached
        return found
