"""The words that a community's subjects are read from, and texts as bags of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.state import State
from threadwise.text import japanese, korean
from threadwise.text.bags import Bags, starts_of
from threadwise.text.language import detect_language, stems, stop_words
from threadwise.text.tokens import words

Part = TypeVar("Part")

BATCH_TEXTS = 20_000
_MOST_WORDS = 100_000
_LONGEST_WORD = 30
_ONE_LETTER_NAMES = frozenset("cr")


class Forms(NamedTuple):
    """A batch of texts as they are written, before there is a vocabulary to read them with."""

    forms: list[str]
    uses: NDArray[np.int64]
    # Of places in `forms` in the order of each text, leaving out those that are topical in no language.
    bags: Bags


def read_forms(texts: Iterable[str]) -> Forms:
    """Splitting at spaces is several times quicker than `words`, which then sees each distinct piece once."""
    piece_ids, form_ids = _numbering(), _numbering()
    pieces: list[int] = []
    ends = [0]
    for text in texts:
        pieces += map(piece_ids.__getitem__, text.split())
        ends.append(len(pieces))
    spelled = [words(piece) for piece in piece_ids]
    by_piece = Bags(
        starts_of(np.fromiter(map(len, spelled), np.int64)),
        np.fromiter(map(form_ids.__getitem__, chain.from_iterable(spelled)), np.int32),
    )
    found = by_piece.take(np.array(pieces, np.int32))
    by_text = Bags(found.starts[ends], found.items)
    kept = np.array(
        [number if _could_be_topical(form) else -1 for form, number in form_ids.items()], np.int32
    )
    return Forms(list(form_ids), by_text.uses(len(kept)), by_text.renumbered(kept))


@dataclass(frozen=True)
class Vocabulary:
    """Word `n` stands for every form with the stem `stems[n]`, and is shown as `words[n]`, the commonest."""

    language: str
    stems: list[str]
    words: list[str]

    @classmethod
    def learn(cls, texts: Iterable[str], min_texts: int | None = None) -> tuple["Vocabulary", Bags]:
        """The words of at least `min_texts` texts (by default, more in a larger community), and the bags."""
        vocabulary, in_order = cls.from_forms(map(read_forms, _batches(texts)), min_texts)
        return vocabulary, in_order.sort()

    @classmethod
    def from_forms(
        cls, batches: Iterable[Forms], min_texts: int | None = None, sections: int = 1
    ) -> tuple["Vocabulary", Bags]:
        """With each text's words in their order. Every `sections` texts in a row count as one."""
        form_ids = _numbering()
        parts = [(_numbers(form_ids, batch.forms), batch.uses, batch.bags) for batch in batches]
        uses = np.zeros(len(form_ids), np.int64)
        for numbers, batch_uses, _ in parts:
            uses[numbers] += batch_uses
        language = detect_language(dict(zip(form_ids, uses.tolist(), strict=True)))

        # Stems are numbered from their commonest forms, so the first form of each is the one to show.
        order = np.argsort(-uses, kind="stable")
        forms = pl.Series(list(form_ids), dtype=pl.String).gather(order).to_list()
        shown: dict[str, str] = {}
        korean_forms: defaultdict[str, list[str]] = defaultdict(list)
        stem_ids = _numbering()
        stem_of_form = np.full(len(forms), -1, np.int32)
        for number, form, stem in zip(order.tolist(), forms, _topical_stems(forms, language), strict=True):
            if stem:
                stem_of_form[number] = stem_ids[stem]
                shown.setdefault(stem, form)
                if korean.is_korean(shown[stem]):
                    korean_forms[stem].append(form)
        shown |= {stem: korean.bare(stem, alike) for stem, alike in korean_forms.items()}
        # Each part is let go as it is renumbered, since together they are most of a large fit's memory.
        stemmed = [bags.renumbered(stem_of_form[numbers]) for numbers, _, bags in _drained(parts)]

        kept = _common([part.joined(sections) for part in stemmed], len(shown), min_texts)
        word_of_stem = np.full(len(shown), -1, np.int32)
        word_of_stem[kept] = np.arange(len(kept))
        all_stems = list(shown)
        kept_stems = [all_stems[stem] for stem in kept]
        vocabulary = cls(language, kept_stems, [shown[stem] for stem in kept_stems])
        return vocabulary, Bags.concatenate([bags.renumbered(word_of_stem) for bags in _drained(stemmed)])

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
        known = self._id_of_stem
        # A stored vocabulary may hold Korean words with their particles on.
        ids = [
            known[form] if korean.is_korean(form) and form in known else known.get(stem, -1)
            for form, stem in zip(batch.forms, _topical_stems(batch.forms, self.language), strict=True)
        ]
        return batch.bags.renumbered(np.array(ids, np.int32))


def _numbering() -> defaultdict[str, int]:
    """Gives each new key the next number."""
    return defaultdict(count().__next__)


def _numbers(numbering: defaultdict[str, int], keys: list[str]) -> NDArray[np.int32]:
    return np.fromiter(map(numbering.__getitem__, keys), np.int32)


def _drained(parts: list[Part]) -> Iterator[Part]:
    parts.reverse()
    while parts:
        yield parts.pop()


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(texts)
    while batch := list(islice(remaining, BATCH_TEXTS)):
        yield batch


def _topical_stems(forms: list[str], language: str) -> list[str | None]:
    """Each form's stem, or None for one that says nothing of a subject."""
    stops = stop_words(language)
    return [
        None
        if form in stops or not _could_be_topical(form) or _is_korean_grammar(form, stem, stops)
        else stem
        for form, stem in zip(forms, stems(forms, language), strict=True)
    ]


def _is_korean_grammar(form: str, stem: str, stops: frozenset[str]) -> bool:
    return korean.is_korean(form) and (korean.is_grammar(form) or stem in stops or stem.isdigit())


def _could_be_topical(form: str) -> bool:
    if len(form) == 1 and form < "\u3000":
        return form in _ONE_LETTER_NAMES
    # Mostly digits: a number, a size or a hash. `3d` and `401k` pass as short names.
    digits = 0 if form.isalpha() else sum(map(str.isdigit, form))
    is_number = digits == len(form) or digits > 3 or form[0] == "0"
    return len(form) <= _LONGEST_WORD and not (
        is_number or form in stop_words("en") or japanese.is_grammar(form)
    )


def _common(parts: list[Bags], stem_count: int, min_texts: int | None) -> NDArray[np.int64]:
    """The stems found in enough texts, commonest first."""
    if min_texts is None:
        texts = sum(int(np.count_nonzero(part.lengths)) for part in parts)
        min_texts = 1 if texts < 100 else 2 if texts < 2_000 else 3 if texts < 10_000 else 5
    spread = np.zeros(stem_count, np.int64)
    for part in parts:
        ascending = Bags(part.starts, part.items.copy()).sort()
        spread += np.bincount(ascending.distinct()[0].items, minlength=stem_count)
    order = np.argsort(-spread, kind="stable")[:_MOST_WORDS]
    return order[spread[order] >= min_texts]
