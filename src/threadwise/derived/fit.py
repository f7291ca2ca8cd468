"""One fit in progress: what it was asked for, the posts that it reads, and what it has made so far."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.posts import SCHEMA, TimeLike, between, in_threads, to_time
from threadwise.store.catalogue import Generation
from threadwise.store.database import Store
from threadwise.store.lineage import Lineage
from threadwise.topics.corpus import Corpus
from threadwise.topics.settings import TopicSettings

Value = TypeVar("Value")
# Of a larger community, models of replies learn from the newest and the labelled threads.
MOST_BODIES = 200_000
_THREADED = ["id", "parent_id", "author", "created"]
# Needed only until the words and tags have been read.
FOR_READING = ["tags", "category", "position", "changed"]
_CARRIED = ["score", "accepted", "title", "is_answer", "site", *FOR_READING]


@dataclass(frozen=True)
class FitOptions:
    """All that decides what a fit gives."""

    settings: TopicSettings = field(default_factory=TopicSettings)
    since: TimeLike | None = None
    until: TimeLike | None = None
    embeddings: bool = False
    # Whether questions are compared by sentence vectors, as well as by words.
    vectors: bool = True

    @classmethod
    def from_json(cls, options: dict[str, Any] | None) -> Self:
        settings = dict(options or {})
        own = {
            name: settings.pop(name)
            for name in ("since", "until", "embeddings", "vectors")
            if name in settings
        }
        return cls(TopicSettings(**settings), **own)

    def to_json(self) -> dict[str, Any]:
        since, until = (time and to_time(time).isoformat() for time in (self.since, self.until))
        own = {"since": since, "until": until, "embeddings": self.embeddings, "vectors": self.vectors}
        return asdict(self.settings) | own

    @property
    def window(self) -> pl.Expr:
        """On a frame from `in_threads`: what was posted before `until`, in threads asked from `since` on."""
        return between("asked", self.since, None) & between("posted", None, self.until)


class Detached(NamedTuple, Generic[Value]):
    """A copy of a saved model that no reader shares."""

    as_saved: Value
    # Has it take in the changes since, and gives it.
    caught_up: Callable[[], Value]


@dataclass
class Fit:
    """Posts are read after `start`, so whatever changes meanwhile is taken in again once it has ended."""

    store: Store
    start: Generation
    options: FitOptions
    threads: int | None = None
    cluster: str | None = None
    # What the topics go on from, unless they start over.
    lineage: Lineage | None = None
    # The last fit's router, unless it is to be trained again.
    router: Detached[Any] | None = None
    made: dict[str, Any] = field(default_factory=dict)
    # What the user should know of each model.
    notes: list[str] = field(default_factory=list)
    # The words and tags of `posts`, once the topics have read them.
    corpus: Corpus | None = None

    def let_go_of_posts(self) -> None:
        """For the last kind that reads them, since they are most of a large fit's memory."""
        self.posts = self.posts_with_text = self.posts.clear()
        self.corpus = None

    @cached_property
    def posts(self) -> pl.DataFrame:
        """Those in the window, as `in_threads` gives them, but with no bodies and their own tags alone."""
        newest = self.store.require_newest()
        stored = pl.concat(self.store.batches([*_THREADED, *_CARRIED], size=100_000), rechunk=False)
        posts = in_threads(stored.select(_THREADED).with_row_index("row"))
        # A column at a time, since two copies of them all would be the peak of a large fit's memory.
        rows, stored = posts.drop_in_place("row"), stored.drop(_THREADED)
        for name in _CARRIED:
            posts = posts.with_columns(stored.drop_in_place(name).rechunk().gather(rows))
        if posts.is_empty():
            raise ThreadwiseError("Every post is a reply to a missing question. Import the questions too.")
        chosen = posts.filter(self.options.window) if self.options.since or self.options.until else posts
        if chosen.is_empty():
            raise ThreadwiseError(
                f"No posts fall in those dates. They run from {posts['posted'][0]:%F} to {newest:%F}."
            )
        return chosen.drop("created")

    @cached_property
    def posts_with_text(self) -> pl.DataFrame:
        """`posts` with every column. Of a large community, only the labelled threads and the newest."""
        posts = self.posts
        labelled = posts["thread"].filter(posts["is_answer"].is_not_null())
        newest = posts["asked"] >= posts["posted"][-min(MOST_BODIES, posts.height)]
        ids = posts["id"].filter(newest | posts["thread"].is_in(labelled.implode()))
        return in_threads(self.store.get(ids, [*SCHEMA, "site"]))
