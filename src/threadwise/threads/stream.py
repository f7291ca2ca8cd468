"""Many texts as one array of hashed tokens, so that their terms and phrases are found without a loop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    found = np.flatnonzero(keys[places] == wanted)
    return found, places[found]


_STOP, _BREAK, _QUERY, _BANG = hashed([".", "\n\n", "?", "!"])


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
    def of(cls, texts: Sequence[list[str]]) -> Self:
        lengths = np.fromiter(map(len, texts), np.intp) + 1
        token = hashed(chain.from_iterable([".", *text] for text in texts))
        token[token == _BREAK] = _STOP
        text = np.repeat(np.arange(len(texts)), lengths)
        from_start = np.arange(len(token)) - (np.cumsum(lengths) - lengths)[text]
        ends = (token == _STOP) | (token == _QUERY) | (token == _BANG)
        asks = np.append(token[ends] == _QUERY, False)[np.cumsum(ends) - ends]
        plain = np.where(ends, _STOP, token)
        return cls(len(texts), token, plain, text, from_start, lengths[text] - from_start - 1, asks)

    def count(self, chosen: Flags) -> Floats:
        """How many of each text's tokens are chosen."""
        return np.bincount(self.text[chosen], minlength=self.texts).astype(np.float64)

    def is_one_of(self, *words: str) -> Flags:
        return np.isin(self.token, hashed(words))
