"""Finding the dump of the database in a backup, and opening it as a stream."""

import gzip
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from threadwise.errors import ThreadwiseError
from threadwise.sources.files import check_expansion, first_bytes, open_bytes

_NAMES = ("dump.sql.gz", "dump.sql")
_MEMBER = re.compile(rb"(?<![\w.-])dump\.sql(?:\.gz)?\0")
_BLOCK_BYTES = 8 << 20
_TAR_BUFFER_BYTES = 1 << 16


def find_backup(path: Path) -> Path | None:
    """The file that is a backup, or that an unpacked one keeps its database in."""
    if path.is_dir():
        return next((path / name for name in _NAMES if (path / name).is_file()), None)
    opening = first_bytes(path)
    if opening.startswith(b"PGDMP"):
        raise ThreadwiseError(
            f"{path} is in PostgreSQL's own format. Turn it into text with `pg_restore -f dump.sql`."
        )
    if _is_tar(opening):
        return path if _MEMBER.search(opening) else None
    return path if re.match(rb"\W*PostgreSQL database (cluster )?dump\s", opening) else None


def dump_blocks(path: Path) -> Iterator[bytes]:
    """The dump's text. Of an archive, nothing is unpacked to disk, and the uploads after it are not read."""
    size, unpacked = path.stat().st_size, 0
    try:
        with _reader(path) as read:
            while block := read(_BLOCK_BYTES):
                check_expansion(path, size, unpacked := unpacked + len(block))
                yield block
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ThreadwiseError(f"{path} is cut short or damaged ({error}). Download it again.") from error


@contextmanager
def _reader(path: Path) -> Iterator[Callable[[int], bytes]]:
    with open_bytes(path) as file:
        if not _is_tar(first_bytes(path)):
            yield file.read
            return
        with tarfile.open(fileobj=file, mode="r|", bufsize=_TAR_BUFFER_BYTES) as archive:
            found = (one for one in archive if one.isfile() and PurePosixPath(one.name).name in _NAMES)
            if not (member := next(found, None)) or not (dump := archive.extractfile(member)):
                raise ThreadwiseError(f"{path} holds no {_NAMES[0]}, so it is not a Discourse backup.")
            yield gzip.GzipFile(fileobj=dump).read if member.name.endswith(".gz") else dump.read


def _is_tar(opening: bytes) -> bool:
    return opening[257:262] == b"ustar"
