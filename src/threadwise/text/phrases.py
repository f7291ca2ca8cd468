"""Finding every one of a list of phrases in many texts at once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from threadwise.text.hashes import Rows
from threadwise.text.word_stream import WordStream


class Matches(NamedTuple):
    """A row for each kind of each phrase found. Those of one phrase are in the stream's order."""

    # The place in the stream of its first word.
    place: Rows
    kind: Rows
    # A number that the matches of one phrase share.
    phrase: Rows


class Phrases:
    """A tree of the phrases' words, which is walked from every place of a stream together."""

    def __init__(
        self, kinds: Sequence[Iterable[Sequence[str]]], alike: Mapping[str, str] | None = None
    ) -> None:
        """Each kind is some phrases, each as its words. `alike` gives words that may stand for those."""
        numbers: dict[str, int] = {}
        children: dict[tuple[int, int], int] = {}
        ends = []
        for kind, phrases in enumerate(kinds):
            for phrase in phrases:
                node = 0
                for word in phrase:
                    step = node, numbers.setdefault(word, len(numbers) + 1)
                    node = children.setdefault(step, len(children) + 1)
                ends.append((node, kind))
        self._numbers = numbers | {word: numbers[meant] for word, meant in (alike or {}).items()}
        # By node and word. The root, 0, is nobody's child, and so also stands for a dead end.
        self._child = np.zeros((len(children) + 1, len(numbers) + 1), np.int16)
        self._child[*np.array(list(children)).T] = list(children.values())
        self._kinds = np.zeros((len(children) + 1, len(kinds)), np.bool_)
        self._kinds[*np.array(ends).T] = True
        self._is_end = self._kinds.any(axis=1)

    def find(self, stream: WordStream) -> Matches:
        words = np.append(stream.look_up(self._numbers, np.intp), 0)
        nodes = self._child[0].take(words)
        starts = np.flatnonzero(nodes != 0)
        nodes, places, phrases = nodes.take(starts).astype(np.intp), [starts[:0]], [starts[:0]]
        while len(starts):
            ends = np.flatnonzero(self._is_end.take(nodes))
            places.append(starts.take(ends))
            phrases.append(nodes.take(ends))
            nodes = self._child.take(nodes * self._child.shape[1] + words.take(starts + len(places) - 1))
            alive = np.flatnonzero(nodes != 0)
            starts, nodes = starts.take(alive), nodes.take(alive).astype(np.intp)
        phrase = np.concatenate(phrases)
        rows, kind = np.divmod(np.flatnonzero(self._kinds.take(phrase, axis=0)), self._kinds.shape[1])
        return Matches(np.concatenate(places)[rows], kind, phrase[rows])
