"""Posts as the arrays that topic models read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.state import State
from threadwise.text.bags import Bags, Ids
from threadwise.text.forms import Forms
from threadwise.text.markup import own_text
from threadwise.text.roles import Role
from threadwise.text.vocabulary import Vocabulary

# `map`, or one that has other machines do the work.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_READ_AT_ONCE = 50_000
_TAGGED_AT_ONCE = 500_000


@dataclass(frozen=True)
class Encoder:
    """The words and tags that a model knows. A question's category counts as one more tag."""

    vocabulary: Vocabulary
    tags: list[str]

    @cached_property
    def tag_ids(self) -> dict[str, int]:
        """By lower-case name."""
        return {tag.lower(): number for number, tag in enumerate(self.tags)}

    def encode(self, posts: pl.DataFrame) -> "Corpus":
        """Posts from `in_threads` that the model has not seen."""
        words = self.vocabulary.encode(texts_of(posts))
        roles = _all_prose(words)
        return Corpus(posts.drop("body"), self, words, self.tag_bags(posts), roles)

    def encode_one(
        self, title: str | None, body: str | None, tags: Iterable[str | None]
    ) -> tuple[Bags, Bags]:
        """One post's words and tags, without the cost of a frame."""
        known = {self.tag_ids.get(tag.strip().lower(), -1) for tag in tags if tag}
        tag_bag = Bags.from_pairs(np.zeros(len(known), np.int32), np.fromiter(known, np.int32), 1)
        return self.vocabulary.encode([own_text(title, body)]), tag_bag

    def to_state(self) -> State:
        return {
            "vocabulary": self.vocabulary.to_state(),
            "tags": pl.DataFrame({"tag": self.tags}, {"tag": pl.String}),
        }

    @classmethod
    def from_state(cls, state: State) -> "Encoder":
        return cls(Vocabulary.from_state(state["vocabulary"]), state["tags"]["tag"].to_list())

    def tag_bags(self, posts: pl.DataFrame) -> Bags:
        parts = []
        for batch in posts.iter_slices(_TAGGED_AT_ONCE):
            pairs = _tag_pairs(batch)
            ids = pairs["key"].replace_strict(self.tag_ids, default=-1, return_dtype=pl.Int32)
            parts.append(Bags.from_pairs(pairs["row"].to_numpy(), ids.to_numpy(), batch.height).distinct()[0])
        return Bags.concatenate(parts)


@dataclass(frozen=True)
class Corpus:
    """Row `n` of `posts`, which is a frame from `in_threads` without its bodies, has bag `n` of each kind."""

    posts: pl.DataFrame
    encoder: Encoder
    words: Bags
    tags: Bags
    # The `Role` of each of the words' items. Only `learn` tells them apart.
    roles: NDArray[np.uint8]
    # Where its largest arrays, and those made from them, may lie instead of in memory.
    scratch: Path | None = None
    _numbered: dict[str, NDArray[np.int32]] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def learn(
        cls, posts: pl.DataFrame, read: Iterable[tuple[Ids, Forms]] | None = None, scratch: Path | None = None
    ) -> "Corpus":
        """Encode posts with a vocabulary of their own.

        The frame need not hold their text, if `read` gives batches of its rows with their sections' forms.
        """
        from threadwise.topics.reading.passages import with_roles
        from threadwise.topics.reading.sections import Sections

        sections = Sections.read(_read(posts) if read is None else read, posts.height, scratch)
        threads = _numbers(posts["thread"])
        # A thread's first post speaks for the rest, so only it need have the thread's tags.
        firsts = first_rows(threads)
        leading = np.sort(firsts)
        tagged = posts.select("tags", "category")[leading]
        encoder = Encoder(sections.vocabulary, _tags_by_use(tagged, np.bincount(threads)[threads[leading]]))
        tags = encoder.tag_bags(tagged).take(leading.searchsorted(firsts)[threads])
        words, roles = with_roles(sections, threads, firsts, tags, scratch)
        return cls(
            posts.drop("body", strict=False), encoder, words, tags, roles, scratch, {"thread": threads}
        )

    def __len__(self) -> int:
        return self.posts.height

    def take(self, rows: Ids) -> "Corpus":
        roles = cast(Any, Bags(self.words.starts, cast(Any, self.roles)).take(rows).items)
        words, tags = self.words.take(rows), self.tags.take(rows)
        return Corpus(self.posts[rows], self.encoder, words, tags, roles, self.scratch)

    def with_words(self, words: Bags) -> "Corpus":
        return replace(self, words=words, roles=_all_prose(words))

    def numbers(self, column: str) -> NDArray[np.int32]:
        """A column's values as numbers from 0, in their sorted order; -1 where it is empty."""
        if column not in self._numbered:
            self._numbered[column] = _numbers(self.posts[column])
        return self._numbered[column]


def first_rows(groups: Ids) -> NDArray[np.int64]:
    """Where each of these numbers first occurs. One that does not gets a row past the end."""
    firsts = np.full(groups.max(initial=-1) + 1, len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    return firsts


def _read(posts: pl.DataFrame) -> Iterator[tuple[Ids, Forms]]:
    from threadwise.topics.reading.reader import Reader

    reader = Reader()
    for first in range(0, posts.height, _READ_AT_ONCE):
        some = posts.slice(first, _READ_AT_ONCE)
        yield first + np.arange(some.height), reader.read(some)


def _all_prose(words: Bags) -> NDArray[np.uint8]:
    return np.broadcast_to(np.uint8(Role.prose), len(words.items))


def _numbers(values: pl.Series) -> NDArray[np.int32]:
    # Sorting only the distinct values is several times quicker than ranking them all.
    distinct = values.drop_nulls().unique().sort()
    numbers = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    return values.replace_strict(distinct, numbers, default=-1, return_dtype=pl.Int32).to_numpy(writable=True)


def texts_of(posts: pl.DataFrame) -> Iterator[str]:
    return (own_text(title, body) for title, body in posts.select("title", "body").iter_rows())


def score_levels(scores: pl.Series, levels: int, highest: int) -> NDArray[np.int8]:
    """Levels from 0: equal slices of [0, ln(highest)]. A missing score is -1."""
    logs = np.log(scores.fill_null(1).clip(lower_bound=1).to_numpy())
    sliced = np.minimum(logs * (levels / np.log(highest) if highest > 1 else 0), levels - 1)
    return np.where(scores.is_null().to_numpy(), -1, sliced).astype(np.int8)


def _tags_by_use(threads: pl.DataFrame, posts: Ids) -> list[str]:
    """Of threads with this many `posts` each. A tag has the letter case that it was first written in."""

    def totalled(pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.group_by("key").agg(pl.col("tag").first(), pl.col("uses").sum())

    parts = []
    for first in range(0, max(threads.height, 1), _TAGGED_AT_ONCE):
        pairs = _tag_pairs(threads.slice(first, _TAGGED_AT_ONCE))
        parts.append(totalled(pairs.with_columns(uses=posts[first + pairs["row"].to_numpy()])))
    return totalled(pl.concat(parts)).sort("uses", "key", descending=[True, False])["tag"].to_list()


def _tag_pairs(posts: pl.DataFrame) -> pl.DataFrame:
    rows = posts.select("tags", "category").with_row_index("row")
    pairs = pl.concat([rows.select("row", tag="tags").explode("tag"), rows.select("row", tag="category")])
    return pairs.drop_nulls().with_columns(key=pl.col("tag").str.to_lowercase())
