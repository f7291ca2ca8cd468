"""Texts as weighted terms. A term is a hash, so there is no vocabulary for later posts to change."""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.search.errors import telling_lines
from threadwise.text.language import stems, stop_words
from threadwise.text.tokens import words

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_BITS = 24
_MASK = (1 << _BITS) - 1
_MOST_FORMS = 500_000
_NUMBER = re.compile(r"\b(?:0x\w+|\w*\d{4}\w*|\d\d?)\b")


class Terms(NamedTuple):
    """Which of some texts has which term. They are in the order written, until they are `counted`."""

    texts: Integers
    terms: Integers

    def runs(self, length: int) -> "Terms":
        """A term for each run of so many neighbours."""
        count = max(len(self.terms) - length + 1, 0)
        joined = np.zeros(count, np.int64)
        for shift in range(length):
            joined = (joined * 1_000_003 + self.terms[shift : shift + count]) & _MASK
        within = self.texts[:count] == self.texts[length - 1 :][:count]
        return Terms(self.texts[:count][within], joined[within])

    def counted(self) -> tuple["Terms", Floats]:
        """Each text's distinct terms, ascending, and one more than the logarithm of how often it has each."""
        pairs, counts = np.unique(self.texts << _BITS | self.terms, return_counts=True)
        return Terms(pairs >> _BITS, pairs & _MASK), 1 + np.log(counts)


def hashed(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) & _MASK


def word_terms(texts: Iterable[str], language: str) -> Terms:
    """Stems, without stop words."""
    written, known = [words(text) for text in texts], _known(language)
    terms = np.fromiter(map(known.__getitem__, chain.from_iterable(written)), np.int64)
    kept = terms >= 0
    return Terms(_owners(written)[kept], terms[kept])


def name_terms(names: Sequence[Sequence[str]]) -> Terms:
    return Terms(_owners(names), np.array([hashed(name.lower()) for name in chain(*names)], np.int64))


def error_text(text: str) -> str:
    """Its error messages, without the numbers that differ from one report to the next."""
    return _NUMBER.sub(" ", "\n".join(telling_lines(text)))


def _owners(lists: Sequence[Sequence[str]]) -> Integers:
    return np.arange(len(lists)).repeat([len(one) for one in lists])


class _Known(dict[str, int]):
    """The term of each form, or -1."""

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, form: str) -> int:
        if len(self) > _MOST_FORMS:
            self.clear()
        is_empty = form in stop_words(self._language) or (len(form) == 1 and form.isascii())
        term = self[form] = -1 if is_empty else hashed(stems([form], self._language)[0])
        return term


@cache
def _known(language: str) -> _Known:
    return _Known(language)
