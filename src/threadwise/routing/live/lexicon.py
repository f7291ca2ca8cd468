"""A post's subject, as its most telling words and tags, as a direction, and as topics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.routing.live.postings import FULL_WEIGHT
from threadwise.state import State
from threadwise.text.bags import Bags, Ids, starts_of
from threadwise.text.markup import own_text
from threadwise.text.vocabulary import Vocabulary
from threadwise.topics.corpus import Corpus
from threadwise.topics.model import TopicModel

# A post's terms are one row of int32: its words, then its tags, each `term << 8 | weight`, padded with 0.
Terms = NDArray[np.int32]
MOST_WORDS, MOST_TAGS = 32, 6
WORDS, TAGS = slice(0, MOST_WORDS), slice(MOST_WORDS, MOST_WORDS + MOST_TAGS)
DIRECTIONS = 64

# Words and tags that are new since the fit are hashed to terms from here, so they match at once.
FIRST_NEW_TERM = 1 << 22
_TITLE_REPEATS = 5
_TAG_EMPHASIS = 0.7
_MOST_QUESTIONS_FOR_AXES = 30_000
# The axes of so many posts' terms fit in the processor's cache.
_DIRECTED_AT_ONCE = 48


def unpack(terms: Terms) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The term numbers, and their weights out of `FULL_WEIGHT`."""
    return terms >> 8, terms & FULL_WEIGHT


@dataclass(frozen=True)
class Lexicon:
    """Terms number the topic model's words, then its tags. Each table has a last row for any new term."""

    # Only its word and tag tables are read: its users' counts have seen what the ranker learns to predict.
    model: TopicModel
    rarity: NDArray[np.float32]
    # (terms, DIRECTIONS): latent semantic analysis of the questions, which puts related terms close.
    axes: NDArray[np.float32]
    centre: NDArray[np.float32]

    @classmethod
    def learn(cls, model: TopicModel, corpus: Corpus) -> "Lexicon":
        """Without axes, which `with_axes` learns from the terms that this gives."""
        asked = corpus.tags.take(np.flatnonzero(corpus.posts["parent_id"].is_null()))
        texts = np.count_nonzero(corpus.words.lengths)
        size = len(model.encoder.vocabulary)
        word_spread = sum((run.distinct()[0].uses(size) for run in corpus.words.runs()), np.zeros(size))
        tag_spread = np.bincount(asked.items, minlength=len(model.encoder.tags))
        words = np.log((texts + 2) / (word_spread + 1))
        rarity = np.r_[words, np.log1p(len(asked) / (tag_spread + 1)), np.median(words) if texts else 1]
        axes = np.zeros((len(rarity), DIRECTIONS), np.float32)
        return cls(model.without_posts(), rarity.astype(np.float32), axes, axes[0])

    def with_axes(self, questions: Terms) -> "Lexicon":
        from scipy.sparse import csr_array

        terms, weights = self._weighted(questions[-_MOST_QUESTIONS_FOR_AXES:])
        rows, places = np.nonzero(weights * (terms < len(self.rarity) - 1))
        matrix = csr_array(
            (weights[rows, places], (rows, terms[rows, places])), (len(terms), len(self.rarity))
        )
        axes = _main_axes(matrix)
        return replace(self, axes=axes, centre=(matrix @ axes).mean(axis=0))

    def words(self, titles: Sequence[str | None], bodies: Sequence[str | None]) -> tuple[Bags, Bags]:
        """Each post's words, and those of its title alone."""
        both = self._vocabulary.encode([*map(own_text, titles, bodies), *(title or "" for title in titles)])
        middle = both.starts[len(titles)]
        whole = Bags(both.starts[: len(titles) + 1], both.items[:middle])
        return whole, Bags(both.starts[len(titles) :] - middle, both.items[middle:])

    def title_words(self, titles: pl.Series) -> Bags:
        """Most posts are replies, and have none."""
        titled = self._vocabulary.encode(titles.drop_nulls())
        return Bags(titled.starts[starts_of(titles.is_not_null().to_numpy())], titled.items)

    def tags(self, names: Sequence[Iterable[str | None]]) -> Bags:
        """Numbered as the topic model's tags are, or from `FIRST_NEW_TERM`."""
        pairs = {(post, self._tag(name)) for post, some in enumerate(names) for name in some if name}
        owners, tags = np.array(list(pairs), np.int64).reshape(-1, 2).T
        return Bags.from_pairs(owners, tags, len(names))

    def tag_term(self, name: str) -> int:
        tag = self._tag(name)
        return tag if tag >= FIRST_NEW_TERM else tag + len(self._vocabulary)

    def terms(self, words: Bags, titled: Bags, tags: Bags) -> Terms:
        """The weightiest words and tags of each post by TF-IDF. `words` already has its title's once."""
        if len(titled.items):
            owners = np.concatenate([words.owners, *[titled.owners] * _TITLE_REPEATS])
            items = np.concatenate([words.items, *[titled.items] * _TITLE_REPEATS])
            words = Bags.from_pairs(owners, items, len(words))
        terms = np.zeros((len(words), TAGS.stop), np.int32)
        self._fill(terms[:, WORDS], words)
        shift = np.where(tags.items < FIRST_NEW_TERM, len(self._vocabulary), 0).astype(np.int32)
        self._fill(terms[:, TAGS], Bags(tags.starts, tags.items + shift))
        return terms

    def directions(self, terms: Terms) -> NDArray[np.float32]:
        """(posts, DIRECTIONS) unit vectors; zero for a post with no term that the fit knew."""
        known, weights = self._weighted(terms)
        sums = np.empty((len(terms), DIRECTIONS), np.float32)
        for start in range(0, len(terms), _DIRECTED_AT_ONCE):
            some = slice(start, start + _DIRECTED_AT_ONCE)
            np.matmul(weights[some, None], self.axes.take(known[some], axis=0), out=sums[some, None])
        sums -= self.centre * sums.any(axis=1, keepdims=True)
        return np.asarray(sums / np.sqrt((sums * sums).sum(axis=1, keepdims=True) + 1e-12))

    def topics(self, words: Bags, tags: Bags) -> NDArray[np.float32]:
        """(posts, topics) chances."""
        return self.model.post_topics(without_new(words), without_new(tags))

    def to_state(self) -> State:
        return {
            "model": self.model.to_state(),
            "rarity": self.rarity,
            "axes": self.axes,
            "centre": self.centre,
        }

    @classmethod
    def from_state(cls, state: State) -> "Lexicon":
        return cls(TopicModel.from_state(state["model"]), state["rarity"], state["axes"], state["centre"])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        known = self.model.encoder.vocabulary
        return _OpenVocabulary(known.language, known.stems, known.words)

    def _tag(self, name: str) -> int:
        key = name.strip().lower()
        known = self.model.encoder.tag_ids.get(key)
        return _new_term(key) if known is None else known

    def _weighted(self, terms: Terms) -> tuple[Ids, NDArray[np.float32]]:
        numbers, levels = unpack(terms)
        weights = levels * np.float32(1 / FULL_WEIGHT)
        weights[:, TAGS] *= _TAG_EMPHASIS
        return np.minimum(numbers, len(self.rarity) - 1), weights.astype(np.float32)

    def _fill(self, terms: Terms, bags: Bags) -> None:
        if not len(bags.items):
            return
        bags, counts = bags.distinct()
        owners = bags.owners
        weights = (1 + np.log(counts)) * self.rarity.take(bags.items, mode="clip")
        # One sort of packed integers, by post and then by falling weight, is far quicker than lexsort.
        rank = 0xFFFF - np.minimum(weights * 512, 0xFFFE).astype(np.int64)
        ordered = np.sort(owners.astype(np.int64) << 39 | rank << 23 | bags.items)
        places = np.arange(len(ordered)) - bags.starts[owners]
        kept = places < terms.shape[1]
        ordered, owners = ordered[kept], owners[kept]
        weights = 0x10000 - (ordered >> 23 & 0xFFFF)
        levels = np.ceil(FULL_WEIGHT * (weights / np.sqrt(np.bincount(owners, weights**2))[owners]))
        terms[owners, places[kept]] = (ordered & 0x7FFFFF) << 8 | levels.astype(np.int64)


