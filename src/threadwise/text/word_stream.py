"""The words of many texts as one array of numbers, so that work is done once for each distinct word."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, repeat
from typing import Any, Self, TypeVar
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.text.bags import spans
from threadwise.text.hashes import ODD, HashIndex, Rows, distinct
from threadwise.text.numbering import numbered

_Number = TypeVar("_Number", bound=np.integer[Any])
# No UTF-8 holds this byte.
END = b"\xff"
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


def as_bytes(texts: Iterable[str]) -> bytes:
    """The texts in UTF-8, with `END` after each."""
    return END.join([*map(str.encode, texts), b""])


def keeping(marks: str) -> bytes:
    """A table for `bytes.translate` that makes a space of all ASCII but letters, digits and these marks."""
    return bytes(
        code if code > 127 or chr(code).isalnum() or chr(code) in marks else 32 for code in range(256)
    )


@dataclass(frozen=True)
class WordStream:
    # A word may be listed twice.
    vocabulary: list[str]
    # Each word's place in the vocabulary, text after text.
    numbers: Rows
    # Where each text starts, and where the last one stops.
    bounds: Rows

    @classmethod
    def split(cls, texts: bytes, kinds: bytes | None = None) -> Self:
        """From `as_bytes`. Spaces part words, as does a step between kinds 1 and 2 of a table of `kinds`."""
        padded = b" " + texts + b" " * 8
        codes = np.frombuffer(padded, np.uint8)
        ends = codes == END[0]
        inside = ~ends & (codes != 32)
        joins = inside[1:] & inside[:-1]
        if kinds:
            kind = np.frombuffer(padded.translate(kinds), np.uint8)
            joins &= kind[1:] + kind[:-1] != 3
        starts = np.flatnonzero(inside[1:] & ~joins) + 1
        sizes = np.flatnonzero(inside[:-1] & ~joins) + 1 - starts
        hashes = _hashes(padded, starts, sizes)
        keys = distinct(hashes)
        numbers, example = HashIndex(keys).places(hashes).astype(np.intp), np.zeros(len(keys), np.intp)
        example[numbers] = np.arange(len(numbers))
        spelled = codes.take(spans(starts[example], sizes[example] + 1))
        spelled[np.cumsum(sizes[example] + 1) - 1] = 32
        bounds = np.append(0, np.searchsorted(starts, np.flatnonzero(ends)))
        return cls(spelled.tobytes().decode().split(" ")[:-1], numbers, bounds)

    def parted(self, part: Callable[[str], list[str]], whole: Callable[[str], bool]) -> Self:
        """With each word that is not `whole` replaced by its parts, of which it may have none."""
        is_whole = np.fromiter(map(whole, self.vocabulary), np.bool_, len(self.vocabulary))
        kept = list(compress(self.vocabulary, is_whole.tolist()))
        parts = list(map(part, compress(self.vocabulary, (~is_whole).tolist())))
        added, numbers = numbered(chain.from_iterable(parts))
        sizes, starts = np.ones(len(is_whole), np.intp), np.cumsum(is_whole) - 1
        sizes[~is_whole] = counts = np.fromiter(map(len, parts), np.intp, len(parts))
        starts[~is_whole] = len(kept) + np.cumsum(counts) - counts
        numbers, sizes = np.append(np.arange(len(kept)), len(kept) + numbers), sizes.take(self.numbers)
        bounds = np.append(0, np.cumsum(sizes))[self.bounds]
        return type(self)(kept + added, numbers.take(spans(starts.take(self.numbers), sizes)), bounds)

    def opened_with(self, mark: str) -> Self:
        """With a word before each text, so that no phrase runs from one text into the next."""
        numbers = np.insert(self.numbers, self.bounds[:-1], len(self.vocabulary))
        return type(self)([*self.vocabulary, mark], numbers, self.bounds + np.arange(len(self.bounds)))

    @cached_property
    def spellings(self) -> pl.Series:
        """The vocabulary."""
        return pl.Series(self.vocabulary, dtype=pl.String)

    @property
    def texts(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> Rows:
        return np.diff(self.bounds)

    @cached_property
    def text(self) -> Rows:
        """The text that each word is in."""
        return np.repeat(np.arange(self.texts), self.sizes)

    @cached_property
    def from_start(self) -> Rows:
        return np.arange(len(self.numbers)) - self.bounds.take(self.text)

    def of_text(self, text: int) -> list[str]:
        numbers = self.numbers[self.bounds[text] : self.bounds[text + 1]]
        return list(map(self.vocabulary.__getitem__, numbers.tolist()))

    def look_up(self, numbers: Mapping[str, int], kind: type[_Number]) -> NDArray[_Number]:
        """Each word's number, or 0."""
        return np.fromiter(map(numbers.get, self.vocabulary, repeat(0)), kind).take(self.numbers)

    def is_one_of(self, words: Collection[str]) -> NDArray[np.bool_]:
        return np.fromiter(map(words.__contains__, self.vocabulary), np.bool_).take(self.numbers)


def _hashes(padded: bytes, starts: Rows, sizes: Rows) -> NDArray[np.uint64]:
    """Eight bytes are read as one number, which is the whole of most words."""
    eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    hashes = _stirred(eights[starts] & _MASKS.take(sizes, mode="clip"))
    long = np.flatnonzero(sizes > 8)
    hashes[long] = _stirred(hashes[long] + eights[starts[long] + sizes[long] - 8])
    longest = long[sizes[long] > 16]
    rest = zip(starts[longest].tolist(), sizes[longest].tolist(), strict=True)
    hashes[longest] += np.array(
        [crc32(padded[start : start + size]) << 32 for start, size in rest], np.uint64
    )
    return hashes + sizes.view(np.uint64)


def _stirred(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = values * ODD
    return (values ^ (values >> 32)) * ODD
