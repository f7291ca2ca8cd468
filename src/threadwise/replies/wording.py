"""The words of posts, and the bag of their words and pairs."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.replies.terms import Bag, joined, word_keys
from threadwise.text.tokens import words
from threadwise.text.word_stream import END, WordStream, as_bytes, keeping

START = "^"
# These marks may be part of a word, as in `c++` and `node.js`.
_PIECES = keeping("_#+.").lower()


def plain_words(text: str) -> list[str]:
    """Words without apostrophes, which people leave out as often as not."""
    return words(text.replace("'", "").replace("’", ""))


def read_words(texts: Iterable[str]) -> WordStream:
    """The `plain_words` of each text, after `START`."""
    codes = np.frombuffer(as_bytes(texts).translate(_PIECES, b"'"), np.uint8).copy()
    # Most dots join nothing, and a piece without one is a word as it stands.
    dots = np.flatnonzero(codes == ord("."))
    codes[dots[(codes[dots + 1] < ord("a")) | (codes[dots + 1] == END[0])]] = ord(" ")
    stream = WordStream.split(codes.tobytes()).parted(
        plain_words, lambda piece: piece.isascii() and piece.isalnum()
    )
    return stream.opened_with(START)


def wording(said: WordStream, chosen: NDArray[np.bool_]) -> Bag:
    """The words and the pairs of adjacent words in the chosen texts. The others are left empty."""
    vocabulary = said.spellings
    places = np.flatnonzero((said.from_start > 0) & chosen.take(said.text))
    before, own, keys = said.numbers.take(places - 1), said.numbers.take(places), word_keys(vocabulary)
    alone = keys.take(own)
    return Bag.of(
        said.texts,
        np.tile(said.text.take(places), 2),
        np.concatenate([alone, joined(keys.take(before), alone)]),
        lambda: pl.concat([vocabulary, vocabulary.gather(before) + " " + vocabulary.gather(own)]),
    )
