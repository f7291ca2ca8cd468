"""The part that each word plays in its post: title, prose, code, or a passage that other threads have too."""

from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.text.bags import Bags, Ids

# Templates, signatures and logs show as this many words in a row, found in this many threads of a sample.
_PASSAGE_WORDS, _PASSAGE_THREADS = 4, 5
# But a passage in under this part of the threads is about a subject, as a well-known error or a stock answer
# is, if this part of them share a tag or a word of their titles which at most this part of all threads have.
_WIDESPREAD, _SHARED, _PARTICULAR = 0.08, 0.8, 0.2
_GAP_IN_PROSE, _GAP_IN_CODE = 4, 20
_SAMPLED_POSTS = 60_000
_POSTS_AT_ONCE = 20_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Role(IntEnum):
    title = 0
    prose = 1
    code = 2
    repeated = 3


# Those of `own_sections`, which are the first roles.
SECTIONS = 3


def with_roles(sections: Bags, threads: Ids, tags: Bags) -> tuple[Bags, NDArray[np.uint8]]:
    """Each post's ascending bag, and the role of every item, from its sections' words in their order.

    `sections` is used up. A repeated passage is still the own words of the first post to have it.
    """
    repeated = _repeated_passages(sections, threads, tags)
    words, roles = sections.joined(SECTIONS), np.empty(len(sections.items), np.uint8)
    for first in range(0, len(words), _POSTS_AT_ONCE):
        posts = np.arange(first, min(first + _POSTS_AT_ONCE, len(words)))
        some = _sections_of(sections, posts)
        owners, role = np.divmod(some.owners, SECTIONS)
        copies = _passages(some, posts).join(repeated, on="passage").filter(pl.col("post") != pl.col("first"))
        is_copy = np.zeros(len(role), np.bool_)
        is_copy[copies["place"].to_numpy()[:, None] + np.arange(_PASSAGE_WORDS)] = True
        role[_with_gaps(is_copy, some)] = Role.repeated
        ordered = np.sort(owners.astype(np.int64) << 34 | some.items.astype(np.int64) << 2 | role)
        run = slice(words.starts[first], words.starts[posts[-1] + 1])
        words.items[run], roles[run] = ordered >> 2, ordered & 3
    return words, roles


def _with_gaps(is_copy: NDArray[np.bool_], sections: Bags) -> NDArray[np.bool_]:
    """With what varies within a repeated passage, such as a form's short answers or a log's file names."""
    places, owners = np.flatnonzero(is_copy), sections.owners
    before, after = places[:-1], places[1:]
    widest = np.where(owners[before] % SECTIONS == Role.code, _GAP_IN_CODE, _GAP_IN_PROSE)
    is_gap = (owners[before] == owners[after]) & (after - before <= widest + 1)
    edges = np.zeros(len(is_copy) + 1, np.int8)
    edges[before[is_gap]] += 1
    edges[after[is_gap]] -= 1
    return np.asarray(is_copy | (np.cumsum(edges[:-1]) > 0))


def _repeated_passages(sections: Bags, threads: Ids, tags: Bags) -> pl.DataFrame:
    """Each `passage`, with the `first` post that it was seen in."""
    posts = np.arange(0, len(threads), len(threads) // _SAMPLED_POSTS + 1)
    found = _passages(_sections_of(sections, posts), posts)
    # Nearly all occur once, and sorting rules those out far sooner than grouping would.
    ordered = np.sort(found["passage"].to_numpy())
    later = ordered[_PASSAGE_THREADS - 1 :]
    found = found.filter(pl.col("passage").is_in(pl.Series(later[later == ordered[: len(later)]]).implode()))
    found = (
        found.group_by("passage", thread=pl.Series(threads[found["post"].to_numpy()]))
        .agg(pl.col("post").min())
        .with_columns(threads=pl.len().over("passage"))
        .filter(pl.col("threads") >= _PASSAGE_THREADS)
    )
    count = len(np.unique(threads[posts]))
    of_a_subject = (
        found.filter(pl.col("threads") < _WIDESPREAD * count)
        .join(_particular_marks(sections, threads, tags), on="thread")
        .group_by("passage", "mark")
        .agg(is_shared=pl.len() >= _SHARED * pl.col("threads").first())
        .filter("is_shared")
    )
    return found.join(of_a_subject, on="passage", how="anti").group_by("passage").agg(first=pl.min("post"))


def _particular_marks(sections: Bags, threads: Ids, tags: Bags) -> pl.DataFrame:
    """Each `thread` with each `mark`, a tag or a word of its title, but for the common ones."""
    firsts = np.unique(threads, return_index=True)[1]
    titles, tags = sections.take(firsts * SECTIONS + Role.title), tags.take(firsts)
    owners, marks = np.r_[titles.owners, tags.owners], np.r_[titles.items, ~tags.items]
    pairs = pl.DataFrame({"thread": threads[firsts[owners]], "mark": marks}).unique()
    return pairs.filter(pl.len().over("mark") <= _PARTICULAR * len(firsts))


def _sections_of(sections: Bags, posts: Ids) -> Bags:
    return sections.take((posts[:, None] * SECTIONS + np.arange(SECTIONS)).ravel())


def _passages(sections: Bags, posts: Ids) -> pl.DataFrame:
    """A hash of every run of words within prose or code, with its `place` among the items, and its `post`."""
    owners, items = sections.owners, sections.items.astype(np.uint64) + np.uint64(1)
    lasts = owners[_PASSAGE_WORDS - 1 :]
    firsts, hashes = owners[: len(lasts)], np.zeros(len(lasts), np.uint64)
    for step in range(_PASSAGE_WORDS):
        hashes = (hashes ^ hashes >> np.uint64(29) ^ items[step : step + len(lasts)]) * _MIXER
    places = np.flatnonzero((firsts == lasts) & (firsts % SECTIONS != Role.title))
    return pl.DataFrame(
        {"passage": hashes[places], "place": places, "post": posts[firsts[places] // SECTIONS]}
    )
