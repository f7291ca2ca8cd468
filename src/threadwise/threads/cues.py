"""Where the phrases of cues.toml stand in a stream, and whether each is meant, denied or only supposed."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

from threadwise.text.hashes import Rows
from threadwise.text.phrases import Phrases
from threadwise.threads.stream import Flags, Stream

_PHRASES = tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8"))
CUES = tuple(_PHRASES)


class Found(NamedTuple):
    """A row a phrase found."""

    # The place in the stream of its first word.
    place: Rows
    cue: Rows
    doubted: Flags


def find_cues(stream: Stream) -> Found:
    place, cue, _ = _phrases().find(stream.said)
    return Found(place, cue, stream.doubted[place])


@cache
def _phrases() -> Phrases:
    """A phrase that opens a sentence starts at the mark before it."""
    kinds = [
        [
            words
            for phrase in listed.replace("^", ".").split(",")
            for words in product(*(slot.split("/") for slot in phrase.split()))
        ]
        for listed in _PHRASES.values()
    ]
    return Phrases(kinds, alike={"?": ".", "!": "."})
