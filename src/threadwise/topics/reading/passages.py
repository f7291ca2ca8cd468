"""Finding the passages that many threads repeat, and so giving each word its role."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.text.bags import Bags, Ids, starts_of
from threadwise.text.roles import SECTIONS, Role
from threadwise.text.spool import Spool
from threadwise.topics.kernels.compiler import kernel
from threadwise.topics.kernels.runs import in_runs
from threadwise.topics.reading.sections import Sections

# Templates, signatures and logs show as this many words in a row, found in this many threads of a sample.
_PASSAGE_WORDS, _PASSAGE_THREADS = 4, 5
# But a passage in under this part of the threads is about a subject, as a well-known error or a stock answer
# is, if this part of them share a tag or a word of their titles which at most this part of all threads have.
_WIDESPREAD, _SHARED, _PARTICULAR = 0.08, 0.8, 0.2
_GAP_IN_PROSE, _GAP_IN_CODE = 4, 20
_SAMPLED_POSTS = 60_000
# A table with a cell for each value of a hash's top bits rules out nearly every passage without a search.
_HINT_SHIFT = np.uint64(44)


def with_roles(
    sections: Sections, threads: Ids, leading: Ids, tags: Bags, scratch: Path | None
) -> tuple[Bags, NDArray[np.uint8]]:
    """Each post's ascending bag, and the role of every item. `leading` has each thread's first post.

    A repeated passage is still the own words of the first post to have it.
    """
    repeated = _repeated_passages(sections, threads, leading, tags)
    passages, firsts = (column.to_numpy(writable=True) for column in repeated)
    hints = _hints(passages)

    def read(run: slice) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.uint8]]:
        some = sections.words(np.arange(run.start, run.stop))
        hashes = _hashes(some.starts, some.items)
        keys = _keys(some.starts, some.items, _find(hashes, passages, hints), firsts - run.start)
        keys.sort()
        packed = keys.astype(np.int32)
        return some.joined(SECTIONS).lengths, packed >> 2, (packed & 3).astype(np.uint8)

    lengths, words, roles = Spool(np.int64, None), Spool(np.int32, scratch), Spool(np.uint8, scratch)
    for some_lengths, some_words, some_roles in in_runs(read, len(threads), sections.forms.items):
        lengths.add(some_lengths)
        words.add(some_words)
        roles.add(some_roles)
    return Bags(starts_of(lengths.array()), words.array()), roles.array()


def _repeated_passages(sections: Sections, threads: Ids, leading: Ids, tags: Bags) -> pl.DataFrame:
    """Each `passage` in order, with the `first` post that it was seen in."""
    posts = np.arange(0, len(threads), len(threads) // _SAMPLED_POSTS + 1)
    some = sections.sample(posts)
    hashes = _hashes(some.starts, some.items)
    # Nearly all occur once, and sorting rules those out far sooner than grouping would.
    ordered = np.sort(hashes)
    later = ordered[_PASSAGE_THREADS - 1 :]
    often = np.unique(later[(later == ordered[: len(later)]) & (later > 0)])
    places = np.flatnonzero(_find(hashes, often, _hints(often)) >= 0)
    found_in = posts[(some.starts.searchsorted(places, "right") - 1) // SECTIONS]
    found = (
        pl.DataFrame({"passage": hashes[places], "post": found_in, "thread": threads[found_in]})
        .group_by("passage", "thread")
        .agg(pl.col("post").min())
        .with_columns(threads=pl.len().over("passage"))
        .filter(pl.col("threads") >= _PASSAGE_THREADS)
    )
    narrow = found.filter(pl.col("threads") < _WIDESPREAD * np.count_nonzero(np.bincount(threads[posts])))
    of_a_subject = (
        narrow.join(_particular_marks(sections, leading, tags, narrow["thread"].to_numpy()), on="thread")
        .group_by("passage", "mark")
        .agg(is_shared=pl.len() >= _SHARED * pl.col("threads").first())
        .filter("is_shared")
    )
    repeated = found.join(of_a_subject, on="passage", how="anti")
    return repeated.group_by("passage").agg(first=pl.min("post")).sort("passage")


def _particular_marks(sections: Sections, leading: Ids, tags: Bags, wanted: Ids) -> pl.DataFrame:
    """Each `wanted` `thread` with each `mark`, a tag or a word of its title, but for the common ones."""

    def marks_of(threads: Ids) -> pl.DataFrame:
        titles, tagged = sections.sample(leading[threads], sections=1), tags.take(leading[threads])
        owners, marks = np.r_[titles.owners, tagged.owners], np.r_[titles.items, ~tagged.items]
        return pl.DataFrame({"thread": threads[owners], "mark": marks}).unique()

    sample = np.arange(0, len(leading), len(leading) // _SAMPLED_POSTS + 1, dtype=np.int32)
    common = marks_of(sample).group_by("mark").len().filter(pl.col("len") > _PARTICULAR * len(sample))
    return marks_of(np.unique(wanted)).join(common, on="mark", how="anti")


def _hints(passages: NDArray[np.uint64]) -> NDArray[np.bool_]:
    hints = np.zeros(2 ** (64 - int(_HINT_SHIFT)), np.bool_)
    hints[passages >> _HINT_SHIFT] = True
    return hints


@kernel
def _hashes(starts: NDArray[np.int64], words: NDArray[np.int32]) -> NDArray[np.uint64]:
    """For each of the sections' words, a hash of the passage of prose or code that it begins, or 0."""
    hashes = np.zeros(len(words), np.uint64)
    for section in range(len(starts) - 1):
        if section % SECTIONS != Role.title.value:
            for place in range(starts[section], starts[section + 1] - _PASSAGE_WORDS + 1):
                hashed = np.uint64(0)
                for step in range(_PASSAGE_WORDS):
                    word = np.uint64(words[place + step] + 1)
                    hashed = (hashed ^ hashed >> np.uint64(29) ^ word) * np.uint64(0x9E3779B97F4A7C15)
                hashes[place] = hashed
    return hashes


