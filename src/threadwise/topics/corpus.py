"""Posts as the arrays that topic models read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, starmap
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise import progress
from threadwise.state import State
from threadwise.text.bags import Bags, Ids
from threadwise.text.markup import own_sections, own_text
from threadwise.text.roles import SECTIONS, Role, with_roles
from threadwise.text.vocabulary import BATCH_TEXTS, Forms, Vocabulary, read_forms

# The `title` and `body` of the posts with these ids, in that order.
TextReader = Callable[[pl.Series], pl.DataFrame]
# `map`, or one that has other machines do the work.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_TEXT_COLUMNS = ("title", "body")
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

    @classmethod
    def learn(cls, posts: pl.DataFrame, texts: TextReader | None = None, map: Mapper = map) -> "Corpus":
        """Encode posts with a vocabulary of their own. With `texts`, the frame need not hold their text."""
        batches = (batch if texts is None else texts(batch["id"]) for batch in posts.iter_slices(BATCH_TEXTS))
        forms = _counted(map(_read_forms, batches), posts.height)
        vocabulary, sections = Vocabulary.from_forms(forms, sections=SECTIONS)
        encoder = Encoder(vocabulary, _tags_by_use(posts))
        tags = encoder.tag_bags(posts)
        words, roles = with_roles(sections, _numbers(posts["thread"]), tags)
        return cls(posts.drop("body", strict=False), encoder, words, tags, roles)

    def __len__(self) -> int:
        return self.posts.height

    def take(self, rows: Ids) -> "Corpus":
        roles = Bags(self.words.starts, cast(Any, self.roles)).take(rows).items.astype(np.uint8)
        return Corpus(self.posts[rows], self.encoder, self.words.take(rows), self.tags.take(rows), roles)

    def with_words(self, words: Bags) -> "Corpus":
        return replace(self, words=words, roles=_all_prose(words))

    def numbers(self, column: str) -> NDArray[np.int32]:
        """A column's values as numbers from 0, in their sorted order; -1 where it is empty."""
        return _numbers(self.posts[column])


def _all_prose(words: Bags) -> NDArray[np.uint8]:
    return np.broadcast_to(np.uint8(Role.prose), len(words.items))


def _numbers(values: pl.Series) -> NDArray[np.int32]:
    # Sorting only the distinct values is several times quicker than ranking them all.
    distinct = values.drop_nulls().unique().sort()
    numbers = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    return values.replace_strict(distinct, numbers, default=-1, return_dtype=pl.Int32).to_numpy(writable=True)


def texts_of(posts: pl.DataFrame) -> Iterator[str]:
    return (own_text(title, body) for title, body in posts.select(_TEXT_COLUMNS).iter_rows())


def score_levels(scores: pl.Series, levels: int, highest: int) -> NDArray[np.int8]:
    """Levels from 0: equal slices of [0, ln(highest)]. A missing score is -1."""
    logs = np.log(scores.fill_null(1).clip(lower_bound=1).to_numpy())
    sliced = np.minimum(logs * (levels / np.log(highest) if highest > 1 else 0), levels - 1)
    return np.where(scores.is_null().to_numpy(), -1, sliced).astype(np.int8)


def _tags_by_use(posts: pl.DataFrame) -> list[str]:
    """Each in the letter case that it was first written in."""
    uses: Counter[str] = Counter()
    spelled: dict[str, str] = {}
    for batch in posts.iter_slices(_TAGGED_AT_ONCE):
        for key, tag, count in _tag_pairs(batch).group_by("key").agg(pl.col("tag").first(), pl.len()).rows():
            uses[key] += count
            spelled.setdefault(key, tag)
    return [spelled[key] for key in sorted(uses, key=lambda key: (-uses[key], key))]


def _tag_pairs(posts: pl.DataFrame) -> pl.DataFrame:
    rows = posts.select("tags", "category").with_row_index("row")
    pairs = pl.concat([rows.select("row", tag="tags").explode("tag"), rows.select("row", tag="category")])
    return pairs.drop_nulls().with_columns(key=pl.col("tag").str.to_lowercase())


def _read_forms(posts: pl.DataFrame) -> Forms:
    return read_forms(chain.from_iterable(starmap(own_sections, posts.select(_TEXT_COLUMNS).iter_rows())))


def _counted(batches: Iterable[Forms], total: int) -> Iterator[Forms]:
    with progress.task("Reading words", total) as advance:
        for batch in batches:
            advance(len(batch.bags) // SECTIONS)
            yield batch
