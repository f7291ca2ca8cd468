"""Several kinds of bag, such as words, tags and time, laid out as one for the kernels."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.text.bags import Bags, Ids, starts_of
from threadwise.text.spool import Spool, let_go
from threadwise.topics.kernels.bag_terms import Counts, PostBags
from threadwise.topics.kernels.compiler import kernel
from threadwise.topics.kernels.lanes import padded
from threadwise.topics.kernels.runs import runs_of

_CACHE_LINE = 64
_ITEMS_AT_ONCE = 2**25


class Alphabet(NamedTuple):
    """One kind of bag: each post's items, and each item's Dirichlet prior."""

    bags: Bags
    priors: NDArray[np.float64]


def stack(
    alphabets: Sequence[Alphabet], order: Ids, topics: int, scratch: Path | None = None
) -> tuple[PostBags, Counts]:
    """The bags of the posts in `order`, and empty counts whose rows run through the alphabets in turn."""
    kinds = len(alphabets)
    starts = np.zeros((len(order), kinds + 1), np.int64)
    for kind, alphabet in enumerate(alphabets):
        starts[:, kind + 1] = starts[:, kind] + alphabet.bags.lengths[order]
    edges = starts_of(starts[:, -1])
    starts += edges[:-1, None]
    first_rows = np.cumsum([0, *(len(alphabet.priors) for alphabet in alphabets)])
    items = Spool(np.int32, scratch)
    cuts = edges.searchsorted(np.arange(0, edges[-1], _ITEMS_AT_ONCE)).tolist()
    for first, stop in pairwise([*cuts, len(order)]):
        part = np.empty(edges[stop] - edges[first], np.int32)
        # Read in the order in which they lie, so that little of a file is in memory at once.
        posts = first + np.argsort(order[first:stop])
        for run in runs_of(len(posts)):
            rows, places = order[posts[run]].astype(np.int64), starts[posts[run]] - edges[first]
            for kind, (bags, _) in enumerate(alphabets):
                _copy_bags(bags.starts, bags.items, rows, places[:, kind].copy(), first_rows[kind], part)
                let_go(bags.items)
        items.add(part)
    counts = Counts(
        items=topic_table(int(first_rows[-1]), topics),
        totals=topic_table(kinds, topics),
        item_priors=np.concatenate([alphabet.priors for alphabet in alphabets], dtype=np.float32),
        total_priors=np.array([alphabet.priors.sum() for alphabet in alphabets], np.float32),
        topics=topics,
    )
    return PostBags(starts, items.array()), counts


def topic_table(rows: int, topics: int) -> NDArray[np.int32]:
    """Zero counts, padded to whole lanes. Rows start on a cache line, which saves a third of the loads."""
    size = rows * padded(topics)
    buffer = np.zeros(size + _CACHE_LINE, np.int32)
    start = -buffer.ctypes.data % _CACHE_LINE // buffer.itemsize
    return buffer[start : start + size].reshape(rows, padded(topics))


@kernel
def _copy_bags(
    starts: NDArray[np.int64],
    items: NDArray[np.int32],
    order: NDArray[np.int64],
    places: NDArray[np.int64],
    first_row: int,
    stacked: NDArray[np.int32],
) -> None:
    for post in range(len(order)):
        start = starts[order[post]]
        for step in range(starts[order[post] + 1] - start):
            stacked[places[post] + step] = items[start + step] + first_row
