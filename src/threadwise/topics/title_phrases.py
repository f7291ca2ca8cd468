"""The runs of a few subject words in titles, and how much each tells of a topic."""

import re
from collections import Counter, defaultdict
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.text.bags import starts_of
from threadwise.text.numbering import numbered
from threadwise.text.vocabulary import Vocabulary

Key = tuple[int, ...]

# A word as it is spelled, or else a mark that ends a phrase.
_TOKEN = re.compile(r"(?<!\w)\.net\b|[^\W_]\w*(?:[-.'’]\w+)*(?:\+\+|#)?|[^\w\s]", re.I)
_VERSION = re.compile(r"\d\.\d")
_BEFORE_A_VERB = ("to", "i", "can't", "cannot")
_MOST_WORDS, _LONGEST_PHRASE = 3, 30
# One of a phrase's words must be used in the topic this much, beside its most used word.
_LEAST_PROMINENCE = 0.15


class _Uses(NamedTuple):
    """Of one spelling in one topic."""

    spelled: str
    topic: int
    uses: int
    # How many end a run of subject words, as nouns mostly do, and how many show its true letter case.
    last: int
    showing_case: int


class TitlePhrases:
    """A phrase is some words in a row, in any of their forms. It keeps those that might label a topic."""

    def __init__(self, titled: pl.DataFrame, vocabulary: Vocabulary, prominence: NDArray[np.float32]) -> None:
        """`titled` has `title`, `author` and `topic`, and `prominence` is (words, topics)."""
        runs = _runs(titled, vocabulary, prominence)
        as_noun = (pl.col("is_last").mean().over("key") + 0.05).clip(upper_bound=0.5)
        runs = runs.with_columns(uses=pl.len().over("key"), as_noun=as_noun)
        told = (pl.col("rows").list.len() / (pl.col("uses") + 1)) ** 1.5 * pl.col("as_noun")
        candidates = (
            runs.filter(pl.col("prominent") >= _LEAST_PROMINENCE)
            .group_by("topic", "key")
            .agg(pl.first("uses", "as_noun", "prominent"), rows="row", askers=pl.n_unique("asker"))
            .filter(pl.col("askers") > 1)
            .with_columns(pl.col("rows").list.unique())
            .select("topic", "key", "rows", worth=told * pl.col("prominent") ** 0.6)
        )
        # By topic, what each phrase of several askers tells: most if it is a noun of that topic alone.
        self.worth: defaultdict[int, dict[Key, float]] = defaultdict(dict)
        # By topic, the rows of the titles that have each of those.
        self.titles: defaultdict[int, dict[Key, set[int]]] = defaultdict(dict)
        keys = {key: tuple(map(int, key.split())) for key in candidates["key"].unique()}
        for topic, key, rows, worth in candidates.iter_rows():
            self.worth[topic][keys[key]], self.titles[topic][keys[key]] = worth, set(rows)
        spellings = (
            runs.join(candidates, on="key", how="semi", maintain_order="left")
            .group_by("key", "spelled", "topic", maintain_order=True)
            .agg(pl.len(), pl.sum("is_last", "shows_case"))
        )
        self._uses: defaultdict[Key, list[_Uses]] = defaultdict(list)
        for key, *uses in spellings.iter_rows():
            self._uses[keys[key]].append(_Uses(*uses))

    def spelling(self, key: Key, topic: int) -> str:
        """Its commonest form as a noun in this topic, in the letter case that it has within sentences."""
        forms, cases = Counter[str](), Counter[str]()
        for use in self._uses[key]:
            # A label names a kind of thing, so the plural is better wherever people use it at all often.
            weight = (use.uses + 4 * use.last) * (3 if use.spelled.endswith("s") else 1)
            forms[use.spelled.lower()] += weight * (use.topic == topic)
        form = forms.most_common(1)[0][0]
        for use in self._uses[key]:
            if use.spelled.lower() == form:
                is_plain = use.spelled.islower() or use.spelled.istitle()
                cases[use.spelled] += (use.uses + 20 * use.showing_case) * (1 if is_plain else 3)
        return cases.most_common(1)[0][0]


def keys_of(texts: list[str], vocabulary: Vocabulary) -> list[Key]:
    bags = vocabulary.in_order(texts)
    starts, words = bags.starts.tolist(), bags.items.tolist()
    return [tuple(words[start:stop]) for start, stop in pairwise(starts)]


def _runs(titled: pl.DataFrame, vocabulary: Vocabulary, prominence: NDArray[np.float32]) -> pl.DataFrame:
    """A row for each use of a phrase, in the titles' order. Its `key` has its words' numbers, as text."""
    # An empty token ends each title.
    split = [[*_TOKEN.findall(title), ""] for title in titled["title"].to_list()]
    known, tokens = numbered(chain.from_iterable(split))
    keys, lengths = keys_of(known, vocabulary), np.array(list(map(len, split)), np.int64)
    kinds = pl.DataFrame(
        [
            (
                token,
                "".join(f"{word} " for word in key) or None,
                token.islower(),
                bool(_VERSION.search(token)),
            )
            for token, key in zip(known, keys, strict=True)
        ],
        {"spelled": pl.String, "key": pl.String, "is_lower": pl.Boolean, "is_version": pl.Boolean},
        orient="row",
    )
    rows = np.repeat(np.arange(titled.height), lengths)
    topics = titled["topic"].to_numpy()[rows]
    prominent = np.zeros((len(keys), prominence.shape[1]), np.float32)
    owners = np.repeat(np.arange(len(keys)), np.array(list(map(len, keys)), np.int64))
    np.maximum.at(prominent, owners, prominence[list(chain.from_iterable(keys))])
    askers = titled.select(
        pl.coalesce(pl.col("author").rank("dense"), -1 - pl.int_range(pl.len()))
    ).to_series()
    # Capitals Like These say nothing of how a word is spelled.
    is_plain = (pl.col("is_lower") & pl.col("key").is_not_null()).any().over("row")
    places = kinds[tokens].with_columns(
        row=rows,
        topic=topics,
        asker=askers.gather(rows),
        prominent=prominent[tokens, topics],
        place=np.arange(len(tokens)) - starts_of(lengths)[rows],
    )
    places = places.with_columns(
        shows_case=is_plain & (pl.col("place") > 0),
        is_verb=pl.col("spelled").shift().str.to_lowercase().is_in(_BEFORE_A_VERB).fill_null(False),
    )

    def of_length(count: int) -> pl.LazyFrame:
        def following(name: str) -> list[pl.Expr]:
            return [pl.col(name).shift(-step) for step in range(count)]

        return places.lazy().select(
            "row", "place", "topic", "asker", "shows_case",
            key=pl.concat_str(following("key")),
            spelled=pl.concat_str(following("spelled"), separator=" "),
            prominent=pl.max_horizontal(following("prominent")),
            is_version=pl.any_horizontal(following("is_version")),
            is_last=pl.col("key").shift(-count).is_null() & ~pl.col("is_verb"),
        )  # fmt: skip

    runs = pl.concat(map(of_length, range(1, _MOST_WORDS + 1))).filter(
        pl.col("key").is_not_null(),
        ~pl.col("is_version"),
        pl.col("spelled").str.len_chars() <= _LONGEST_PHRASE,
    )
    return runs.sort("row", "place", maintain_order=True).collect()
