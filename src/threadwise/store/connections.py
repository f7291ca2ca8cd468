"""Transactions on one SQLite file, from any thread, with its failures put in a user's words."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from threadwise.errors import ThreadwiseError
from threadwise.retrying import retried

WAIT_SECONDS = 60.0

_DAMAGED = "is damaged ({error}). Restore it from a backup, or import the posts into a new folder."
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


class Connections:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._address = path.resolve().as_uri()
        self._idle: list[sqlite3.Connection] = []
        self._thread = threading.local()
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    def create_file(self) -> None:
        with self._explained():
            connection = sqlite3.connect(self.path, isolation_level=None, timeout=WAIT_SECONDS)
            try:
                connection.execute("PRAGMA page_size = 16384")
                _execute_when_free(connection, "PRAGMA journal_mode = WAL")
            finally:
                connection.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """This thread's snapshot if it holds one, and otherwise a new one."""
        if held := getattr(self._thread, "snapshot", None):
            with self._explained():
                yield held
        else:
            with self.borrowed() as connection:
                connection.execute("BEGIN")
                yield connection

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        outer = getattr(self._thread, "snapshot", None)
        with self.reading() as connection:
            # SQLite fixes the snapshot at the first read, not at BEGIN.
            connection.execute("SELECT last FROM changes").fetchall()
            self._thread.snapshot = connection
            try:
                yield
            finally:
                self._thread.snapshot = outer

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """The one write transaction, committed if the block ends without an error."""
        with self.borrowed() as connection:
            _execute_when_free(connection, "BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    def scrub(self) -> None:
        with self.borrowed() as connection:
            _execute_when_free(connection, "VACUUM")

            def empty_log(_: int) -> None:
                if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise _LogInUseError(
                        f"Another command is still reading {self.path}, so its log could not be emptied. "
                        "Run this again when that has finished."
                    )

            _when_free(empty_log)

    @contextmanager
    def borrowed(self) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction."""
        with self._explained():
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                connection.rollback()
                self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._address}?mode=rw", uri=True, isolation_level=None, check_same_thread=False, timeout=1
        )
        try:
            _execute_when_free(connection, "PRAGMA synchronous = FULL")
            connection.execute("PRAGMA cache_size = -65536")
            connection.execute("PRAGMA journal_size_limit = 16777216")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if advice := _ADVICE.get(_code(error)):
                raise ThreadwiseError(f"{self.path} {advice.format(error=error)}") from error
            raise


def _execute_when_free(connection: sqlite3.Connection, statement: str) -> None:
    _when_free(lambda _: connection.execute(statement))


def _when_free(work: Callable[[int], object]) -> None:
    """Wait here rather than in SQLite, which ignores Ctrl-C and does not wait for every kind of lock."""
    retried(work, when=_is_busy, seconds=WAIT_SECONDS, wait=0.02)


def _is_busy(error: BaseException) -> bool:
    return isinstance(error, _LogInUseError) or _code(error) == sqlite3.SQLITE_BUSY


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _close_all(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()
