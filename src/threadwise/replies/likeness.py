"""How alike the posts of a thread are, in their words or in their meaning."""

from itertools import chain
from typing import cast

import numpy as np

from threadwise.replies.parsed_threads import ParsedThreads, Rows
from threadwise.replies.protocol import Floats
from threadwise.text.language import stop_words

# Cutting words to this many letters does a stemmer's job in most languages, without knowing which.
_STEM = 5
# Replies are compared in pairs only this far apart, so that a long thread takes linear time.
_NEIGHBOURS = 10
STOP_WORDS = frozenset(word.replace("'", "") for word in stop_words("en"))


def stems_of(texts: list[list[str]]) -> list[set[str]]:
    """The stems of each text's words. A word is cut once, however often it is used."""
    stem_of = {word: word[:_STEM].removesuffix("s") for word in set().union(*texts) - STOP_WORDS}
    stems = [set(map(stem_of.get, words)) for words in texts]
    for found in stems:
        found.discard(None)
    return cast("list[set[str]]", stems)


class Likeness:
    """Each post as a unit vector over its stems, held as cells sorted by post and stem.

    Short stems weigh less, since in any language they are the common ones. Nothing here depends on
    other threads, so a thread is judged the same alone as in a batch.
    """

    def __init__(self, parsed: ParsedThreads) -> None:
        self._reading = parsed
        self.stems = stems = stems_of(parsed.words)
        column_of = {stem: column for column, stem in enumerate(sorted(set().union(*stems)))}
        self._width = len(column_of) + 1
        rows = np.repeat(np.arange(len(stems)), [len(post) for post in stems])
        columns = np.fromiter(map(column_of.__getitem__, chain.from_iterable(stems)), np.intp, len(rows))
        self._cells = np.sort(rows * self._width + columns)
        self._rows, self._columns = np.divmod(self._cells, self._width)
        weights = np.array([len(stem.encode()) for stem in column_of], np.float64).clip(1, _STEM)
        weights = weights[self._columns]
        self._values = weights / np.sqrt(self._by_post(weights**2))[self._rows]

    def to(self, partner: Rows) -> Floats:
        """The cosine of each post with the post in its row of `partner`."""
        wanted = partner[self._rows] * self._width + self._columns
        found = np.searchsorted(self._cells, wanted).clip(max=len(wanted) - 1)
        return self._by_post(self._values * self._values[found] * (self._cells[found] == wanted))

    def to_others(self) -> tuple[Floats, Floats]:
        """The mean cosine with other users' replies, and how much of the post any of them shares."""
        parsed = self._reading
        values = self._values * parsed.is_reply[self._rows]
        elsewhere = self._sums(parsed.thread, values) - self._sums(parsed.voice, values)
        others = parsed.total(parsed.is_reply) - np.bincount(parsed.voice, parsed.is_reply)[parsed.voice]
        return self._by_post(values * elsewhere) / others.clip(1), self._by_post(
            values**2 * (elsewhere > 1e-9)
        )

    def _sums(self, groups: Rows, values: Floats) -> Floats:
        """For each cell, the sum of its stem's values over its post's group."""
        _, group = np.unique(groups[self._rows] * self._width + self._columns, return_inverse=True)
        return np.bincount(group, values).astype(np.float64)[group]

    def _by_post(self, values: Floats) -> Floats:
        return np.bincount(self._rows, values, len(self._reading.words)).astype(np.float64)


def likeness_of_meaning(parsed: ParsedThreads, vectors: Floats) -> dict[str, Floats]:
    """Signals from the posts' sentence embeddings, (posts, dimensions), each of unit length."""
    to_question = np.einsum("ij,ij->i", vectors, vectors[parsed.question])
    helps = parsed.is_reply & ~parsed.by_asker
    total, count, closest = np.zeros((3, len(vectors)))
    for distance in range(1, _NEIGHBOURS + 1):
        cosines = np.einsum("ij,ij->i", vectors[distance:], vectors[:-distance])
        related = (parsed.thread[distance:] == parsed.thread[:-distance]) & (
            parsed.voice[distance:] != parsed.voice[:-distance]
        )
        earlier, later = slice(None, -distance), slice(distance, None)
        for own, other in ((earlier, later), (later, earlier)):
            counted = related & helps[other]
            total[own] += cosines * counted
            count[own] += counted
            closest[own] = np.maximum(closest[own], cosines * counted)
    signals = {
        "means_like_question": to_question,
        "means_most_like_question": parsed.above_mean(to_question),
        "means_like_others": total / count.clip(1),
        "means_like_another": closest,
    }
    # Cosines vary little, and the other signals by about one.
    return {name: 4 * values for name, values in signals.items()}
