"""How a post is built, whatever its words: its length, its marks, and what it has besides prose."""

import re

import numpy as np
from numpy.typing import NDArray

from threadwise.replies.protocol import Floats
from threadwise.text.hashes import Rows

_SMILEY = re.compile(r"[:;]-?[()DPp](?!\w)")
_FACES = ("\U0001f600", "\U0001f64f"), ("\U0001f923", "\U0001f923")
_CAPITALS = ("A", "Z"), ("À", "Þ"), ("А", "Я")
_LONGEST_ORDINARY_NUMBER = 5


class Letters:
    """The characters of many texts in one array, with a line break around each text."""

    def __init__(self, texts: list[str]) -> None:
        self.joined = "\n".join(["", *texts, ""])
        self._codes = np.frombuffer(self.joined.encode("utf-32-le"), np.uint32)
        self.starts = np.cumsum([0, *map(len, texts)]) + np.arange(1, len(texts) + 2)
        # Bytes compare quicker, and few characters need more.
        self._bytes = np.frombuffer(self.joined.encode("ascii", "replace"), np.uint8)
        self._wide = np.flatnonzero(self._codes > 127)

    def at(self, places: Rows) -> NDArray[np.str_]:
        return self._codes[places].view("U1")

    def places(self, *ranges: tuple[str, str]) -> Rows:
        """Where the characters of these ranges stand, in order. Each range is its first and last."""
        found, wide = np.zeros(len(self._bytes), np.bool_), np.zeros(len(self._wide), np.bool_)
        for first, last in ((ord(first), ord(last)) for first, last in ranges):
            if first > 127:
                wide |= self._codes[self._wide] - first <= last - first
            else:
                found |= self._bytes == first if first == last else self._bytes - first <= last - first
        found[self._wide] = wide
        return np.flatnonzero(found)

    def runs(self, *ranges: tuple[str, str]) -> tuple[Rows, Rows]:
        """The start and the length of each unbroken run of those characters."""
        places = self.places(*ranges)
        firsts = np.flatnonzero(places - np.concatenate([[-2], places[:-1]]) > 1)
        return places[firsts], np.concatenate([firsts[1:], [len(places)]]) - firsts

    def text(self, places: Rows) -> Rows:
        return np.searchsorted(self.starts, places, "right") - 1

    def count(self, places: Rows, weights: Rows | None = None) -> Rows:
        return np.bincount(self.text(places), weights, len(self.starts) - 1)


def marks(letters: Letters) -> dict[str, Floats | Rows]:
    """How many of each kind of mark each text has. For some kinds, only whether it has any."""
    queries, query_runs = letters.runs(*((mark, mark) for mark in "?？؟"))
    dots, dot_runs = letters.runs((".", "."))
    numbers, digits = letters.runs(("0", "9"))
    ats, eyes = letters.places(("@", "@")), letters.places((":", ";"))
    # A capital inside a sentence.
    capitals = letters.places(*_CAPITALS)
    capitals = capitals[letters.at(capitals - 1) == " "]
    before = letters.at(capitals - 2)
    names = capitals[_in_word(before) & ~np.strings.isdecimal(before) & _in_word(letters.at(capitals + 1))]
    smileys = np.array([place for place in eyes.tolist() if _SMILEY.match(letters.joined, place)], np.intp)
    ends_asking = queries + query_runs + 3 >= letters.starts[letters.text(queries) + 1]
    mentions = (letters.at(ats - 1) == " ") | (ats == letters.starts[letters.text(ats)])
    return {
        # "??" is one question.
        "question_marks": letters.count(queries, (query_runs + 1) // 2),
        "ends_asking": letters.count(queries[ends_asking]).clip(max=1),
        "exclaims": letters.count(letters.places(("!", "!"))),
        "trails_off": letters.count(dots, dot_runs // 2),
        "smiley": letters.count(np.append(smileys, letters.places(*_FACES))).clip(max=1),
        "mentions": letters.count(ats[mentions]).clip(max=1),
        "numbers": letters.count(numbers),
        "long_number": letters.count(numbers[digits > _LONGEST_ORDINARY_NUMBER]).clip(max=1),
        "names": letters.count(names),
    }


def stated(letters: Letters) -> Floats:
    """How many characters of each text are not in a sentence that ends in a question mark."""
    ends = letters.places(*((mark, mark) for mark in ".!?\n"))
    asks = letters.at(ends) == "?"
    asked = letters.count(ends[asks], np.diff(ends, prepend=0)[asks])
    return np.asarray(np.diff(letters.starts) - 1 - asked, np.float64)


def _in_word(letters: NDArray[np.str_]) -> NDArray[np.bool_]:
    return np.asarray(np.strings.isalnum(letters) | (letters == "_"))
