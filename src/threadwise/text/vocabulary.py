"""The words that a community's subjects are read from, and texts as bags of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.state import State
from threadwise.text import korean
from threadwise.text.bags import Bags, Ids
from threadwise.text.forms import Forms, read_forms
from threadwise.text.language import detect_language, stems, stop_words
from threadwise.text.numbering import numbering, numbers_of

_BATCH_TEXTS = 20_000
_MOST_WORDS = 100_000


@dataclass(frozen=True)
class Vocabulary:
    """Word `n` stands for every form with the stem `stems[n]`, and is shown as `words[n]`, the commonest."""

    language: str
    stems: list[str]
    words: list[str]

    def __len__(self) -> int:
        return len(self.stems)

    def encode(self, texts: Iterable[str]) -> Bags:
        """The known words of each text."""
        return self.in_order(texts).sort()

    def in_order(self, texts: Iterable[str]) -> Bags:
        """The same, in the order in which they were written."""
        return Bags.concatenate([self._known(read_forms(batch)) for batch in _batches(texts)])

    def to_state(self) -> State:
        table = pl.DataFrame({"stem": self.stems, "word": self.words}, {"stem": pl.String, "word": pl.String})
        return {"language": self.language, "words": table}

    @classmethod
    def from_state(cls, state: State) -> "Vocabulary":
        return cls(state["language"], state["words"]["stem"].to_list(), state["words"]["word"].to_list())

    @cached_property
    def _id_of_stem(self) -> dict[str | None, int]:
        return dict(zip(self.stems, count()))

    def _known(self, batch: Forms) -> Bags:
        known, places = self._id_of_stem, np.flatnonzero(batch.bags.uses(len(batch.forms)))
        forms = [batch.forms[place] for place in places.tolist()]
        ids = np.full(len(batch.forms), -1, np.int32)
        # A stored vocabulary may hold Korean words with their particles on.
        ids[places] = [
            known[form] if form in known and korean.is_korean(form) else known.get(stem, -1)
            for form, stem in zip(forms, _topical_stems(forms, self.language), strict=True)
        ]
        return batch.bags.renumbered(ids)


@dataclass(frozen=True)
class Stems:
    """All the stems of a community's forms, numbered from their commonest forms."""

    language: str
    stems: list[str]
    # The form to show for each.
    shown: list[str]
    # Each form's stem, or -1.
    of_form: NDArray[np.int32]

    @classmethod
    def of(cls, forms: list[str], uses: Ids, order: Ids, is_topical: NDArray[np.bool_]) -> "Stems":
        """`order` has the commonest forms first. Only those that could be topical get a stem."""
        language = detect_language(dict(zip(forms, uses.tolist(), strict=True)))
        order = order[is_topical[order]]
        ordered = list(map(forms.__getitem__, order.tolist()))
        stemmed = _topical_stems(ordered, language)
        known = numbering()
        numbers = numbers_of(known, filter(None, stemmed))
        places = np.flatnonzero(np.fromiter(map(bool, stemmed), np.bool_, len(stemmed)))
        of_form = np.full(len(forms), -1, np.int32)
        of_form[order[places]] = numbers
        shown = list(map(ordered.__getitem__, places[np.unique(numbers, return_index=True)[1]].tolist()))
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for form, stem in zip(ordered, stemmed, strict=True):
            if stem and not form.isascii() and korean.is_korean(shown[known[stem]]):
                alike[stem].append(form)
        for stem, some in alike.items():
            shown[known[stem]] = korean.bare(stem, some)
        return cls(language, list(known), shown, of_form)

    def __len__(self) -> int:
        return len(self.stems)

    def common(self, spread: Ids, texts: int) -> tuple[Vocabulary, NDArray[np.int32]]:
        """The stems that enough of the `texts` have, commonest first, and each form's word or -1."""
        least = 1 if texts < 100 else 2 if texts < 2_000 else 3 if texts < 10_000 else 5
        order = np.argsort(-spread, kind="stable")[:_MOST_WORDS]
        kept = order[spread[order] >= least].tolist()
        # The last is for the forms with no stem.
        word_of_stem = np.full(len(self) + 1, -1, np.int32)
        word_of_stem[kept] = np.arange(len(kept))
        stems, words = ([some[stem] for stem in kept] for some in (self.stems, self.shown))
        return Vocabulary(self.language, stems, words), word_of_stem[self.of_form]


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(texts)
    while batch := list(islice(remaining, _BATCH_TEXTS)):
        yield batch


def _topical_stems(forms: list[str], language: str) -> list[str | None]:
    """Of forms that could be topical: each one's stem, or None if in this language it has no subject."""
    stops = stop_words(language)
    return [
        None if form in stops or (not form.isascii() and _is_korean_grammar(form, stem, stops)) else stem
        for form, stem in zip(forms, stems(forms, language), strict=True)
    ]


def _is_korean_grammar(form: str, stem: str, stops: frozenset[str]) -> bool:
    return korean.is_korean(form) and (korean.is_grammar(form) or stem in stops or stem.isdigit())
