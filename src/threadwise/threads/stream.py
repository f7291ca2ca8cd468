"""Many texts as one array of hashed tokens, so that their terms and phrases are found without a loop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]
Rows = NDArray[np.intp]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def hashed(words: Iterable[str]) -> Hashes:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32)


def joined(first: Hashes, second: Hashes | int) -> Hashes:
    """The hash of one term followed by another."""
    mixed = first * np.uint32(0x9E3779B1)
    return np.asarray((mixed ^ (mixed >> 15)) + np.asarray(second, np.uint32), np.uint32)


def look_up(keys: Hashes, wanted: Hashes) -> tuple[Rows, Rows]:
    """Which of `wanted` are among the sorted `keys`, and where."""
    # Searching is slow, and the first bits of a hash rule most out.
    sieve = np.zeros(1 << 16, np.bool_)
    sieve[keys >> 16] = True
    likely = np.flatnonzero(sieve.take(wanted >> 16))
    places = np.searchsorted(keys[:-1], wanted[likely])
    found = keys[places] == wanted[likely]
    return likely[found], places[found]


_STOP, _QUERY, _BANG = hashed([".", "?", "!"])
_DENIALS = (
    "no not never none nothing neither unable without hasnt havent hadnt isnt wasnt arent cant cannot couldnt"
    " didnt doesnt dont wont"
)
# A denial or a condition governs this many words after it.
_REACH = 3


@dataclass(frozen=True)
class Stream:
    """Each text opens with a full stop, so no phrase runs from one text into the next."""

    texts: int
    # A value a token, from here on.
    token: Hashes
    # The token, but a full stop for every mark that ends a sentence.
    plain: Hashes
    text: Rows
    from_start: Rows
    to_end: Rows
    # Whether its sentence ends in a question mark.
    asks: Flags

    @classmethod
    def of(cls, texts: Sequence[list[bytes]]) -> Self:
        lengths = np.fromiter(map(len, texts), np.intp) + 1
        token = np.fromiter(map(crc32, chain.from_iterable([b".", *text] for text in texts)), np.uint32)
        text = np.repeat(np.arange(len(texts)), lengths)
        from_start = np.arange(len(token)) - (np.cumsum(lengths) - lengths)[text]
        ends = (token == _STOP) | (token == _QUERY) | (token == _BANG)
        asks = np.append(token[ends] == _QUERY, False)[np.cumsum(ends) - ends]
        plain = np.where(ends, _STOP, token)
        return cls(len(texts), token, plain, text, from_start, lengths[text] - from_start - 1, asks)

    @cached_property
    def denied(self) -> Flags:
        return self.follows(*_DENIALS.split())

    @cached_property
    def words(self) -> Hashes:
        """The tokens, where "fix" in "did not fix it" is another word than in "that will fix it"."""
        return joined(self.token, self.denied.astype(np.uint32))

    @property
    def pairs(self) -> Hashes:
        """Each word with the one before it."""
        return joined(np.roll(self.words, 1), self.words)

    def follows(self, *words: str) -> Flags:
        """Whether one of these words stands shortly before each token, in its clause."""
        place = np.arange(len(self.token))
        last = np.append(-1, np.maximum.accumulate(np.where(self.is_one_of(*words), place, -1)))[:-1]
        return np.asarray((last > self._last_pause) & (place - last <= _REACH))

    @cached_property
    def _last_pause(self) -> Rows:
        pauses = self.is_one_of(".", "?", "!", ",", "but")
        return np.maximum.accumulate(np.where(pauses, np.arange(len(pauses)), -1))

    def count(self, chosen: Flags) -> Floats:
        """How many of each text's tokens are chosen."""
        return np.bincount(self.text[chosen], minlength=self.texts).astype(np.float64)

    def is_one_of(self, *words: str) -> Flags:
        chosen = np.zeros(len(self.token), np.bool_)
        chosen[look_up(np.sort(hashed(words)), self.token)[0]] = True
        return chosen
