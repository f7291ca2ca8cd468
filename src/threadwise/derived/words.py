"""The words of a fit's posts. A post's text is read once, and again only after it has changed."""

from collections import deque
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from threadwise.ahead import one_ahead
from threadwise.derived.fit import Fit
from threadwise.release import build
from threadwise.store import kept_words
from threadwise.store.kept_words import KeptWords, Page
from threadwise.text.bags import Ids
from threadwise.text.forms import Forms
from threadwise.text.roles import SECTIONS

if TYPE_CHECKING:
    from threadwise.topics.ttea_chain import Machines


def sections_of(fit: Fit, machines: "Machines | None") -> Iterator[tuple[Ids, Forms]]:
    """Batches of rows of `fit.posts`, with their sections."""
    from threadwise.topics.reading.reader import Reader, read_sections

    files, identity = KeptWords(fit.store.folder), f"{build()} {fit.start.epoch}"
    positions, changed = (fit.posts[name].to_numpy() for name in ("position", "changed"))
    order = np.argsort(positions)
    numbers, firsts = np.unique(positions[order] // kept_words.POSITIONS_A_FILE, return_index=True)
    files.keep_only(numbers.tolist())
    # Texts are fetched a batch or more ahead of the words that come back.
    waiting: deque[tuple[int, Ids, Page | None, Ids]] = deque()

    def unread() -> Generator[pl.DataFrame]:
        for number, rows in zip(numbers.tolist(), np.split(order, firsts[1:]), strict=True):
            page = files.load(number, identity)
            places = _places_in(page, positions[rows], changed[rows])
            waiting.append((number, rows, page, places))
            yield fit.store.texts(pl.Series(positions[rows[places < 0]]))

    texts = one_ahead(unread())
    for sections in machines.map(read_sections, texts) if machines else map(Reader().read, texts):
        number, rows, page, places = waiting.popleft()
        if page is not None and np.array_equal(places, np.arange(len(page.positions))):
            yield rows, page.sections
            continue
        sections = sections if page is None else _merged(page, places, sections)
        files.save(number, identity, Page(positions[rows], changed[rows], sections))
        yield rows, sections


def _places_in(page: Page | None, positions: Ids, changed: Ids) -> Ids:
    """Where the page has each of these posts as it is now, or -1."""
    if page is None:
        return np.full(len(positions), -1)
    places = page.positions.searchsorted(positions).clip(max=len(page.positions) - 1)
    return np.where((page.positions[places] == positions) & (page.changed[places] == changed), places, -1)


def _merged(page: Page, places: Ids, fresh: Forms) -> Forms:
    """The page's posts at `places`, with the next of the `fresh` ones wherever a place is -1."""
    both, is_fresh = Forms.concatenate([page.sections, fresh]), places < 0
    places = np.where(is_fresh, len(page.positions) + np.cumsum(is_fresh) - 1, places)
    if np.array_equal(places, np.arange(len(both.bags) // SECTIONS)):
        return both
    return both.take((places[:, None] * SECTIONS + np.arange(SECTIONS)).ravel())
