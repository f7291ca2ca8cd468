"""A community's database as one file, and the way back."""

import os
import secrets
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.store.changes import delete_posts, last_change
from threadwise.store.connections import Connections
from threadwise.store.erasures import Erasures
from threadwise.store.outbox import ASKS_SENT

# What was erased stays erased, what was sent stays sent, and whoever signed out stays out.
_KEPT_TABLES = ("erased_users", "erased_posts", "deleted_posts", "outbox", "sign_outs")


def write_backup(database: Connections, path: Path) -> None:
    """An earlier file of that name is replaced only once the new one is whole."""
    if not path.parent.is_dir():
        raise NotFoundError(f"There is no folder {path.parent} to write {path.name} in.")
    if path.is_dir() or path.resolve().parent == database.path.resolve().parent:
        raise ThreadwiseError(f"Cannot write a backup to {path}. Name a file outside the community's folder.")
    with TemporaryDirectory(prefix=".backup-", dir=path.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(0o600)
        database.copy_to(draft)
        with closing(sqlite3.connect(draft)) as copy, copy:
            copy.execute("DELETE FROM saved_models")
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def restore_backup(database: Connections, path: Path) -> None:
    """Replace all that the database holds in one transaction, less what has been erased since the backup."""
    if not path.is_file():
        raise NotFoundError(f"There is no file {path}.")
    with TemporaryDirectory(prefix="threadwise-") as scratch:
        copy = Path(shutil.copyfile(path, Path(scratch, path.name)))
        _check(copy, path)
        with database.transaction(attach=copy):
            same = database.value("SELECT 1 FROM main.community JOIN other.community USING (identity)")
            if (last := last_change(database)) and not same:
                raise ThreadwiseError(
                    f"{path} is a backup of another community than the one in {database.path.parent}. "
                    "Restore it into a new folder with -C."
                )
            query = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            for table in database.column(query):
                if table not in _KEPT_TABLES:
                    database.execute(f"DELETE FROM main.{table}")
                database.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM other.{table}")
            database.execute(
                f"INSERT OR IGNORE INTO asks SELECT question, author, tried, until FROM ({ASKS_SENT})"
            )
            database.execute("UPDATE changes SET last = max(last, ?) + 1", last)
            database.execute("UPDATE community SET epoch = ?", secrets.token_hex(8))
            database.execute("DELETE FROM saved_models")
            query = "SELECT id FROM posts WHERE id IN deleted_posts OR parent_id IN deleted_posts"
            delete_posts(database, database.column(query), last_change(database))
            if (erasures := Erasures(database)).any():
                erasures.apply_again()
                erasures.erase_quotations()


def _check(copy: Path, original: Path) -> None:
    """Opening it also brings it up to this format."""
    backup = Connections(copy)
    try:
        is_sound = backup.value("PRAGMA quick_check") == "ok" and backup.value("SELECT 1 FROM community")
    except (ThreadwiseError, sqlite3.Error):
        is_sound = False
    finally:
        backup.close()
    if not is_sound:
        raise ThreadwiseError(
            f"Nothing was restored, because {original} is damaged, is from a newer Threadwise, or was not "
            "made by `threadwise backup`."
        )
