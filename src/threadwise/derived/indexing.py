"""Bringing the text index up to the posts, by whichever process comes to it first."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import polars as pl
from tantivy import Searcher

from threadwise import progress
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.language import ENOUGH_QUESTIONS, language_in
from threadwise.posts import IS_QUESTION
from threadwise.search.documents import COLUMNS
from threadwise.search.index import IndexBusyError, Standing, TextIndex, Writing, note_of, standing_of
from threadwise.search.terms import Analyser
from threadwise.store.database import Store

INDEXING = "Indexing posts for search"
_POSTS_AT_ONCE = 2_000
_WAIT_SECONDS = 0.05


def catch_up(derived: Derived, kind: Kind[Any], index: TextIndex) -> tuple[Searcher, Analyser]:
    store = derived.store
    while True:
        searcher = index.latest()
        standing = _trusted(store, searcher)
        if standing and standing.last_change >= store.last_change():
            return searcher, index.analyser(standing.language)
        with suppress(IndexBusyError):
            _write(store, index, lambda: derived.require_latest(kind))
            continue
        with progress.task("Waiting for another command to index the posts") as advance:
            while _is_busy(index):
                derived.require_latest(kind)
                advance(0)
                time.sleep(_WAIT_SECONDS)


def _is_busy(index: TextIndex) -> bool:
    with suppress(IndexBusyError), index.writing():
        return False
    return True


def _trusted(store: Store, searcher: Searcher) -> Standing | None:
    """An index that is ahead of the database is of another copy of it."""
    standing = standing_of(searcher)
    with store.snapshot(fresh=True):
        return standing if standing and standing.last_change <= store.last_change() else None


def _write(store: Store, index: TextIndex, check: Callable[[], None]) -> None:
    """`check` raises if a user has been forgotten meanwhile."""
    with index.writing() as writing:
        searcher = index.latest()
        before = _trusted(store, searcher)
        if before and before.last_change >= store.last_change():
            return
        after = _next_standing(store, before)
        if before and before.language == after.language:
            total, batches = _changed(store, searcher, writing, before.last_change)
        else:
            writing.clear()
            counts = store.counts()
            total, batches = counts.questions + counts.replies, store.batches(COLUMNS, size=_POSTS_AT_ONCE)
        with progress.task(INDEXING, total) as advance:
            for posts in batches:
                check()
                threads = posts["parent_id"].fill_null(posts["id"]).unique()
                titles = dict(store.get(threads, ["id", "title"]).rows())
                writing.add(posts, titles, index.analyser(after.language))
                advance(posts.height)
            writing.commit(after)


def _next_standing(store: Store, before: Standing | None) -> Standing:
    """A young community's language is told again each time that its questions have doubled."""
    if before is None or before.questions < ENOUGH_QUESTIONS:
        ids = store.questions(["id"])["id"]
        if before is None or len(ids) >= 2 * before.questions:
            return Standing(store.last_change(), language_in(store, ids), len(ids))
    return Standing(store.last_change(), before.language, before.questions)


def _changed(
    store: Store, indexed: Searcher, writing: Writing, after: int
) -> tuple[int, Iterable[pl.DataFrame]]:
    """Remove what has changed, and give the posts to add. A new title changes its thread's replies too."""
    changes = store.changes(after)
    questions = store.get(changes.posts.filter(IS_QUESTION)["id"], ["id", "title"])
    retitled = [id for id, title in questions.rows() if note_of(indexed, id) != (title or "")]
    ids = pl.concat(
        [changes.posts["id"], store.threads([*retitled, *changes.deleted], ["id"])["id"]]
    ).unique()
    writing.remove([*changes.deleted, *ids])

    def batches() -> Iterator[pl.DataFrame]:
        for start in range(0, len(ids), _POSTS_AT_ONCE):
            yield store.get(ids.slice(start, _POSTS_AT_ONCE), COLUMNS)

    return len(ids), batches()
