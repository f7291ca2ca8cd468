"""Text to lower-case words, in any script."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

from threadwise.text.japanese import HIRAGANA, with_nouns_apart

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u3005"
KATAKANA = "\u30a1-\u30fa\u30fc"
# Thai, Lao, Myanmar and Khmer, which like Chinese put no spaces between words.
OTHER_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
# `\w` leaves out the combining marks that Indic scripts, Hebrew and Arabic spell with.
MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0971-\u0dff"
# The only ASCII characters besides letters and digits that bear on where a word starts or ends.
JOINERS = "_'#+."
_ENDINGS = "js|net|io|py|ts"


def _word_pattern(letter: str) -> re.Pattern[str]:
    dotted = rf"(?:\.(?:{_ENDINGS})\b)?"
    return re.compile(rf"{letter}+(?:(?:['_]{letter}+)+|\+\+\d*|(?<=\b[cfj])#|{dotted})|\.(?<!\w\.)net\b")


_ASCII_WORD = _word_pattern("[a-z0-9]")
END = "\n"
_ASCII_WORD_OR_END = re.compile(f"{END}|{_ASCII_WORD.pattern}")
_ANY_WORD = _word_pattern(rf"(?:[^\W_]|[{MARKS}])")
_JOINER = re.compile(rf"[{JOINERS}](?:(?<!\.)|{_ENDINGS})")
_ONLY_WORDS = {code: code if chr(code).isalnum() else " " for code in range(128)}
_TYPOGRAPHY = re.compile("[“”‘–—•→]")
_UNSPACED = re.compile(rf"([{HAN}{OTHER_UNSPACED}]+)|([{KATAKANA}]+|[{HIRAGANA}]+)")


def words(text: str) -> list[str]:
    """Words in order. `c++`, `c#`, `.net` and `node.js` stay whole; Chinese becomes overlapping pairs."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("İ", "i")
        text = _TYPOGRAPHY.sub(" ", text)
        if not text.isascii():
            return _ANY_WORD.findall(_UNSPACED.sub(_spaced, with_nouns_apart(text.lower())))
    text = text.lower()
    # Most text joins no words, and then splitting it is several times quicker.
    return _ASCII_WORD.findall(text) if _JOINER.search(text) else text.translate(_ONLY_WORDS).split()


def words_of_each(pieces: Iterable[str]) -> list[str]:
    """The words of pieces of text that have no white space, with `END` after those of each piece."""
    found: list[str] = []
    for is_ascii, some in groupby(pieces, str.isascii):
        if is_ascii:
            found += _ASCII_WORD_OR_END.findall(END.join([*some, ""]).lower())
        else:
            found += [word for piece in some for word in (*words(piece), END)]
    return found


def _spaced(run: re.Match[str]) -> str:
    if run[2]:
        return f" {run[2]} "
    pairs = (run[1][start : start + 2] for start in range(max(len(run[1]) - 1, 1)))
    return f" {' '.join(pairs)} "
