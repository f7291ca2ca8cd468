"""Backing a community up, and restoring it."""

from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from threadwise.services.privacy import Privacy
from threadwise.store.database import Store


@dataclass(frozen=True)
class Restored:
    questions: int
    replies: int
    refitted: bool
    notes: list[str]


class Backups:
    def __init__(self, store: Store, privacy: Privacy) -> None:
        self._store, self._privacy = store, privacy

    def backup(self, out: str | PathLike[str]) -> None:
        """Write the posts and all that people decided to one file, which only its owner can read."""
        self._store.back_up(Path(out))

    def restore_backup(self, backup: str | PathLike[str]) -> Restored:
        """Make the community what it was at a backup, less what has been erased since, and fit it again."""
        store, notes = self._store, list[str]()
        is_new = not store.folder.exists()
        try:
            store.create().restore(Path(backup))
        except BaseException:
            store.discard_if_unused()
            if is_new:
                with suppress(OSError):
                    store.folder.rmdir()
            raise
        refitted, counts = self._privacy.rebuild(notes), store.counts()
        return Restored(counts.questions, counts.replies, refitted, notes)
