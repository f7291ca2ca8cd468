"""How alike the posts of a thread are, in their words or in their meaning."""

import numpy as np
from numpy.typing import NDArray

from threadwise.replies.parsed_threads import ParsedThreads
from threadwise.replies.protocol import Floats
from threadwise.replies.terms import Bag, word_keys
from threadwise.replies.wording import START
from threadwise.text.hashes import Rows, distinct, is_first
from threadwise.text.language import stop_words
from threadwise.text.word_stream import WordStream

# Cutting words to this many letters does a stemmer's job in most languages, without knowing which.
_STEM = 5
# Replies are compared in pairs only this far apart, so that a long thread takes linear time.
_NEIGHBOURS = 10
STOP_WORDS = frozenset(word.replace("'", "") for word in stop_words("en"))
_UNTELLING = STOP_WORDS | {START}


def is_telling(said: WordStream) -> NDArray[np.bool_]:
    return ~said.is_one_of(_UNTELLING)


def stems_of(said: WordStream) -> Bag:
    return Bag.of_words(said, is_telling(said), said.spellings.str.head(_STEM).str.strip_suffix("s"))


class Likeness:
    """Each post as a unit vector over its stems, held as cells sorted by stem and then by post.

    So the cells of one stem in one thread lie together. Short stems weigh less, since in any language they
    are the common ones. Nothing here depends on other threads, so a thread is judged the same alone as in
    a batch.
    """

    def __init__(self, parsed: ParsedThreads) -> None:
        self._parsed = parsed
        self.stems = stems_of(parsed.said)
        stems = self.stems.spell()
        keys = word_keys(stems)
        self._rows = self.stems.text
        # The keys are sorted, and no stem's differs from the bag's in more than its last bits.
        order, firsts = np.argsort(keys), is_first(self.stems.key)
        sizes = stems.str.len_bytes().to_numpy()[order[np.searchsorted(keys[order], self.stems.key[firsts])]]
        weights = sizes.clip(1, _STEM).astype(np.float64).take(np.cumsum(firsts) - 1)
        self._values = weights / np.sqrt(self._by_post(weights**2)).take(self._rows)
        # A group is a stem in a thread. Most have one cell, which no other post shares.
        begins = firsts | is_first(parsed.thread.take(self._rows))
        shared = np.flatnonzero(~(begins & np.roll(begins, -1)))
        self._rows, self._values = self._rows.take(shared), self._values.take(shared)
        self._groups = np.cumsum(begins.take(shared))

    def to(self, partner: Rows) -> Floats:
        """The cosine of each post with another of its thread, in its row of `partner`. With itself, 0."""
        values = self._partners_values(partner)
        return self._by_post(self._values * values)

    def in_common(self, partner: Rows) -> Floats:
        """How many stems each post shares with that other."""
        return self._by_post((self._partners_values(partner) > 0).astype(np.float64))

    def to_others(self) -> tuple[Floats, Floats]:
        """The mean cosine with other users' replies, and how much of the post any of them shares."""
        parsed = self._parsed
        values = self._values * parsed.is_reply.take(self._rows)
        voices = self._groups * len(parsed.voice) + parsed.voice.take(self._rows)
        own = np.searchsorted(distinct(voices), voices)
        elsewhere = np.bincount(self._groups, values).take(self._groups) - np.bincount(own, values).take(own)
        others = parsed.total(parsed.is_reply) - np.bincount(parsed.voice, parsed.is_reply)[parsed.voice]
        shared = self._by_post(values**2 * (elsewhere > 1e-9))
        return self._by_post(values * elsewhere) / others.clip(1), shared

    def _partners_values(self, partner: Rows) -> Floats:
        starts = self._groups * len(partner)
        cells, wanted = starts + self._rows, starts + partner.take(self._rows)
        found = np.searchsorted(cells[:-1], wanted)
        return np.asarray(self._values.take(found) * ((cells.take(found) == wanted) & (wanted != cells)))

    def _by_post(self, values: Floats) -> Floats:
        return np.bincount(self._rows, values, self._parsed.said.texts).astype(np.float64)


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
