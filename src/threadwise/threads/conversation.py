"""Threads laid out post by post: who spoke when, and what each post says."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from threadwise.replies.voices import voices
from threadwise.text.hashes import Rows
from threadwise.threads.evidence import Evidence
from threadwise.threads.post_text import PostTexts
from threadwise.threads.stream import Flags, Floats

_GRAIN = 1 << 20
# This many more English words than others show that a post is English, whatever its thread is in.
_SURE = 2


@dataclass(frozen=True)
class Conversation:
    """Row by row: each question, then its replies in order. Nothing of a row depends on a later one."""

    posts: pl.DataFrame
    # Each has a row for every post, and then one for each run up to a post that `continues` it.
    texts: PostTexts
    evidence: Evidence
    # Each post's row of those two.
    reading: Rows
    # The row at which each post's turn began.
    start: Rows

    @classmethod
    def of(cls, posts: pl.DataFrame, continues: Flags | None = None) -> Self:
        """From a frame from `by_thread`. Each post is read alone until `in_runs`."""
        rows = np.arange(posts.height)
        continues = np.zeros(posts.height, np.bool_) if continues is None else continues
        headings = posts.select(pl.when(pl.col("parent_id").is_null()).then(pl.col("title", "category")))
        texts = PostTexts.of(posts["body"]).with_titles(headings["title"].to_list())
        texts = texts.with_runs(rows[continues].tolist())
        titles, categories = (
            column.to_list() for column in headings[np.append(rows, _starts(continues)[continues])]
        )
        return cls(posts, texts, Evidence.of(texts, titles, categories), rows, rows)

    def in_runs(self, continues: Flags) -> Self:
        """With each post that `continues` a run, as given to `of`, read as all the run so far."""
        reading = np.where(continues, self.posts.height + np.cumsum(continues) - 1, self.row)
        return replace(self, reading=reading, start=_starts(continues))

    @cached_property
    def is_reply(self) -> Flags:
        return self.posts["parent_id"].is_not_null().to_numpy()

    @cached_property
    def row(self) -> Rows:
        return np.arange(self.posts.height)

    @cached_property
    def question(self) -> Rows:
        """The row of each post's question."""
        return np.maximum.accumulate(np.where(self.is_reply, 0, self.row))

    @cached_property
    def opening(self) -> Rows:
        """The row that has all of the question so far, which a run may have added to."""
        return np.maximum.accumulate(np.where(self.start == self.question, self.row, 0))

    @cached_property
    def voice(self) -> Rows:
        """The row of the author's first post in the thread. Each anonymous post is a voice of its own."""
        return voices(self.question, self.posts["author"])

    @cached_property
    def by_asker(self) -> Flags:
        """Replies by the user who asked."""
        return self.is_reply & np.equal(self.voice, self.question)

    @cached_property
    def by_other(self) -> Flags:
        return self.is_reply & ~self.by_asker

    @cached_property
    def roles(self) -> Floats:
        """(posts, 2): `by_asker` and `by_other`, as numbers. A run counts once."""
        begins = self.start == self.row
        return np.column_stack([self.by_asker & begins, self.by_other & begins]).astype(np.float64)

    @cached_property
    def nameless(self) -> Flags:
        """Replies that may be the asker's, since neither they nor the question have an author."""
        unknown = self.posts["author"].is_null().to_numpy()
        return np.asarray(self.is_reply & unknown & unknown[self.question])

    @cached_property
    def foreign(self) -> Flags:
        """Posts that the model cannot read. One too short to tell goes with the thread so far."""
        own = self.evidence.foreignness[self.reading]
        so_far = self.running_sum(own.clip(-_SURE, _SURE)[:, None])[:, 0]
        return np.asarray((own >= 1) | (own > -_SURE) & (so_far > 0.5))

    @cached_property
    def places(self) -> list[list[str]]:
        """The category and the tags of each post's thread."""
        return [
            [f"category {category}"] * bool(category) + [f"tag {tag}" for tag in tags or ()]
            for category, tags in self.posts.select("category", "tags").iter_rows()
        ]

    def running_sum(self, values: Floats) -> Floats:
        """For (posts, columns), the sum over the thread up to and with each post."""
        # Whole numbers add exactly, so other threads of the batch leave no trace in the rounding.
        exact = np.rint(values * _GRAIN).astype(np.int64)
        running = np.cumsum(exact, axis=0)
        return np.asarray((running - (running - exact)[self.question]) / _GRAIN)


def _starts(continues: Flags) -> Rows:
    return np.maximum.accumulate(np.where(continues, 0, np.arange(len(continues))))


def by_thread(posts: pl.DataFrame) -> pl.DataFrame:
    """A frame from `in_threads` with each thread's rows together, in the order asked."""
    first_row = pl.col("row").min().over("thread")
    return posts.with_row_index("row").sort(first_row, maintain_order=True).drop("row")
