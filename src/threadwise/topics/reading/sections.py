"""The title, prose and code of every post, and the vocabulary that they give."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from threadwise import progress
from threadwise.text.bags import Bags, Ids
from threadwise.text.forms import Forms
from threadwise.text.numbering import numbering, numbers_of
from threadwise.text.roles import SECTIONS
from threadwise.text.spool import Spool, let_go
from threadwise.text.vocabulary import Stems, Vocabulary
from threadwise.topics.kernels.compiler import kernel
from threadwise.topics.kernels.runs import in_runs

# Some posts' rows, and the forms of their sections.
Batch = tuple[Ids, Forms]
_NEVER = np.iinfo(np.int64).max
# Posts that lie far apart each bring their surroundings into memory.
_SCATTERED_AT_ONCE = 2_000


@dataclass(frozen=True)
class Sections:
    """How they were batched makes no difference to anything that these give."""

    # Of forms, as the batches came.
    forms: Bags
    # Where each post's sections begin among those bags.
    places: NDArray[np.int64]
    vocabulary: Vocabulary
    # Each form's word, or -1.
    word_of: NDArray[np.int32]

    @classmethod
    def read(cls, batches: Iterable[Batch], count: int, scratch: Path | None) -> "Sections":
        known, items = numbering(), Spool(np.int32, scratch)
        uses, firsts = np.zeros(0, np.int64), np.zeros(0, np.int64)
        starts, places, done = np.zeros(count * SECTIONS + 1, np.int64), np.empty(count, np.int64), 0
        with progress.task("Reading words", count) as advance:
            for rows, (forms, batch_uses, bags) in batches:
                numbers = numbers_of(known, forms)
                more = (0, len(known) - len(uses))
                uses, firsts = np.pad(uses, more), np.pad(firsts, more, constant_values=_NEVER)
                uses[numbers] += batch_uses
                items.add(_renumber(bags.starts, bags.items, rows.astype(np.int64), numbers, firsts))
                starts[done : done + len(bags) + 1] = starts[done] + bags.starts
                places[rows] = np.arange(done, done + len(bags), SECTIONS)
                done += len(bags)
                advance(len(rows))
        read = Bags(starts, items.array())
        stems = Stems.of(list(known), uses, np.lexsort((firsts, -uses)), firsts != _NEVER)
        posts = read.joined(SECTIONS)

        def spread_in(run: slice) -> NDArray[np.int64]:
            return _spread(posts.starts[run.start : run.stop + 1], posts.items, stems.of_form, len(stems))

        spread = sum(in_runs(spread_in, count, read.items), np.zeros(len(stems) + 1, np.int64))
        return cls(read, places, *stems.common(spread[:-1], texts=int(spread[-1])))

    def words(self, rows: Ids, sections: int = SECTIONS) -> Bags:
        """The words of these posts' first `sections`, in the order in which they were written."""
        forms = self.forms
        return Bags(*_known_words(forms.starts, forms.items, self.places[rows], self.word_of, sections))

    def sample(self, rows: Ids, sections: int = SECTIONS) -> Bags:
        """The same of posts from all over."""
        parts = []
        for first in range(0, len(rows), _SCATTERED_AT_ONCE):
            parts.append(self.words(rows[first : first + _SCATTERED_AT_ONCE], sections))
            let_go(self.forms.items)
        return Bags.concatenate(parts)


@kernel
def _renumber(
    starts: NDArray[np.int64],
    items: NDArray[np.int32],
    rows: NDArray[np.int64],
    numbers: NDArray[np.int32],
    firsts: NDArray[np.int64],
) -> NDArray[np.int32]:
    """The items by their new `numbers`. `firsts` keeps the earliest row, and place in it, of each."""
    renumbered = np.empty(len(items), np.int32)
    for post in range(len(rows)):
        start = starts[post * SECTIONS]
        for place in range(start, starts[(post + 1) * SECTIONS]):
            form = renumbered[place] = numbers[items[place]]
            firsts[form] = min(firsts[form], rows[post] << 32 | place - start)
    return renumbered


@kernel
def _spread(
    starts: NDArray[np.int64], items: NDArray[np.int32], stem_of: NDArray[np.int32], stems: int
) -> NDArray[np.int64]:
    """How many of the bags have each stem and, last, how many have any."""
    spread, last_in = np.zeros(stems + 1, np.int64), np.zeros(stems, np.int32)
    for bag in range(1, len(starts)):
        has_any = False
        for place in range(starts[bag - 1], starts[bag]):
            stem = stem_of[items[place]]
            if stem >= 0:
                spread[stem] += last_in[stem] != bag
                last_in[stem], has_any = bag, True
        spread[stems] += has_any
    return spread


@kernel
def _known_words(
    starts: NDArray[np.int64],
    items: NDArray[np.int32],
    places: NDArray[np.int64],
    word_of: NDArray[np.int32],
    sections: int,
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """That many bags from each of `places`, with words for forms."""
    size = 0
    for first in places:
        size += starts[first + sections] - starts[first]
    ends, words, size = np.zeros(len(places) * sections + 1, np.int64), np.empty(size, np.int32), 0
    for post in range(len(places)):
        for section in range(sections):
            for place in range(starts[places[post] + section], starts[places[post] + section + 1]):
                words[size] = word_of[items[place]]
                size += words[size] >= 0
            ends[post * sections + section + 1] = size
    return ends, words[:size]
