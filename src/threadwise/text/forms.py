"""Texts as their words are written, before there is a vocabulary to read them with."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.text import japanese
from threadwise.text.bags import Bags, Ids
from threadwise.text.language import stop_words
from threadwise.text.numbering import numbering, numbers_of
from threadwise.text.tokens import END, words_of_each

_LONGEST_WORD = 30
_ONE_LETTER_NAMES = frozenset("cr")
# Numbers and hashes are all counted as this form, so that none of them is kept.
_ANY_NUMBER = "0"


class Forms(NamedTuple):
    forms: list[str]
    uses: NDArray[np.int64]
    # Of places in `forms` in the order of each text, leaving out those that are topical in no language.
    bags: Bags

    @classmethod
    def concatenate(cls, parts: Sequence["Forms"]) -> "Forms":
        known = numbering()
        places = [numbers_of(known, part.forms) for part in parts]
        uses = np.zeros(len(known), np.int64)
        for some, part in zip(places, parts, strict=True):
            uses[some] += part.uses
        bags = [
            Bags(part.bags.starts, some[part.bags.items]) for some, part in zip(places, parts, strict=True)
        ]
        return cls(list(known), uses, Bags.concatenate(bags))

    def take(self, texts: Ids) -> "Forms":
        """These texts, with no form of the others. The forms that are in no bag keep their share of uses."""
        bags, size = self.bags.take(texts), len(self.forms)
        unlisted = (self.uses - self.bags.uses(size)) * (len(texts) / max(len(self.bags), 1))
        return Forms(self.forms, bags.uses(size) + unlisted.round().astype(np.int64), bags).used()

    def used(self) -> "Forms":
        """Without the forms that have no uses."""
        kept = np.flatnonzero(self.uses)
        if len(kept) == len(self.forms):
            return self
        places = (np.cumsum(self.uses > 0) - 1).astype(np.int32)
        forms = list(map(self.forms.__getitem__, kept.tolist()))
        return Forms(forms, self.uses[kept], Bags(self.bags.starts, places[self.bags.items]))


class Speller:
    """Knows the forms in each piece of text, such as `(re)loading`, so that each is taken apart only once."""

    def __init__(self) -> None:
        self._numbers = numbering()
        self._end, self._any_number = self._numbers[END], self._numbers[_ANY_NUMBER]
        self._forms = list(self._numbers)
        self._is_word = self._is_topical = np.zeros(len(self._forms), np.bool_)
        self._by_piece = Bags.concatenate([])

    def __len__(self) -> int:
        return len(self._by_piece)

    def add(self, pieces: Iterable[str]) -> None:
        """Pieces are numbered in the order in which they are added."""
        found = numbers_of(self._numbers, words_of_each(pieces))
        new = list(islice(self._numbers, len(self._forms), None))
        self._forms += new
        self._is_word = np.append(self._is_word, np.fromiter(map(_is_word, new), np.bool_))
        self._is_topical = np.append(self._is_topical, np.fromiter(map(_says_something, new), np.bool_))
        is_end = found == self._end
        found[~self._is_word[found]] = self._any_number
        added = Bags(np.append(0, np.flatnonzero(is_end) + 1), found).only(~is_end)
        self._by_piece = Bags.concatenate([self._by_piece, added])

    @property
    def topical(self) -> Bags:
        """The forms of each piece that belong in a text's bag."""
        return self._by_piece.only(self._is_topical[self._by_piece.items])

    def forms(self, piece_uses: Ids, bags: Bags) -> Forms:
        """Of texts that have each piece this often, and these bags of its `topical` forms."""
        uses = np.bincount(self._by_piece.items, piece_uses[self._by_piece.owners], len(self._forms))
        return Forms(self._forms, uses.astype(np.int64), bags).used()


def read_forms(texts: Iterable[str]) -> Forms:
    known, speller = numbering(), Speller()
    found: list[int] = []
    ends = [0]
    for text in texts:
        found += map(known.__getitem__, text.split())
        ends.append(len(found))
    speller.add(known)
    pieces = np.array(found, np.int32)
    spelled = speller.topical.take(pieces)
    return speller.forms(np.bincount(pieces), Bags(spelled.starts[ends], spelled.items))


def _is_word(form: str) -> bool:
    """Not mostly digits, as a number, a size or a hash is. `3d` and `401k` pass as short names."""
    if form.isalpha():
        return len(form) <= _LONGEST_WORD
    digits = sum(map(str.isdigit, form))
    return len(form) <= _LONGEST_WORD and digits < min(len(form), 4) and form[0] != "0"


def _says_something(form: str) -> bool:
    if len(form) == 1 and form < "\u3000":
        return form in _ONE_LETTER_NAMES
    return form not in stop_words("en") and (form.isascii() or not japanese.is_grammar(form))
