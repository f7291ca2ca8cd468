"""All that similar threads are found in, and a question as it is put to that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.search.similar.index import NOBODY, Index, Part, days, question_terms
from threadwise.search.similar.terms import Floats, Integers, Terms, hashed
from threadwise.text.markup import own_text

Vectors = NDArray[np.float32]


class Meanings(NamedTuple):
    """Unit vectors of some threads' titles and questions: (ids, dimensions)."""

    ids: Sequence[str]
    titles: Vectors
    questions: Vectors


class Pointers(NamedTuple):
    """Links from one thread to another, by their numbers, oldest first."""

    sources: Integers
    targets: Integers
    posted: Floats
    in_question: NDArray[np.bool_]


@dataclass(frozen=True)
class Query:
    # In days. Nothing posted from then on is seen.
    time: float
    terms: dict[Part, Terms]
    asker: int = NOBODY
    # Its title's vector and its own.
    vectors: Vectors | None = None


@dataclass(frozen=True)
class Archive:
    index: Index
    # `thread`, `target`, `posted`, `by_asker` and `in_question`.
    links: pl.DataFrame
    meanings: Meanings | None = None

    @cached_property
    def pointers(self) -> Pointers:
        links, numbers = self.links.sort("posted", "thread", "target"), self.index.numbers
        # A thread that links another again and again counts once.
        links = links.unique(["thread", "target"], keep="first", maintain_order=True)
        sources, targets = (
            np.array([numbers.get(id, -1) for id in links[end].to_list()], np.int64)
            for end in ("thread", "target")
        )
        kept = (sources >= 0) & (targets >= 0)
        return Pointers(
            sources[kept], targets[kept], days(links["posted"])[kept], links["in_question"].to_numpy()[kept]
        )

    @cached_property
    def embedded(self) -> Integers:
        """The thread of each row of `meanings`. One that the index has yet to meet is one past the last."""
        ids = self.meanings.ids if self.meanings else []
        return np.array([self.index.numbers.get(id, len(self.index.threads)) for id in ids], np.int64)

    @cached_property
    def places(self) -> Integers:
        """Each thread's row in `meanings`, or -1."""
        places = np.full(len(self.index.threads) + 1, -1)
        places[self.embedded] = np.arange(len(self.embedded))
        return places

    def query(self, question: dict[str, Any], time: float, vectors: Vectors | None = None) -> Query:
        """`question` has `title`, `body`, `tags`, `category` and `author`."""
        title, author = question["title"], question["author"]
        tags = [*question["tags"], *filter(None, [question["category"]])]
        terms = question_terms([title], [own_text(title, question["body"])], [tags], self.index.language)
        return Query(time, terms, NOBODY if author is None else hashed(author), vectors)

    def as_asked(self, question: dict[str, Any]) -> Query:
        """A stored question, which also has its `id`, at the moment when it was asked."""
        number = self.index.numbers[question["id"]]
        place, vectors = self.places[number], None
        if self.meanings and place >= 0:
            vectors = np.stack([self.meanings.titles[place], self.meanings.questions[place]])
        return self.query(question, float(self.index.asked[number]), vectors)

    def known_to(self, thread: str) -> Integers:
        """The threads that a question itself links."""
        links = self.pointers
        return np.asarray(links.targets[links.in_question & (links.sources == self.index.numbers[thread])])
