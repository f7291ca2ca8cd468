"""The text index as derived data. Its files are in `search/`, in a folder that is named for their epoch."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tantivy import Searcher

from threadwise.derived.indexing import catch_up
from threadwise.derived.kind import Derived, Kind
from threadwise.errors import ThreadwiseError
from threadwise.release import build
from threadwise.retrying import retried
from threadwise.search.index import TextIndex
from threadwise.search.terms import Analyser
from threadwise.store.database import Changes, Store


@dataclass(frozen=True)
class Searchable:
    index: TextIndex
    # It may know of posts that are newer than the reader's snapshot.
    searcher: Searcher
    analyser: Analyser
    # Where the index of a community that cannot be written is, for as long as this is held.
    scratch: TemporaryDirectory[str] | None


class _SearchIndex(Kind[Searchable]):
    name = "search"

    def build(self, derived: Derived) -> Searchable:
        store = derived.store
        folder = kept = _folder(store)
        is_ours = all(os.access(path, os.W_OK) for path in (kept, kept.parent) if path.exists())
        scratch = None if store.is_writable() and is_ours else TemporaryDirectory(prefix="threadwise-")
        if scratch:
            # tantivy takes a lock even to read. Whatever cannot be copied is indexed afresh.
            folder = Path(scratch.name, "search")
            with suppress(OSError):
                shutil.copytree(kept, folder, copy_function=shutil.copyfile)
            with suppress(FileNotFoundError):
                folder.chmod(0o700)
        with suppress(ValueError):
            return self._opened(derived, folder, scratch)
        # It is damaged, or was erased while it was being written.
        derived.require_latest(self)
        _remove(folder)
        try:
            return self._opened(derived, folder, scratch)
        except ValueError as error:
            derived.require_latest(self)
            raise ThreadwiseError(
                f"The search index in {folder} could not be written ({error}). Check the disk's free space."
            ) from error

    def take_in(self, derived: Derived, value: Searchable, changes: Changes) -> Searchable | None:
        with suppress(ValueError):
            searcher, analyser = catch_up(derived, self, value.index)
            return replace(value, searcher=searcher, analyser=analyser)
        return None

    def erase(self, store: Store) -> None:
        # Listed first, so that the index of an epoch that begins meanwhile is not taken for an old one.
        folders = list((store.folder / "search").glob("*"))
        with store.snapshot(fresh=True):
            current = _folder(store)
        for folder in set(folders) - {current}:
            _remove(folder)

    def _opened(self, derived: Derived, folder: Path, scratch: TemporaryDirectory[str] | None) -> Searchable:
        folder.mkdir(parents=True, exist_ok=True)
        # An erasure either is seen here, before a post is written, or ends later and removes the folder.
        if scratch is None:
            self.erase(derived.store)
        derived.require_latest(self)
        index = TextIndex(folder)
        return Searchable(index, *catch_up(derived, self, index), scratch)


SEARCH_INDEX = _SearchIndex()


def discard_index(store: Store) -> None:
    """tantivy only hides what is deleted, and cannot be told to drop it. The next search builds another."""
    _remove(_folder(store))


def _folder(store: Store) -> Path:
    """Another version may read text differently."""
    return store.folder / "search" / f"{store.catalogue.generation().epoch}-{build()}"


def _remove(folder: Path) -> None:
    """Another process may be adding files, or removing them too. It can add none once the folder is gone."""

    def remove(_: int) -> None:
        if folder.is_dir():
            shutil.rmtree(folder)

    retried(remove, when=lambda error: isinstance(error, OSError), seconds=10, wait=0.01)
