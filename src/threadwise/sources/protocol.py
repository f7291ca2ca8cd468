"""What every source gives the store."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol, runtime_checkable

import polars as pl

Cursor = dict[str, Any]
# Whatever in a cursor tells of a post's author or words goes under this key, by the post's id, so that
# the store can leave out those of a forgotten user.
TRACES = "traces"
# Under this key a cursor names the last handover that its source took up.
HANDOVER = "handover"
# The end of a suspension whose length is not told.
UNTIL_LIFTED = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Suspensions:
    """Users who may not post, by their account numbers."""

    until: Mapping[str, datetime]
    # Those whose suspension is over, if it was `UNTIL_LIFTED`. One with an end may be of another kind.
    lifted: Collection[str] = ()
    # Nobody else on the site is suspended.
    is_whole: bool = False


@dataclass(frozen=True)
class Batch:
    """Posts, and what else the source learned while reading them."""

    # Columns of the posts table. One that is left out keeps its stored values.
    posts: pl.DataFrame
    # Rows left out, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    # Threads given in full: a stored post of theirs that `posts` lacks is gone from the source.
    whole_threads: Sequence[str] = ()
    # What went wrong without stopping the import, such as one thread that could not be fetched.
    problems: Sequence[str] = ()
    # Where to resume. It is committed with the batch. A source that gives none is all or nothing.
    cursor: Cursor | None = None
    # Display names (`author`, `author_name`), where the source lists them apart from the posts.
    names: pl.DataFrame | None = None
    # Each question's accepted reply or null (`question`, `reply`), where the source marks it on the question.
    accepted_replies: pl.DataFrame | None = None
    # Posts that the source marks as deleted (`id`, `created`).
    deleted: pl.DataFrame | None = None
    # Links between questions given already (`thread`, `target`, `created`), where they are listed apart.
    links: pl.DataFrame | None = None
    # The posts are Stack Exchange's, where every reply is posted as an answer.
    stack_exchange: bool = False
    # For questions that may be replies after all, the post whose thread each is in if that one is stored.
    maybe_replies: Mapping[str, str] = field(default_factory=dict)
    # It is one of several files that are read as one, and others of them have posts.
    may_be_empty: bool = False
    suspensions: Suspensions | None = None
    # With this batch a first import has the last three months, and only older threads are to come.
    has_recent: bool = False
    # What lets a sync of the same site go on from this source.
    handover: Cursor | None = None


class Source(Protocol):
    @property
    def site(self) -> str | None:
        """The site that these posts belong to, where the source can tell."""

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        """The posts, from the cursor that the last import of this source committed."""


@runtime_checkable
class TakesOver(Protocol):
    def take_over(self, handover: Cursor, cursor: Cursor | None) -> Cursor | None:
        """The cursor that goes on from another source's `handover`. None if that is of another site."""
