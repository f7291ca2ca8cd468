"""What every routing method takes and gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Who will answer, or whose answer would be the best.
Goal = Literal["answer", "best"]


@dataclass(frozen=True)
class Question:
    """A question to route. A router may use only posts from strictly before `asked`.

    If it knows a question of this `id` from earlier than that, it takes it to have waited since.
    """

    asked: datetime
    title: str | None = None
    body: str | None = None
    tags: Sequence[str] = ()
    category: str | None = None
    asker: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class Ranking:
    """Users, best first. The asker is never among them."""

    users: list[str]
    scores: NDArray[np.float64]


class Router(Protocol):
    def rank(self, question: Question, limit: int, goal: Goal = "answer") -> Ranking: ...

    def observe(self, posts: pl.DataFrame) -> None:
        """Take in posts, from `in_threads`, that the router has not seen. A frozen model ignores them."""


def questions_of(posts: pl.DataFrame) -> Iterator[Question]:
    """The questions among posts from `in_threads`, in their order."""
    fields = ("asked", "title", "body", "tags", "category", "asker", "id")
    for row in posts.filter(pl.col("parent_id").is_null()).select(fields).iter_rows():
        yield Question(*row)
