"""Transactions on one SQLite file, from any thread, with its failures put in a user's words."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.retrying import retried
from threadwise.store.schema import FORMAT_VERSION, migrate, stored_version

WAIT_SECONDS = 60.0

_DAMAGED = "is damaged ({error}). Restore a backup, or import the posts, into a new folder."
_UNWRITABLE = "cannot be written ({error}). Check the folder's permissions."
_NO_ROOM = (
    "could not be written ({error}), and the unfinished change was undone. Check the disk's free space."
)
_ADVICE = {
    sqlite3.SQLITE_BUSY: "is being written by another command. Try again when that has finished.",
    sqlite3.SQLITE_FULL: _NO_ROOM,
    sqlite3.SQLITE_IOERR: _NO_ROOM,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: _UNWRITABLE,
}


class _LogInUseError(ThreadwiseError):
    pass


class _Held(threading.local):
    reading: sqlite3.Connection | None = None
    writing: sqlite3.Connection | None = None


class Connections:
    """The file is opened, and brought up to this format, when it is first used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Each with the file that it has open, which may since have been replaced.
        self._idle: list[tuple[sqlite3.Connection, int]] = []
        self._held = _Held()
        self._migrated_copy: TemporaryDirectory[str] | None = None
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    def create(self) -> None:
        """Make the database, unless it is there."""
        with suppress(NotFoundError), self._borrowed():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained(), closing(_open(self.path, "mode=rwc")) as connection:
            connection.execute("PRAGMA page_size = 16384")
            _execute_when_free(connection, "PRAGMA journal_mode = WAL")
            self._migrate(connection)

    def is_writable(self) -> bool:
        return os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(query, parameters).fetchall()

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        """The first cell, or None."""
        return next(iter(self.column(query, *parameters)), None)

    def execute(self, statement: str, *parameters: object) -> int:
        """Write, and say how many rows that changed."""
        with self.transaction() as connection:
            return connection.execute(statement, parameters).rowcount

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """This thread's transaction or snapshot if it holds one, and otherwise a new snapshot."""
        if held := self._held.writing or self._held.reading:
            with self._explained():
                yield held
        else:
            with self._borrowed() as connection:
                connection.execute("BEGIN")
                yield connection

    @contextmanager
    def snapshot(self, *, fresh: bool = False) -> Iterator[None]:
        """A `fresh` one is of now, even within an older one."""
        outer = self._held.reading
        self._held.reading = None if fresh else outer
        try:
            with self.reading() as connection:
                # SQLite fixes the snapshot at the first read, not at BEGIN.
                connection.execute("SELECT last FROM changes").fetchall()
                self._held.reading = connection
                yield
        finally:
            self._held.reading = outer

    @contextmanager
    def transaction(
        self, wait: float | None = None, *, attach: Path | None = None
    ) -> Iterator[sqlite3.Connection]:
        """The one write transaction, committed if the block ends without an error. An inner one joins it.

        It waits `wait` seconds for its turn. `attach` is another database to have in it, as `other`.
        """
        if self._held.writing:
            yield self._held.writing
            return
        with self._borrowed() as connection:
            if attach:
                connection.execute("ATTACH ? AS other", (str(attach),))
            try:
                _execute_when_free(connection, "BEGIN IMMEDIATE", wait)
                self._held.writing = connection
                yield connection
                connection.execute("COMMIT")
            finally:
                self._held.writing = None
                if attach:
                    connection.rollback()
                    connection.execute("DETACH other")

    def copy_to(self, path: Path) -> None:
        """Write the database as it is at one moment, without its free pages, to a new or empty file."""
        with self._borrowed() as connection:
            connection.execute("VACUUM INTO ?", (str(path),))

    def scrub(self) -> None:
        with self._borrowed() as connection:
            _execute_when_free(connection, "VACUUM")

            def empty_log(_: int) -> None:
                if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise _LogInUseError(
                        f"Another command is still reading {self.path}, so its log could not be emptied. "
                        "Run this again when that has finished."
                    )

            _when_free(empty_log, None)

    @contextmanager
    def _borrowed(self) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction."""
        try:
            file = self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            raise self._missing() from None
        with self._explained():
            if any(opened != file for _, opened in self._idle):
                self.close()
            try:
                connection, can_stay = self._idle.pop()[0], True
            except IndexError:
                # One that cannot write takes no locks, and so would never see the owner's later changes.
                can_stay = self.is_writable()
                connection = self._connect() if can_stay else self._connect_to_read()
            try:
                yield connection
            finally:
                connection.rollback()
                if can_stay:
                    self._idle.append((connection, file))
                else:
                    connection.close()

    def _connect(self) -> sqlite3.Connection:
        connection = _open(self.path, "mode=rw")
        try:
            _execute_when_free(connection, "PRAGMA synchronous = FULL")
            # Only some builds of SQLite overwrite what is deleted unless they are told to.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA cache_size = -65536")
            connection.execute("PRAGMA journal_size_limit = 16777216")
            if self._is_older(connection):
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _connect_to_read(self) -> sqlite3.Connection:
        if self._migrated_copy is None:
            # SQLite must make a log to read through, unless a writer has one or it is told that none will.
            has_log = self.path.with_name(f"{self.path.name}-wal").exists()
            connection = _open(self.path, "mode=ro" if has_log else "immutable=1")
            if not self._is_older(connection):
                return connection
            scratch = TemporaryDirectory(prefix="threadwise-")
            with closing(connection), closing(_open(Path(scratch.name, "copy"), "mode=rwc")) as copy:
                connection.backup(copy)
                self._migrate(copy)
            self._migrated_copy = scratch
        return _open(Path(self._migrated_copy.name, "copy"), "immutable=1")

    def _is_older(self, connection: sqlite3.Connection) -> bool:
        version = stored_version(connection)
        if version == 0:
            raise self._missing()
        if version > FORMAT_VERSION:
            raise ThreadwiseError(
                f"{self.path} is in format {version}, from a newer Threadwise; this one reads up to "
                f"format {FORMAT_VERSION}. Upgrade Threadwise to open it."
            )
        return version < FORMAT_VERSION

    def _migrate(self, connection: sqlite3.Connection) -> None:
        _execute_when_free(connection, "BEGIN IMMEDIATE")
        migrate(connection, self.path.parent)
        connection.execute("COMMIT")

    def _missing(self) -> NotFoundError:
        return NotFoundError(
            f"There is no community in {self.path.parent}. Make one with `threadwise import SOURCE` or "
            "`threadwise start`, or name its folder with -C."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if advice := _ADVICE.get(_code(error)):
                raise ThreadwiseError(f"{self.path} {advice.format(error=error)}") from error
            raise


def _open(path: Path, mode: str) -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?{mode}"
    return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False, timeout=1)


def _execute_when_free(connection: sqlite3.Connection, statement: str, wait: float | None = None) -> None:
    # A row left unread would hold its snapshot open, and a later write would be refused for good.
    _when_free(lambda _: connection.execute(statement).fetchall(), wait)


def _when_free(work: Callable[[int], object], wait: float | None) -> None:
    """Wait here rather than in SQLite, which ignores Ctrl-C and does not wait for every kind of lock."""
    retried(work, when=_is_busy, seconds=WAIT_SECONDS if wait is None else wait, wait=0.02)


def _is_busy(error: BaseException) -> bool:
    return isinstance(error, _LogInUseError) or _code(error) == sqlite3.SQLITE_BUSY


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _close_all(connections: list[tuple[sqlite3.Connection, int]]) -> None:
    while connections:
        connections.pop()[0].close()
