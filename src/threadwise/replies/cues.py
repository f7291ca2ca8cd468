"""What a post is doing, such as thanking or advising, told from its phrases; and the kinds of question."""

import re
import tomllib
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from threadwise.replies.wording import START, plain_words
from threadwise.text.phrases import Phrases
from threadwise.text.word_stream import WordStream

_PHRASES = tomllib.loads(files("threadwise.replies").joinpath("cues.toml").read_text("utf-8"))
CUES = tuple(_PHRASES)
_SOLVED, _STUCK = CUES.index("solved"), CUES.index("stuck")
_DENIALS = frozenset(["not", "never", "hasnt", "havent", "isnt", "wasnt", "cant", "didnt", "none", "nothing"])
_CONDITIONS = frozenset(["if", "whether", "hope", "hopefully", "how", "once", "until", "anyone", "sure"])

# Matched against a newline and the text in lower case. Each pattern opens with a literal where it can,
# since `re` skips ahead to one, so what comes before a word is checked by looking behind.
_PAUSE = r"[.!?,;:\n]"


def _opening(word: str) -> str:
    return rf"{word}\b(?:(?<={_PAUSE}{word})|(?<={_PAUSE} {word}))"


_KINDS = {
    "where": [r"where\b(?<!\wwhere)"],
    "when": [_opening("when"), r"how (?<!\whow )(?:long|soon|often)\b", r"what (?<!\wwhat )time\b"],
    "how_much": [r"how (?<!\whow )(?:much|many)\b"],
    "how": [r"how (?<!\whow )(?:to|do|does|can|could|should|would)\b"],
    "why": [r"why\b(?<!\wwhy)"],
    "which": [
        *map(_opening, ("which", "who")),
        *(rf"{word}(?<!\w{word})" for word in ("best", "recommend", "suggest")),
    ],
    "yes_or_no": [rf"{_PAUSE} ?(?:is|are|can|do|does|will|should) (?!any|some)[^.?!\n]{{0,200}}\?"],
}
QUESTION_KINDS = {kind: list(map(re.compile, patterns)) for kind, patterns in _KINDS.items()}


def question_kinds(texts: list[str]) -> NDArray[np.bool_]:
    """(kinds, texts): whether each question is of each of `QUESTION_KINDS`."""
    texts = [f"\n{text.lower()}" for text in texts]
    found = np.zeros((len(QUESTION_KINDS), len(texts)), np.bool_)
    for kind, patterns in zip(found, QUESTION_KINDS.values(), strict=True):
        for pattern in patterns:
            kind |= np.fromiter(map(pattern.search, texts), np.bool_, len(texts))
    return found


def find_cues(said: WordStream) -> NDArray[np.bool_]:
    """(cues, texts): whether each text, from `read_words`, has each of `CUES`."""
    place, cue, phrase = _phrases().find(said)
    found, text, claims = np.zeros((len(CUES), said.texts), np.bool_), said.text[place], cue == _SOLVED
    found[cue[~claims], text[~claims]] = True
    # "I haven't solved it" and "if that works" report no success. A phrase is judged by its first use.
    _, firsts = np.unique(phrase[claims] * said.texts + text[claims], return_index=True)
    for row, start in zip(text[claims][firsts].tolist(), place[claims][firsts].tolist(), strict=True):
        numbers = said.numbers[max(start - 2, said.bounds[row]) : start].tolist()
        before = {said.vocabulary[number] for number in numbers}
        if before & _DENIALS:
            found[_STUCK, row] = True
        elif not before & _CONDITIONS:
            found[_SOLVED, row] = True
    return found


@cache
def _phrases() -> Phrases:
    return Phrases(
        [
            [[START] * (START in phrase) + plain_words(phrase) for phrase in listed.split(",")]
            for listed in _PHRASES.values()
        ]
    )
