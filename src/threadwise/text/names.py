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

    @classmethod
    def of(cls, posts_by_name: Mapping[str, int], titles: Iterable[str]) -> "Names":
        """Everyday words are spared: a visitor called "docker", or "Startup Guy", blots out no subject."""
        split = [_words(title) for title in titles]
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
        parts = (part for name in posts_by_name for part in name.split() if _UNSPACED.search(part))
        return cls(frozenset(phrases), frozenset(part for part in parts if len(part) >= _SHORTEST_UNSPACED))

    def masked(self, text: str) -> str:
        text = _MENTION_OR_ADDRESS.sub("\0", text)
        for name in sorted((name for name in self.unspaced if name in text), key=len, reverse=True):
            text = text.replace(name, "\0")
        found = list(_WORD.finditer(text))
        words = [fold(word[0]) for word in found]
        letters = list(text)
        for start, end in self._spans(words):
            first, last = found[start].start(), found[end - 1].end()
            letters[first:last] = "\0" * (last - first)
        return re.sub("\0+(?: \0+)*", MASK, "".join(letters))

    def _spans(self, words: Sequence[str]) -> list[tuple[int, int]]:
        spans = ((start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1))
        return [(start, end) for start, end in spans if tuple(words[start:end]) in self.phrases]


def _words(text: str) -> Words:
    return tuple(_WORD.findall(fold(text)))
