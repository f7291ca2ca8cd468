"""A community's language: which it is, its stop words and its stems."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import Stemmer
import stopwordsiso

from threadwise.text import korean

# A language is believed once its stop words make up this share of the text, and this many of them occur.
_LEAST_EVIDENCE = 0.1
_LEAST_STOP_WORDS = 3


def detect_language(word_counts: Mapping[str, int]) -> str:
    """The ISO 639-1 code of the language whose stop words cover most of the text; English if none does."""
    total = sum(word_counts.values())
    english = _coverage(_english(), word_counts)
    if english > 0.4 * total:
        return "en"
    kana = sum(count for word, count in word_counts.items() if "\u3041" <= word[0] <= "\u309f")
    han = sum(count for word, count in word_counts.items() if "\u4e00" <= word[0] <= "\u9fff")
    if kana + han > 0.3 * total:
        return "ja" if kana > han / 10 else "zh"
    # Korean joins its grammar to its words, so few of them are stop words.
    if sum(count for word, count in word_counts.items() if korean.is_korean(word)) > 0.3 * total:
        return "ko"
    covered, code = max(
        (_coverage(stopwordsiso.stopwords(code), word_counts), code) for code in stopwordsiso.langs() - {"en"}
    )
    is_clear = len(stopwordsiso.stopwords(code) & word_counts.keys()) >= _LEAST_STOP_WORDS
    return code if is_clear and covered > max(english, _LEAST_EVIDENCE * total) else "en"


@cache
def stop_words(language: str) -> frozenset[str]:
    """English ones always count, since error messages and quoted docs bring them to every community."""
    return _english() if language == "en" else _english() | stopwordsiso.stopwords(language)


def stems(words: list[str], language: str) -> list[str]:
    """Snowball stems where the language has a stemmer. Korean words lose their particles in any language."""
    words = [word if word.isascii() or not korean.is_korean(word) else korean.stem(word) for word in words]
    try:
        stemmer = Stemmer.Stemmer(language, 0)
    except KeyError:
        return words
    # Names such as `node.js` and `c++` have no endings to lose.
    return [stemmer.stemWord(word) if word.replace("'", "").isalpha() else word for word in words]


@cache
def _english() -> frozenset[str]:
    # Our own list: the published ones drop words like "web", "test" and "system", which are subjects here.
    return frozenset(files("threadwise.text").joinpath("english_stop_words.txt").read_text("utf-8").split())


def _coverage(stops: frozenset[str] | set[str], word_counts: Mapping[str, int]) -> int:
    return sum(word_counts.get(word, 0) for word in stops if len(word) > 1 or word in "ai")
