"""Labels such as "Android builds and Gradle": the phrases that set a topic's titles apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.text.vocabulary import Vocabulary

Key = tuple[int, ...]

# A word as it is spelled, or else a mark that ends a phrase.
_TOKEN = re.compile(r"(?<!\w)\.net\b|[^\W_]\w*(?:[-.'’]\w+)*(?:\+\+|#)?|[^\w\s]", re.I)
_VERSION = re.compile(r"\d\.\d")
_MOST_TITLES, _LONGEST_TITLE = 15_000, 200
_MOST_WORDS, _MOST_PHRASES, _LONGEST_PHRASE, _LONGEST_LABEL = 3, 3, 30, 48
_COMPARED = 40
# Letters that two forms of one word begin with.
_ROOT = 6
# One of a phrase's words must be used in the topic this much, beside its most used word.
_LEAST_PROMINENCE = 0.15
# A label's phrases must be in this part of its topic's titles, or more if their words are not its most used.
_LEAST_COVERED = 0.04
# Each phrase must add this part of what the first one tells.
_WORTH_ADDING = (0, 0.08, 0.16)
# A longer phrase stands in for a word if it accounts for this part of the word's titles.
_USUAL_COMPANY = 0.3
# The last fit's label stays until another tells this many times as much.
_LOYALTY = 1.4


class _Use(NamedTuple):
    topic: int
    spelled: str
    # It ends a run of subject words, as nouns mostly do.
    is_last: bool
    shows_case: bool


@dataclass
class _Phrase:
    """The uses of some words in a row, in any of their forms."""

    # By topic, the rows of the titles that have it.
    titles: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    uses: list[_Use] = field(default_factory=list)


def title_labels(
    questions: pl.DataFrame, vocabulary: Vocabulary, word_counts: NDArray[np.int32], earlier: Sequence[str]
) -> list[str]:
    """A label for each topic from questions' `title`, `author` and `topic`, or "" where titles give none."""
    titled = questions.drop_nulls("title").unique(["title", "author"], maintain_order=True)
    titled = titled.gather_every(titled.height // _MOST_TITLES + 1)
    phrases = _read(titled["title"].str.head(_LONGEST_TITLE).to_list(), titled["topic"].to_list(), vocabulary)
    prominence = np.divide(word_counts, word_counts.max(axis=0, initial=1), dtype=np.float32)
    candidates = _candidates(phrases, titled["author"].to_list(), prominence)
    asked = Counter(titled["topic"])
    labels, taken = [""] * word_counts.shape[1], set[frozenset[Key]]()
    for topic, worth in sorted(candidates.items()):
        titles = {key: phrases[key].titles[topic] for key in worth}
        chosen = _choose(topic, worth, phrases)
        label = _joined([_spelling(phrases[key], topic) for key in chosen], vocabulary.language)
        kept = _keys_in(earlier[topic], vocabulary) if topic < len(earlier) else []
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


def _candidates(
    phrases: dict[Key, _Phrase], askers: list[str | None], prominence: NDArray[np.float32]
) -> dict[int, dict[Key, float]]:
    """By topic, what each phrase of several askers tells: most if it is a noun of that topic alone."""
    candidates: defaultdict[int, dict[Key, float]] = defaultdict(dict)
    for key, phrase in phrases.items():
        if (uses := len(phrase.uses)) < 2:
            continue
        as_noun = min(sum(use.is_last for use in phrase.uses) / uses + 0.05, 0.5)
        for topic, rows in phrase.titles.items():
            prominent = max(prominence[word, topic] for word in key)
            if prominent >= _LEAST_PROMINENCE and len({askers[row] or row for row in rows}) > 1:
                candidates[topic][key] = (len(rows) / (uses + 1)) ** 1.5 * as_noun * prominent**0.6
    return candidates


def _read(titles: list[str], topics: list[int], vocabulary: Vocabulary) -> dict[Key, _Phrase]:
    tokens = [_TOKEN.findall(title) for title in titles]
    distinct = list({token: None for some in tokens for token in some})
    known = vocabulary.in_order(distinct)
    keys = {token: tuple(known[place].tolist()) for place, token in enumerate(distinct)}
    phrases: defaultdict[Key, _Phrase] = defaultdict(_Phrase)
    for row, (some, topic) in enumerate(zip(tokens, topics, strict=True)):
        # Capitals Like These say nothing of how a word is spelled.
        is_plain = sum(token.islower() for token in some if keys[token]) > 0
        for key, first, stop in _runs([keys[token] for token in some]):
            spelled = " ".join(some[first:stop])
            if len(spelled) <= _LONGEST_PHRASE and not _VERSION.search(spelled):
                phrase = phrases[key]
                phrase.titles[topic].add(row)
                is_last = stop == len(some) or not keys[some[stop]]
                is_verb = first > 0 and some[first - 1].lower() in ("to", "i", "can't", "cannot")
                phrase.uses.append(_Use(topic, spelled, is_last and not is_verb, is_plain and first > 0))
    return phrases


def _runs(keys: list[Key]) -> Iterator[tuple[Key, int, int]]:
    """Every run of a few subject words, with where it starts and stops."""
    for first in range(len(keys)):
        key: Key = ()
        for last in range(first, min(first + _MOST_WORDS, len(keys))):
            if not keys[last]:
                break
            key += keys[last]
            yield key, first, last + 1


def _keys_in(label: str, vocabulary: Vocabulary) -> list[Key]:
    parts = vocabulary.in_order(re.split(", | and ", label))
    return [tuple(parts[place].tolist()) for place in range(len(parts))]


def _choose(topic: int, worth: dict[Key, float], phrases: dict[Key, _Phrase]) -> list[Key]:
    """Phrase by phrase, the one that best accounts for the titles which those before it leave."""
    titles = {key: phrases[key].titles[topic] for key in worth}
    best = sorted(worth, key=lambda key: (-worth[key] * len(titles[key]), key))[:_COMPARED]
    spelled = {key: _spelling(phrases[key], topic) for key in best}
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
            spelled[key] = _spelling(phrases[key], topic)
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


def _spelling(phrase: _Phrase, topic: int) -> str:
    """Its commonest form as a noun in this topic, in the letter case that it has within sentences."""
    forms, cases = Counter[str](), Counter[str]()
    for use in phrase.uses:
        # A label names a kind of thing, so the plural is better wherever people use it at all often.
        weight = (1 + 4 * use.is_last) * (3 if use.spelled.endswith("s") else 1)
        forms[use.spelled.lower()] += weight * (use.topic == topic)
    form = forms.most_common(1)[0][0]
    for use in phrase.uses:
        if use.spelled.lower() == form:
            is_plain = use.spelled.islower() or use.spelled.istitle()
            cases[use.spelled] += (1 + 20 * use.shows_case) * (1 if is_plain else 3)
    return cases.most_common(1)[0][0]


def _joined(phrases: list[str], language: str) -> str:
    *first, last = phrases
    label = f"{', '.join(first)} and {last}" if first and language == "en" else ", ".join(phrases)
    return label[0].upper() + label[1:] if label.split()[0].islower() else label
