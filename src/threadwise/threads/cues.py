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
_DOUBTS = (
    "not never hasnt havent isnt wasnt cant cannot couldnt didnt doesnt dont wont none nothing neither"
    " unable if whether hope hopefully how once until anyone should would can could might trying only"
)
# A denial or a condition governs this many words after it, within its clause.
_REACH = 3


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
    return Found(place, np.concatenate(cues), _doubted(stream)[place])


def _doubted(stream: Stream) -> Flags:
    place = np.arange(len(stream.token))
    pause = stream.is_one_of(".", "?", "!", ",", "but")
    last_doubt = np.maximum.accumulate(np.where(stream.is_one_of(*_DOUBTS.split()), place, -1))
    last_doubt = np.append(-1, last_doubt)[:-1]
    last_pause = np.maximum.accumulate(np.where(pause, place, -1))
    return np.asarray((last_doubt > last_pause) & (place - last_doubt <= _REACH) | stream.asks & ~pause)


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