@kernel
def _find(
    hashes: NDArray[np.uint64], passages: NDArray[np.uint64], hints: NDArray[np.bool_]
) -> NDArray[np.int32]:
    """The place of each hash among the ascending `passages`, or -1."""
    found = np.empty(len(hashes), np.int32)
    for place in range(len(hashes)):
        low, high = 0, len(passages) if hashes[place] and hints[hashes[place] >> _HINT_SHIFT] else 0
        found[place] = -1
        while low < high:
            middle = low + high >> 1
            if passages[middle] == hashes[place]:
                found[place] = middle
            low, high = (middle + 1, high) if passages[middle] < hashes[place] else (low, middle)
    return found


@kernel
def _keys(
    starts: NDArray[np.int64],
    words: NDArray[np.int32],
    passages: NDArray[np.int32],
    firsts: NDArray[np.int64],
) -> NDArray[np.int64]:
    """Each word as `post << 32 | word << 2 | role`, given the repeated passage that it begins, or -1.

    What varies between two passages, such as a form's short answers or a log's file names, is repeated too.
    """
    keys = np.empty(len(words), np.int64)
    for section in range(len(starts) - 1):
        post, role = divmod(section, SECTIONS)
        widest, end = _GAP_IN_CODE if role == Role.code.value else _GAP_IN_PROSE, -1
        for place in range(starts[section], starts[section + 1]):
            keys[place] = post << 32 | words[place] << 2 | role
        for place in range(starts[section], starts[section + 1]):
            if passages[place] >= 0 and firsts[passages[place]] != post:
                start = end if end >= 0 and place - end <= widest else place
                end = place + _PASSAGE_WORDS
                for copied in range(start, end):
                    keys[copied] |= Role.repeated.value
    return keys
