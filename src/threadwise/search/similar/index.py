"""Every post's terms, in an index that can be read as it stood at any earlier moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from threadwise.routing.live.postings import FULL_WEIGHT, Postings, entries
from threadwise.search.similar.terms import (
    Floats,
    Integers,
    Terms,
    error_text,
    hashed,
    name_terms,
    word_terms,
)
from threadwise.state import State
from threadwise.text.markup import own_text

COLUMNS = ["id", "parent_id", "author", "created", "title", "body", "tags", "category"]
NOBODY = -1
_LONGEST_QUESTION, _LONGEST_REPLY = 3_000, 1_500
_ROW = np.dtype([("thread", np.int32), ("author", np.int32), ("posted", np.float64), ("size", np.float32)])


class Part(IntEnum):
    TITLE = 0
    QUESTION = 1  # with its title
    PHRASE = 2  # pairs of a question's words
    ERROR = 3  # runs of three words in a question's error messages
    TAG = 4  # or category
    REPLY = 5
    THREAD = 6  # a thread's number: its replies
    AUTHOR = 7  # a user: their replies


# Added to a text's squared length, so that a text of a word or two is no perfect match.
_PADDING = {Part.TITLE: 1, Part.QUESTION: 10, Part.PHRASE: 20, Part.ERROR: 4, Part.TAG: 0, Part.REPLY: 30}


def days(times: pl.Series) -> Floats:
    return np.asarray(times.dt.epoch("ms").to_numpy() / 86_400_000)


def question_terms(
    titles: Sequence[str | None], texts: Sequence[str], tags: Sequence[Sequence[str]], language: str
) -> dict[Part, Terms]:
    """`texts` are from `own_text`."""
    whole = word_terms((text[:_LONGEST_QUESTION] for text in texts), language)
    headings = (title or text.strip()[:100] for title, text in zip(titles, texts, strict=True))
    return {
        Part.TITLE: word_terms(headings, language),
        Part.QUESTION: whole,
        Part.PHRASE: whole.runs(2),
        Part.ERROR: word_terms(map(error_text, texts), language).runs(3),
        Part.TAG: name_terms(tags),
    }


@dataclass(frozen=True)
class Index:
    """A row a post. An edit adds a row, and the row that it replaces is as if posted at the end of time."""

    language: str
    postings: Postings = field(default_factory=Postings)
    ids: pl.Series = field(default_factory=lambda: pl.Series("id", [], pl.String))
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, _ROW))
    # The id of each thread by its number, and its question's row, or -1 while it has none.
    threads: list[str] = field(default_factory=list)
    questions: Integers = field(default_factory=lambda: np.empty(0, np.int64))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {thread: number for number, thread in enumerate(self.threads)}

    @cached_property
    def posted(self) -> Floats:
        return np.ascontiguousarray(self.rows["posted"])

    @cached_property
    def thread(self) -> Integers:
        return self.rows["thread"].astype(np.int64)

    @cached_property
    def asked(self) -> Floats:
        return np.where(self.questions < 0, np.inf, self.posted[self.questions])

    @cached_property
    def _earliest_from(self) -> Floats:
        return np.minimum.accumulate(self.posted[::-1])[::-1].copy()

    def end_at(self, time: float) -> int:
        """No row from this one on was posted before `time`."""
        return int(self._earliest_from.searchsorted(time))

    def without(self, ids: Sequence[str]) -> Self:
        rows = self.rows.copy()
        rows["posted"][self.ids.is_in(ids).to_numpy()] = np.inf
        return replace(self, rows=rows)

    def with_posts(self, posts: pl.DataFrame) -> Self:
        """`posts` have `COLUMNS`, and are not here yet."""
        posts, first, numbers = posts.sort("created", "id"), len(self.rows), dict(self.numbers)
        texts = [own_text(title, body) for title, body in posts["title", "body"].iter_rows()]
        new = np.empty(posts.height, _ROW)
        new["thread"] = [
            numbers.setdefault(id, len(numbers)) for id in posts["parent_id"].fill_null(posts["id"])
        ]
        new["author"] = [NOBODY if author is None else hashed(author) for author in posts["author"]]
        new["posted"], new["size"] = days(posts["created"]), [len(text) for text in texts]

        is_question = posts["parent_id"].is_null().to_numpy()
        asking, replying = np.flatnonzero(is_question), np.flatnonzero(~is_question)
        asked = posts[asking]
        tags = [
            [*tags, *filter(None, [category])] for tags, category in asked["tags", "category"].iter_rows()
        ]
        parts = question_terms(asked["title"].to_list(), [texts[at] for at in asking], tags, self.language)
        replies = word_terms((texts[at][:_LONGEST_REPLY] for at in replying), self.language)
        signed = replying[new["author"][replying] != NOBODY]
        added = [
            *(_entries(part, terms, first + asking) for part, terms in parts.items()),
            _entries(Part.REPLY, replies, first + replying),
            entries(Part.THREAD, new["thread"][replying], first + replying),
            entries(Part.AUTHOR, new["author"][signed], first + signed),
        ]
        postings = self.postings.copy()
        postings.add(np.concatenate(added))
        questions = np.append(self.questions, np.full(len(numbers) - len(self.threads), -1))
        questions[new["thread"][asking]] = first + asking
        ids, rows = pl.concat([self.ids, posts["id"]]), np.concatenate([self.rows, new])
        return type(self)(self.language, postings, ids, rows, list(numbers), questions)

    def to_state(self) -> State:
        return {
            "language": self.language,
            "postings": self.postings.merged(),
            "rows": pl.DataFrame(self.rows).with_columns(self.ids),
            "threads": pl.DataFrame({"id": pl.Series(self.threads, dtype=pl.String), "row": self.questions}),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        rows, threads = state["rows"], state["threads"]
        table = rows.drop("id").to_numpy(structured=True)
        postings = Postings(state["postings"])
        return cls(
            state["language"], postings, rows["id"], table, threads["id"].to_list(), threads["row"].to_numpy()
        )


def _entries(part: Part, terms: Terms, rows: Integers) -> Integers:
    """Each text is of about unit length. A weight is kept as its root, which suits so few bits."""
    distinct, weights = terms.counted()
    lengths = np.sqrt(np.bincount(distinct.texts, weights**2) + _PADDING[part])
    roots = np.sqrt(weights / lengths[distinct.texts])
    return entries(part, distinct.terms, rows[distinct.texts], np.rint(roots * FULL_WEIGHT).astype(np.int64))