class _OpenNumbers(dict[str | None, int]):
    def get(self, stem: str | None, default: Any = None) -> Any:
        return default if stem is None else self[stem]

    def __missing__(self, stem: str) -> int:
        return _new_term(stem)


class _OpenVocabulary(Vocabulary):
    """A vocabulary that numbers unknown words too."""

    @cached_property
    def _id_of_stem(self) -> dict[str | None, int]:
        return _OpenNumbers(super()._id_of_stem)


def _new_term(name: str) -> int:
    return FIRST_NEW_TERM + crc32(name.encode(errors="replace")) % FIRST_NEW_TERM


def without_new(bags: Bags) -> Bags:
    known = np.flatnonzero(bags.items < FIRST_NEW_TERM)
    return Bags(known.searchsorted(bags.starts), bags.items[known])


def _main_axes(matrix: Any) -> NDArray[np.float32]:
    """The leading right singular vectors by randomised SVD, each over the root of its singular value."""
    sample = np.random.default_rng(0).standard_normal((matrix.shape[0], DIRECTIONS + 16), np.float32)
    for _ in range(3):
        sample = _whitened(matrix @ (matrix.T @ sample))[0]
    vectors, strengths = _whitened(matrix.T @ sample)
    axes = np.zeros((matrix.shape[1], DIRECTIONS), np.float32)
    axes[:, : vectors.shape[1]] = (vectors / np.sqrt(strengths))[:, :DIRECTIONS]
    return axes


def _whitened(tall: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """A tall matrix's left singular vectors and singular values, largest first, without the null ones."""
    exact = tall.astype(np.float64)
    squares, turn = np.linalg.eigh(exact.T @ exact)
    kept = np.flatnonzero(squares > 1e-11 * squares.max(initial=1e-9))[::-1]
    values = np.sqrt(squares[kept])
    return tall @ (turn[:, kept] / values).astype(np.float32), values
