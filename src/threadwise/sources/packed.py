"""A zip or tar archive, unpacked into a temporary folder and read as that folder would be."""

import gzip
import os
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from threadwise.errors import ThreadwiseError
from threadwise.sources.files import check_expansion
from threadwise.sources.protocol import Batch, Cursor, Source

MAX_MEMBERS = 200_000
# Only workbooks have these.
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml"}


class _Member(NamedTuple):
    name: str
    size: int
    modified: float
    open: Callable[[], IO[bytes] | None]


def is_packed(path: Path, opening: bytes) -> bool:
    if not opening.startswith((b"PK\3\4", b"PK\5\6")):
        return opening[257:262] == b"ustar"
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        return False
    with _explained(path), zipfile.ZipFile(path) as archive:
        return _WORKBOOK_PARTS.isdisjoint(archive.namelist())


class Packed:
    """`inner` reads the folder, which goes once it has, or when this is let go of."""

    def __init__(self, path: Path, recognise: Callable[[Path], Source]) -> None:
        self._path = path
        self._scratch = TemporaryDirectory(prefix="threadwise-")
        # A dump's folder is named after its site.
        self._folder = Path(
            self._scratch.name, Path(path.stem.removesuffix(".tar")).name.strip(".") or "files"
        )
        try:
            self._folder.mkdir()
            with _explained(path):
                self._unpack()
            with self._under_own_name():
                self.inner = recognise(self._folder)
                self.site = self.inner.site
        except BaseException:
            self._scratch.cleanup()
            raise

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        with self._scratch, self._under_own_name():
            for batch in self.inner.batches(cursor):
                yield replace(batch, problems=list(map(self._renamed, batch.problems)))

    def _unpack(self) -> None:
        packed, unpacked = self._path.stat().st_size, 0
        for count, member in enumerate(_members(self._path), 1):
            check_expansion(self._path, packed, unpacked := unpacked + member.size)
            if count > MAX_MEMBERS:
                raise ThreadwiseError(f"{self._path} holds over {MAX_MEMBERS:,} files. Unpack it yourself.")
            # No name may lead out of the folder, on any system.
            name = PurePosixPath(member.name.replace("\\", "/").replace(":", "_"))
            parts = [part for part in name.parts if part.strip("./ ")]
            if not parts or "__MACOSX" in parts or parts[-1].startswith("._"):
                continue
            file = self._folder.joinpath(*parts)
            file.parent.mkdir(parents=True, exist_ok=True)
            if content := member.open():
                with content, file.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
                # "Yesterday" on a saved page counts from this.
                os.utime(file, (member.modified, member.modified))
                # A gzipped member expands again, which counts against the whole archive.
                with gzip.open(file) as inner, suppress(gzip.BadGzipFile, EOFError, zlib.error):
                    while block := inner.read(1 << 20):
                        check_expansion(self._path, packed, unpacked := unpacked + len(block))

    @contextmanager
    def _under_own_name(self) -> Iterator[None]:
        try:
            yield
        except ThreadwiseError as error:
            raise type(error)(self._renamed(str(error))) from error

    def _renamed(self, message: str) -> str:
        return message.replace(str(self._folder), str(self._path))


def _members(path: Path) -> Iterator[_Member]:
    """Plain files only: no links or devices. Neither library reads past the size that a member states."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip:
        with zipfile.ZipFile(path) as archive:
            check_expansion(path, path.stat().st_size, sum(item.file_size for item in archive.infolist()))
            for item in archive.infolist():
                if item.flag_bits & 1:
                    raise ThreadwiseError(
                        f"{path} needs a password. Unpack it yourself and import the folder."
                    )
                if not item.is_dir():
                    modified = time.mktime((*item.date_time, 0, 0, -1))
                    yield _Member(item.filename, item.file_size, modified, partial(archive.open, item))
    else:
        with tarfile.open(path) as tape:
            for entry in tape:
                opener = partial(tape.extractfile, entry) if entry.isfile() else lambda: None
                yield _Member(entry.name if entry.isfile() else "", entry.size, entry.mtime, opener)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, ValueError) as error:
        raise ThreadwiseError(f"{path} is cut short or damaged ({error}). Download it again.") from error
    except (NotImplementedError, OSError, OverflowError) as error:
        raise ThreadwiseError(f"{path} cannot be unpacked ({error}). Unpack it yourself.") from error
