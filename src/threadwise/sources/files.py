"""Opening a source's file, gzipped or not, with a progress bar and a limit on how far it expands."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadwise import progress
from threadwise.errors import ThreadwiseError

MAX_EXPANSION = 200
OPENING_BYTES = 4096
_HARMLESS_BYTES = 100_000_000
_GZIP_MAGIC = b"\x1f\x8b"


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_HARMLESS_BYTES, MAX_EXPANSION * packed):
        raise ThreadwiseError(
            f"{path} unpacks to over {MAX_EXPANSION} times its size, which real posts don't. "
            "If you trust it, unpack it yourself and import what it holds."
        )


def first_bytes(path: Path) -> bytes:
    with _open(path, lambda steps: None) as file:
        return file.read(OPENING_BYTES)


@contextmanager
def open_bytes(path: Path) -> Iterator["io.BufferedReader[Any]"]:
    with progress.task(f"Reading {path.name}", path.stat().st_size) as advance, _open(path, advance) as file:
        yield file


@contextmanager
def _open(path: Path, advance: progress.Advance) -> Iterator["io.BufferedReader[Any]"]:
    with path.open("rb") as file, io.BufferedReader(_Unpacked(path, file, advance), 1 << 16) as unpacked:
        yield unpacked


class _Unpacked(io.RawIOBase):
    def __init__(self, path: Path, file: io.BufferedReader, advance: progress.Advance) -> None:
        self._path = path
        self._file = file
        self._content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        self._advance = advance
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._content.readinto(buffer)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ThreadwiseError(f"{self._path} is cut short or damaged ({error}). Get it again.") from error
        position = self._file.tell()
        self._advance(position - self._position)
        self._position = position
        check_expansion(self._path, position, self._content.tell())
        return count


def suffix_of(path: Path) -> str:
    """In lower case, and from before any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
