"""Labels such as "Android builds and Gradle": the phrases that set a topic's titles apart."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.text.vocabulary import Vocabulary
from threadwise.topics.title_phrases import Key, TitlePhrases, keys_of

_MOST_TITLES, _LONGEST_TITLE = 15_000, 200
_MOST_PHRASES, _LONGEST_LABEL = 3, 48
_COMPARED = 40
# Letters that two forms of one word begin with.
_ROOT = 6
# A label's phrases must be in this part of its topic's titles, or more if their words are not its most used.
_LEAST_COVERED = 0.04
# Each phrase must add this part of what the first one tells.
_WORTH_ADDING = (0, 0.08, 0.16)
# A longer phrase stands in for a word if it accounts for this part of the word's titles.
_USUAL_COMPANY = 0.3
# The last fit's label stays until another tells this many times as much.
_LOYALTY = 1.4


def title_labels(
    posts: pl.DataFrame, vocabulary: Vocabulary, word_counts: NDArray[np.int32], earlier: Sequence[str]
) -> list[str]:
    """A label for each topic from questions' `title`, `author` and `topic`, or "" where titles give none."""
    rows = np.flatnonzero(posts["parent_id"].is_null() & posts["title"].is_not_null())
    titled = posts.select("title", "author", "topic")[rows[:: len(rows) // (4 * _MOST_TITLES) + 1]]
    titled = titled.unique(["title", "author"], maintain_order=True)
    titled = titled.gather_every(titled.height // _MOST_TITLES + 1)
    prominence = np.divide(word_counts, word_counts.max(axis=0, initial=1), dtype=np.float32)
    phrases = TitlePhrases(
        titled.with_columns(pl.col("title").str.head(_LONGEST_TITLE)), vocabulary, prominence
    )
    asked = Counter(titled["topic"])
    labels, taken = [""] * word_counts.shape[1], set[frozenset[Key]]()
    for topic, worth in sorted(phrases.worth.items()):
        titles, chosen = phrases.titles[topic], _choose(topic, phrases)
        label = _joined([phrases.spelling(key, topic) for key in chosen], vocabulary.language)
        kept = keys_of(re.split(", | and ", earlier[topic]), vocabulary) if topic < len(earlier) else []
        if {*kept} <= {*worth} and _LOYALTY * _told(kept, worth, titles) >= _told(chosen, worth, titles):
            chosen, label = kept, earlier[topic]
        covered = set[int]().union(*map(titles.__getitem__, chosen))
        prominent = max(prominence[word, topic] for key in chosen for word in key)
        if len(covered) * prominent >= _LEAST_COVERED * asked[topic] and frozenset(chosen) not in taken:
            taken.add(frozenset(chosen))
            labels[topic] = label
    return labels


def _told(keys: list[Key], worth: dict[Key, float], titles: dict[Key, set[int]]) -> float:
    return sum(worth[key] * len(titles[key]) for key in keys)


def _choose(topic: int, phrases: TitlePhrases) -> list[Key]:
    """Phrase by phrase, the one that best accounts for the titles which those before it leave."""
    worth, titles = phrases.worth[topic], phrases.titles[topic]
    best = sorted(worth, key=lambda key: (-worth[key] * len(titles[key]), key))[:_COMPARED]
    spelled = {key: phrases.spelling(key, topic) for key in best}
    chosen, covered, most = list[Key](), set[int](), 0.0
    while best and len(chosen) < _MOST_PHRASES:
        gains = {key: worth[key] * (len(titles[key] - covered) + len(titles[key]) / 4) for key in best}
        word = max(best, key=gains.__getitem__)
        usual = [one for one in best if len(titles[one]) >= max(_USUAL_COMPANY * len(titles[word]), 4)]
        key = max((one for one in usual if {*word} < {*one}), key=gains.__getitem__, default=word)
        most = max(most, gains[word])
        length = sum(len(spelled[one]) + 3 for one in [*chosen, key])
        if gains[word] < _WORTH_ADDING[len(chosen)] * most or length > _LONGEST_LABEL:
            break
        # "Google" and "Sheets" are one name if the second seldom comes without the first.
        if chosen and len(titles.get(chosen[-1] + key, ())) >= max(_USUAL_COMPANY * len(titles[key]), 4):
            key = chosen.pop() + key
            spelled[key] = phrases.spelling(key, topic)
        chosen.append(key)
        covered |= titles[word]
        best = [one for one in best if not ({*one} & {*key} or _are_alike(spelled[one], spelled[key]))]
    return chosen


def _are_alike(one: str, other: str) -> bool:
    """As "competition" and "competitor" are, or "custom geometry" and "CustomGeometry"."""
    one, other = one.lower(), other.lower()
    return any(word[:_ROOT] in other for word in one.split() if len(word) > 3) or any(
        word[:_ROOT] in one for word in other.split() if len(word) > 3
    )


def _joined(phrases: list[str], language: str) -> str:
    *first, last = phrases
    label = f"{', '.join(first)} and {last}" if first and language == "en" else ", ".join(phrases)
    return label[0].upper() + label[1:] if label.split()[0].islower() else label
