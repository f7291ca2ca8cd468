"""Japanese nouns in hiragana, which nothing but a dictionary tells from the grammar around them."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

HIRAGANA = "\u3041-\u309f"

_RUN = re.compile(rf"[{HIRAGANA}]{{2}}")
_WORD = re.compile(rf"[{HIRAGANA}][{HIRAGANA}\u30fc]+")
_PHRASE = re.compile(r"[\u3005\u3041-\u30ff\u3400-\u9fff]{2,200}")
# As MeCab's dictionary names them: common nouns, proper nouns, and nouns that make verbs.
_NOUNS = ("名詞,一般", "名詞,固有名詞", "名詞,サ変接続")


def with_nouns_apart(text: str) -> str:
    """The text with spaces around each such noun."""
    return _PHRASE.sub(_spaced, text) if _RUN.search(text) else text


@lru_cache(maxsize=1 << 16)
def is_grammar(word: str) -> bool:
    """Whether a word is hiragana and no noun: an ending or a particle."""
    if not "\u3041" <= word[0] <= "\u309f":
        return False
    # A particle after it tells the dictionary that a noun may stand there.
    return len(word) < 2 or _parts(f"{word}を")[0] != (word, True)


def _spaced(phrase: re.Match[str]) -> str:
    parts = _parts(phrase[0])
    return "".join(f" {part} " if is_noun and _WORD.fullmatch(part) else part for part, is_noun in parts)


def _parts(text: str) -> list[tuple[str, bool]]:
    lines = (line.partition("\t") for line in _analyser()(text).splitlines())
    return [(part, features.startswith(_NOUNS)) for part, _, features in lines if features]


@cache
def _analyser() -> Callable[[str], str]:
    import fugashi
    import ipadic

    parse: Callable[[str], str] = fugashi.GenericTagger(ipadic.MECAB_ARGS).parse
    return parse
