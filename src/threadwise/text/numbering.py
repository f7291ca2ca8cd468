"""Numbers for words, in the order in which they are first met."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray


def numbering() -> defaultdict[str, int]:
    """Gives each new key the next number."""
    return defaultdict(count().__next__)


def numbers_of(known: defaultdict[str, int], keys: Iterable[str]) -> NDArray[np.int32]:
    return np.fromiter(map(known.__getitem__, keys), np.int32)


def numbered(words: Iterable[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct words, and each word's place among them."""
    known = numbering()
    places = numbers_of(known, words)
    return list(known), places.astype(np.intp)
