"""What a typed text asks for. No text is an error, and only quotation marks mean anything."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from threadwise.search.terms import Analyser, is_unspaced, words_of

# One term, or several that must stand together.
Phrase = tuple[str, ...]

MOST_WORDS = 64
_QUOTED = re.compile('["“„«「]([^"“”«»「」]*)["”“»」]')
_READ = 10_000


@dataclass(frozen=True)
class Wanted:
    # What stood in quotation marks, which every result must hold.
    quoted: tuple[Phrase, ...]
    # The other words, less the common ones. A name such as `os.path` is one of them.
    words: tuple[Phrase, ...]
    # Every term as it was typed. A post that has them so is the best find.
    whole: Phrase

    @property
    def parts(self) -> tuple[Phrase, ...]:
        return (*self.quoted, *self.words)


def read_query(text: str, analyser: Analyser) -> Wanted:
    text = text[:_READ]
    if len(found := words_of(text)) > MOST_WORDS:
        text = text[: found[MOST_WORDS].start()]
    pieces = _QUOTED.split(text)
    quoted = [terms for piece in pieces[1::2] if (terms := tuple(analyser.terms(piece)))]
    loose = [word for piece in pieces[::2] for chunk in piece.split() for word in _words_in(chunk)]
    telling = [word for word in loose if not _is_common(word, analyser)]
    words = [tuple(map(analyser.term, word)) for word in (telling if telling or quoted else loose)]
    return Wanted(tuple(dict.fromkeys(quoted)), tuple(dict.fromkeys(words)), tuple(analyser.terms(text)))


def _words_in(chunk: str) -> list[list[str]]:
    """What has no space in it stays together, but for Chinese and Japanese, which become pairs."""
    found: list[list[str]] = []
    for clause in re.split("[、。，！？；：]", chunk):
        for unspaced, group in groupby((word[0] for word in words_of(clause)), is_unspaced):
            run = list(group)
            found += map(list, pairwise(run)) if unspaced and len(run) > 1 else [run]
    return found


def _is_common(word: list[str], analyser: Analyser) -> bool:
    return analyser.is_common(("" if is_unspaced(word[0]) else "'").join(word))
