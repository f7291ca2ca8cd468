"""Taking users' names out of titles and labels."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from threadwise.text.folding import fold

MASK = "[name]"
_WORD = re.compile(r"[^\W_]+")
_MENTION_OR_ADDRESS = re.compile(r"[\w.+-]*@\w+(?:[.-]\w+)*|\b[Uu]ser ?#?\d+\b")
# A word that is greeted, thanked or credited, or that owns something.
_AS_A_NAME = re.compile(
    r"\b(?:thanks?(?: you| to)?|congrat\w+(?: to)?|hi|hello|hey|dear|cc|by|mrs?|ms|dr)[\s,.:]+"
    r"(?!(?:an?|the|all|for|my|to)\b)([^\W_]+)"
    r"|\b(?!(?:it|s?he|let|that|t?here|how|wh(?:at|ere|o))['’])([^\W_]+)['’]s\b",
    re.I,
)
# Scripts that put no spaces around a name.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_SHORTEST, _SHORTEST_UNSPACED = 3, 2
_EVERYDAY_TITLES, _REGULAR_POSTS = 5, 10

Words = tuple[str, ...]


@dataclass(frozen=True)
class Names:
    """Whole names, and their parts, whatever the letter case, accents and punctuation."""

    phrases: frozenset[Words]
    unspaced: frozenset[str]
    # Every word of every name. One that is also an everyday word goes only where it is used as a name.
    parts: frozenset[str]

    @classmethod
    def of(cls, posts_by_name: Mapping[str, int], titles: Iterable[str]) -> "Names":
        """Everyday words are spared: a visitor called "docker", or "Startup Guy", blots out no subject."""
        split = [_words(_AS_A_NAME.sub(" ", title)) for title in titles]
        in_titles = Counter(word for words in split for word in set(words))
        in_pairs = Counter(pair for words in split for pair in set(pairwise(words)))
        phrases: set[Words] = set()
        for name, posts in posts_by_name.items():
            words = _words(name)
            if "".join(words).isdigit():
                continue
            if len(words) == 1:
                is_everyday = posts < _REGULAR_POSTS and in_titles[words[0]] >= max(
                    _EVERYDAY_TITLES, posts + 1
                )
                phrases.update([words] * (len(words[0]) > 1 and not is_everyday))
                continue
            phrases.add(words)
            in_full = max((in_pairs[pair] for pair in pairwise(words)), default=0)
            phrases.update(
                (word,)
                for word in words
                if len(word) >= _SHORTEST
                and not word.isdigit()
                and in_titles[word] - in_full < max(_EVERYDAY_TITLES, posts + 1)
            )
        unspaced = (part for name in posts_by_name for part in name.split() if _UNSPACED.search(part))
        return cls(
            frozenset(phrases),
            frozenset(part for part in unspaced if len(part) >= _SHORTEST_UNSPACED),
            frozenset(word for name in posts_by_name for word in _words(name) if not word.isdigit()),
        )

    def masked(self, text: str) -> str:
        text = _MENTION_OR_ADDRESS.sub("\0", text)
        for name in sorted((name for name in self.unspaced if name in text), key=len, reverse=True):
            text = text.replace(name, "\0")
        found = list(_WORD.finditer(text))
        words = [fold(word[0]) for word in found]
        letters = list(text)
        uses = {use.start(use.lastindex or 0) for use in _AS_A_NAME.finditer(text)}
        named = [
            (n, n + 1) for n, word in enumerate(words) if word in self.parts and found[n].start() in uses
        ]
        for start, end in [*self._spans(words), *named]:
            first, last = found[start].start(), found[end - 1].end()
            letters[first:last] = "\0" * (last - first)
        return re.sub("\0+(?: \0+)*", MASK, "".join(letters))

    def _spans(self, words: Sequence[str]) -> list[tuple[int, int]]:
        spans = ((start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1))
        return [(start, end) for start, end in spans if tuple(words[start:end]) in self.phrases]


def _words(text: str) -> Words:
    return tuple(_WORD.findall(fold(text)))
