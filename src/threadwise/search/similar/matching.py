"""Where a question's terms occur in the posts before it."""

from typing import NamedTuple

import numpy as np

from threadwise.search.similar.archive import Query
from threadwise.search.similar.index import Index, Part
from threadwise.search.similar.terms import Floats, Integers

# Terms are looked up rarest first, until they have so many posts between them. The rest say little.
_MOST_HITS = 12_000
_TITLE_BOOST = 1.5


class Matches(NamedTuple):
    """An entry for each term of the question in each post of one part of the index."""

    rows: Integers
    threads: Integers
    # The term's place among the question's.
    places: Integers
    # Its weight in the post.
    weights: Floats


class Matching:
    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query = index, query
        self.end = index.end_at(query.time)
        counted = {part: terms.counted() for part, terms in query.terms.items()}
        (_, words), often = counted[Part.QUESTION]
        counts = {part: self._count(part, words) for part in (Part.TITLE, Part.QUESTION, Part.REPLY)}
        rarity = self._rarity(counts[Part.QUESTION] + counts[Part.REPLY])
        in_title = np.isin(words, query.terms[Part.TITLE].terms, kind="sort")
        # The weight of each of the question's words, in all of it and in its title alone.
        self.whole = _unit((often + _TITLE_BOOST * in_title) * rarity)
        self.title = _unit(in_title * rarity)
        self.words = {part: self._find(part, words, count, self.whole) for part, count in counts.items()}
        # For the other parts, each entry's weight is multiplied by the question's own.
        self.others: dict[Part, Matches] = {}
        for part in (Part.PHRASE, Part.ERROR, Part.TAG):
            (_, terms), often = counted[part]
            count = self._count(part, terms)
            weights = _unit(often * self._rarity(count))
            found = self._find(part, terms, count, weights)
            self.others[part] = found._replace(weights=found.weights * weights[found.places])

    def _count(self, part: Part, terms: Integers) -> Integers:
        return self._index.postings.count(part, terms, self.end)

    def _rarity(self, counts: Integers) -> Floats:
        """A term that nobody has used is most likely a slip or a name, and counts as one used a little."""
        return np.asarray(np.log1p((self.end + 1) / (counts + 2)) ** 1.5)

    def _find(self, part: Part, terms: Integers, counts: Integers, weights: Floats) -> Matches:
        order = np.argsort(counts / (weights**2 + 1e-12), kind="stable")
        chosen = order[counts[order].cumsum() - counts[order] < _MOST_HITS]
        rows, places, roots = self._index.postings.find(part, terms[chosen], self.end, _MOST_HITS)
        roots *= self._index.posted[rows] < self._query.time
        return Matches(rows, self._index.thread[rows], chosen[places], roots * roots)


def _unit(weights: Floats) -> Floats:
    return np.asarray(weights / (np.sqrt(weights @ weights) or 1))
