"""Posts' markup to the forms of their words, as `read_forms` gives them but many times as fast."""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain, starmap

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.ahead import one_ahead
from threadwise.text.bags import Bags, starts_of
from threadwise.text.forms import Forms, Speller
from threadwise.text.markup import own_sections, quicker_to_read
from threadwise.text.tokens import JOINERS
from threadwise.text.word_stream import keeping
from threadwise.topics.kernels.compiler import kernel

_POSTS_AT_ONCE = 2_000
# Rare pieces, such as hashes, never stop coming, so a reader that knows this many starts again.
_MOST_PIECES = 1_500_000
_FIRST_SLOTS = 2**16
_SPACE = 32
_BODY = quicker_to_read(pl.col("body")).alias("body")
# Each byte in lower case, or a space if no word can have it.
_FOLDED = np.array(list(keeping(JOINERS).lower()), np.uint8)


class Reader:
    """It remembers the pieces of text that it has met, so later posts cost less."""

    def __init__(self) -> None:
        self._start_again()

    def read(self, posts: pl.DataFrame) -> Forms:
        """The sections of each `title` and `body`, as bags in a row."""
        if len(self._speller) > _MOST_PIECES:
            self._start_again()
        # While Python takes the markup off one part, Polars prepares the next and the kernel splits the last.
        prepared = one_ahead(part.select("title", _BODY) for part in posts.iter_slices(_POSTS_AT_ONCE))
        with ThreadPoolExecutor(1) as splitter:
            parts = [splitter.submit(self._split, *_own_bytes(part)) for part in prepared]
        split = [part.result() for part in parts]
        self._speller.add(b"".join(new for _, new in split).decode().split(" ")[:-1])
        topical, uses = self._speller.topical, np.zeros(len(self._speller), np.int64)
        bags = [
            Bags(*_spell(some.starts, some.items, topical.starts, topical.items, uses)) for some, _ in split
        ]
        return self._speller.forms(uses, Bags.concatenate(bags))

    def _start_again(self) -> None:
        self._speller, self._table, self._count = Speller(), np.zeros((_FIRST_SLOTS, 2), np.uint64), 0

    def _split(self, text: bytearray, edges: NDArray[np.int64]) -> tuple[Bags, bytes]:
        starts, pieces, new, self._table, self._count = _number_pieces(
            _FOLDED, np.frombuffer(text, np.uint8), edges, self._table, self._count
        )
        return Bags(starts, pieces), new.tobytes()


def read_sections(posts: pl.DataFrame) -> Forms:
    """For a worker, which keeps nothing between batches."""
    return Reader().read(posts)


def _own_bytes(posts: pl.DataFrame) -> tuple[bytearray, NDArray[np.int64]]:
    rows = zip(posts["title"].to_list(), posts["body"].to_list(), strict=True)
    texts = list(map(str.encode, chain.from_iterable(starmap(own_sections, rows))))
    return bytearray().join(texts), starts_of(np.fromiter(map(len, texts), np.int64, len(texts)))


@kernel
def _number_pieces(
    folded: NDArray[np.uint8],
    text: NDArray[np.uint8],
    edges: NDArray[np.int64],
    table: NDArray[np.uint64],
    count: int,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.uint8], NDArray[np.uint64], int]:
    """Each text's pieces by number, the new pieces with a space after each, and the table with them in.

    `table` is (slots, 2): a piece's 64-bit FNV-1a hash, by which alone it is known, and its number.
    """
    starts = np.zeros(len(edges), np.int64)
    hashes = np.empty(len(text) // 2 + len(edges), np.uint64)
    spans = np.empty((len(hashes), 2), np.int32)
    found = 0
    for number in range(len(edges) - 1):
        place, stop = edges[number], edges[number + 1]
        while place < stop:
            first, hashed = place, np.uint64(0xCBF29CE484222325)
            while place < stop and folded[text[place]] != _SPACE:
                hashed = (hashed ^ folded[text[place]]) * np.uint64(0x100000001B3)
                place += 1
            hashes[found], spans[found, 0], spans[found, 1] = hashed | np.uint64(1), first, place
            found += place > first
            place += 1
        starts[number + 1] = found

    pieces, new, written = np.empty(found, np.int32), np.empty(len(text) + found, np.uint8), 0
    for piece in range(found):
        slot = _slot(table, hashes[piece])
        if not table[slot, 0]:
            table[slot, 0], table[slot, 1] = hashes[piece], count
            count += 1
            for place in range(spans[piece, 0], spans[piece, 1]):
                new[written] = folded[text[place]]
                written += 1
            new[written] = _SPACE
            written += 1
        pieces[piece] = table[slot, 1]
        if 2 * count > len(table):
            old, table = table, np.zeros((2 * len(table), 2), np.uint64)
            for row in range(len(old)):
                slot = _slot(table, old[row, 0])
                table[slot, 0], table[slot, 1] = old[row, 0], old[row, 1]
    return starts, pieces, new[:written], table, count


@kernel
def _slot(table: NDArray[np.uint64], hashed: np.uint64) -> int:
    """Where this hash is, or else where it belongs."""
    slot = int(np.int64(hashed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33))) & len(table) - 1
    while table[slot, 0] != hashed and table[slot, 0]:
        slot = slot + 1 & len(table) - 1
    return slot


@kernel
def _spell(
    starts: NDArray[np.int64],
    pieces: NDArray[np.int32],
    form_starts: NDArray[np.int64],
    forms: NDArray[np.int32],
    uses: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Bags of pieces as bags of the pieces' forms. Each piece is counted in `uses`."""
    size = 0
    for piece in pieces:
        uses[piece] += 1
        size += form_starts[piece + 1] - form_starts[piece]
    ends, spelled, size = np.zeros(len(starts), np.int64), np.empty(size, np.int32), 0
    for text in range(len(starts) - 1):
        for place in range(starts[text], starts[text + 1]):
            for form in range(form_starts[pieces[place]], form_starts[pieces[place] + 1]):
                spelled[size] = forms[form]
                size += 1
        ends[text + 1] = size
    return ends, spelled
