"""Where the phrases of cues.toml stand in a stream, and whether each is meant, denied or only supposed."""

import tomllib
from functools import cache, reduce
from importlib.resources import files
from itertools import product
from typing import NamedTuple

import numpy as np

from threadwise.threads.stream import Flags, Hashes, Rows, Stream, hashed, joined, look_up

_PHRASES = tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8"))
CUES = tuple(_PHRASES)
_CONDITIONS = "if whether hope hopefully how once until anyone should would can could might trying only"


class Found(NamedTuple):
    """A row a phrase found."""

    # The place in the stream of its first word.
    place: Rows
    cue: Rows
    # As in "I haven't solved it", "if that works" and "is it fixed?".
    doubted: Flags


def find_cues(stream: Stream) -> Found:
    places, cues = [], []
    start, phrase = np.arange(len(stream.plain)), stream.plain
    padded = np.append(stream.plain, np.zeros(len(_index()), np.uint32))
    for length, (openings, meanings) in enumerate(_index(), 1):
        found, known = look_up(openings, phrase)
        rows, cue = np.nonzero(meanings[known])
        start = start[found]
        # A phrase that opens a sentence starts at the full stop before it.
        places.append(start[rows])
        cues.append(cue)
        phrase = joined(phrase[found], padded[start + length])
    place = np.concatenate(places)
    doubted = (
        stream.denied | stream.follows(*_CONDITIONS.split()) | stream.asks & (stream.plain != hashed(["."]))
    )
    return Found(place, np.concatenate(cues), doubted[place])


@cache
def _index() -> list[tuple[Hashes, Flags]]:
    """For one word, two and so on: the sorted hashes of phrases' openings, and the cues they complete."""
    phrases = [
        (cue, words)
        for cue, listed in enumerate(_PHRASES.values())
        for phrase in listed.replace("^", ".").split(",")
        for words in product(*(slot.split("/") for slot in phrase.split()))
    ]
    index = []
    for length in range(1, max(len(words) for _, words in phrases) + 1):
        long = [(cue, words) for cue, words in phrases if len(words) >= length]
        keys = reduce(joined, (hashed(words[place] for _, words in long) for place in range(length)))
        openings, row = np.unique(keys, return_inverse=True)
        meanings = np.zeros((len(openings), len(CUES)), np.bool_)
        whole = np.array([len(words) == length for _, words in long])
        meanings[row[whole], np.array([cue for cue, _ in long])[whole]] = True
        index.append((openings, meanings))
    return index
