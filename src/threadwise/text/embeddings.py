"""Sentence vectors, kept in a file. Each text is embedded once."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from threadwise.errors import ThreadwiseError
from threadwise.text import encoder

# Raise this with any change of model. A file of another version is emptied.
_VERSION = 2
_BATCH = 128
_SCHEMA = f"""
    DROP TABLE IF EXISTS vectors;
    CREATE TABLE vectors (
        post TEXT NOT NULL, key BLOB NOT NULL, vector BLOB NOT NULL, part TEXT, PRIMARY KEY (post, part)
    );
    CREATE INDEX vectors_by_text ON vectors (key);
    PRAGMA user_version = {_VERSION};
"""


def text_key(*parts: str | None) -> bytes:
    text = "\0".join(part or "" for part in parts)
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()


class Embedder:
    """Unit vectors for texts. Those in the file `kept` are reused; with `keep`, new ones are added to it."""

    def __init__(self, kept: Path, *, keep: bool = True) -> None:
        self._kept = kept
        self._keep = keep

    def __call__(self, posts: Sequence[str], texts: Sequence[str]) -> NDArray[np.float64]:
        """(posts, dimensions), given each post's id and text."""
        keys = [text_key(text) for text in texts]
        vectors: dict[bytes, bytes] = {}
        with self._connect() as database:
            for key in set(keys):
                vectors.update(database.execute("SELECT key, vector FROM vectors WHERE key = ?", (key,)))
        rows = list({key: row for row, key in enumerate(keys) if key not in vectors}.values())
        for start in range(0, len(rows), _BATCH):
            encoder.fetch()
            batch = rows[start : start + _BATCH]
            fresh = zip(batch, encoder.encode([texts[row] for row in batch]), strict=True)
            records = [(posts[row], keys[row], vector.tobytes()) for row, vector in fresh]
            vectors.update(record[1:] for record in records)
            self.put("text", records)
        packed = np.frombuffer(b"".join(vectors[key] for key in keys), np.float16)
        return packed.reshape(-1, encoder.DIMENSIONS).astype(np.float64)

    def get(self, part: str, posts: Sequence[str]) -> list[tuple[str, bytes, bytes]]:
        """The post, the text's key and the vector, for those of these posts that have one of this part."""
        query = """SELECT post, key, vector FROM vectors
            WHERE post IN (SELECT value FROM json_each(?)) AND part = ?"""
        with self._connect() as database:
            return database.execute(query, (json.dumps(posts), part)).fetchall()

    def put(self, part: str, records: Iterable[tuple[str, bytes, bytes]]) -> None:
        if self._keep:
            with self._connect() as database, database:
                rows = [(*record, part) for record in records]
                database.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)

    def posts(self) -> set[str]:
        with self._connect() as database:
            return {post for (post,) in database.execute("SELECT DISTINCT post FROM vectors")}

    def erase(self, posts: Iterable[str]) -> None:
        if self._keep and (gone := list(zip(posts))) and self._kept.exists():
            with self._connect() as database, database:
                database.executemany("DELETE FROM vectors WHERE post = ?", gone)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if self._keep:
            self._kept.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(self._open(self._kept if self._keep or self._kept.exists() else None)) as database:
                yield database
        except sqlite3.DatabaseError as error:
            raise ThreadwiseError(
                f"Cannot use {self._kept} ({error}). It is only a cache: delete it."
            ) from error

    def _open(self, path: Path | None) -> sqlite3.Connection:
        database = sqlite3.connect(path or ":memory:", timeout=60)
        database.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
        if database.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
            if path and not self._keep:
                database.close()
                return self._open(None)
            database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT")
        return database
