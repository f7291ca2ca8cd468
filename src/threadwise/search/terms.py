"""Text to the terms that the index holds. Posts, queries and excerpts are all read this one way."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from threadwise.text.folding import fold
from threadwise.text.japanese import HIRAGANA
from threadwise.text.language import detect_language, stems, stop_words
from threadwise.text.tokens import HAN, KATAKANA, MARKS, OTHER_UNSPACED, words

# Where a script has no spaces, each character is a term, and a query asks for neighbouring ones.
_UNSPACED = f"{HAN}{HIRAGANA}{KATAKANA}\uff66-\uff9d{OTHER_UNSPACED}"
_VOICING = "\u3099\u309a\uff9e\uff9f"
_NAME_ENDING = r"(?:(?<=(?<![a-zA-Z0-9])[cCfFgG])(?:\+\+|#))?"
# Any mark ends a word, so `REDIS_URL` and `os.path` are phrases. `c++` and `c#` are not `c`.
_WORD = re.compile(rf"[{_UNSPACED}][{_VOICING}]?|(?:[^\W_{_UNSPACED}]|[{MARKS}])+{_NAME_ENDING}")
_ASCII_WORD = re.compile(rf"[a-zA-Z0-9]+{_NAME_ENDING}")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_LONGEST_TERM = 64


class Analyser:
    """Reads the text of a community in this language."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.term = lru_cache(1 << 18)(self._term)
        self._of_piece = lru_cache(1 << 17)(lambda piece: " ".join(self.terms(piece)))

    def terms(self, text: str) -> list[str]:
        return list(map(self.term, _pattern(text).findall(text)))

    def spaced(self, text: str) -> str:
        """Its `terms`, with spaces between. What lies between two spaces has mostly been seen before."""
        return " ".join(map(self._of_piece, text.split()))

    def is_common(self, word: str) -> bool:
        """Whether a word says nothing of a subject."""
        return fold(word) in _folded_stop_words(self.language)

    def _term(self, word: str) -> str:
        # Folded before it is stemmed, so that a word has one term with its accents or without.
        folded = "".join(fold(word).split())[:_LONGEST_TERM]
        return (folded and stems([folded], self.language)[0]) or word


def words_of(text: str) -> list[re.Match[str]]:
    """Each word that has a term, with its place."""
    return list(_pattern(text).finditer(text))


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def language_of(texts: Iterable[str]) -> str:
    return detect_language(Counter(word for text in texts for word in words(text)))


def _pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _WORD


@lru_cache
def _folded_stop_words(language: str) -> frozenset[str]:
    return frozenset(map(fold, stop_words(language)))
