"""Finding a dump's posts and users, and turning their rows into batches."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from pathlib import Path, PurePosixPath

import polars as pl

from threadwise import progress
from threadwise.ahead import one_ahead
from threadwise.errors import ThreadwiseError
from threadwise.posts import TIME, to_table
from threadwise.sources.dump.xml_rows import Row, read_rows
from threadwise.sources.files import open_bytes
from threadwise.sources.protocol import Batch, Cursor
from threadwise.sources.stack_exchange_rows import SITE, posts_batch
from threadwise.sources.tables.dates import in_utc
from threadwise.sources.tables.options import AS_WRITTEN, TableOptions

# Best first: where both are there, the second also says what was deleted.
_POSTS_FILES = ("postswithdeleted.xml", "posts.xml")
_USERS_FILE, _LINKS_FILE = "users.xml", "postlinks.xml"
_CHUNK_BYTES = 1 << 18
_BATCH_CHUNKS = 32
_POST_ATTRIBUTES = {
    "id": b"Id",
    "post_type": b"PostTypeId",
    "parent_id": b"ParentId",
    "accepted_reply": b"AcceptedAnswerId",
    "author": b"OwnerUserId",
    "author_name": b"OwnerDisplayName",
    "created": b"CreationDate",
    "score": b"Score",
    "title": b"Title",
    "body": b"Body",
    "tags": b"Tags",
    "closed": b"ClosedDate",
    "deleted": b"DeletionDate",
}
_USER_ATTRIBUTES = {"author": b"Id", "author_name": b"DisplayName"}
_LINK_ATTRIBUTES = {"thread": b"PostId", "target": b"RelatedPostId", "created": b"CreationDate"}


@dataclass(frozen=True)
class Dump:
    """`posts`, `users` and `links` are each an XML file or a .7z. One archive usually holds them all."""

    posts: Path
    users: Path | None
    site: str | None
    options: TableOptions
    links: Path | None = None
    heeds = ("timezone", "encoding")
    is_dump = True

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        return one_ahead(self._read())

    def _read(self) -> Generator[Batch]:
        # An archive has its links first, and they must follow their posts.
        links: list[pl.DataFrame] = []
        for path in filter(None, (self.posts, self.users, self.links)):
            for name, table, chunks in self._files(path):
                encoding = self.options.encoding
                if table == _USERS_FILE:
                    for rows in _frames(read_rows(chunks, name, ("users",), encoding), _USER_ATTRIBUTES):
                        yield Batch(to_table([]), names=rows.drop("line"))
                elif table == _LINKS_FILE:
                    links += _frames(read_rows(chunks, name, ("postlinks",), encoding), _LINK_ATTRIBUTES)
                else:
                    for rows in _frames(
                        read_rows(chunks, name, ("posts", "postswithdeleted"), encoding), _POST_ATTRIBUTES
                    ):
                        yield posts_batch(_typed(rows, name, self.options.timezone), self.site)
        for rows in links:
            yield Batch(to_table([]), links=rows.with_columns(_time(self.options.timezone)))

    def _files(self, path: Path) -> Iterator[tuple[str, str, Iterable[bytes]]]:
        if path.suffix.lower() != ".7z":
            with open_bytes(path) as file:
                table = {self.users: _USERS_FILE, self.links: _LINKS_FILE}.get(path, "")
                yield str(path), table, iter(lambda: file.read(_CHUNK_BYTES), b"")
            return
        from threadwise.sources.dump.archive import member_sizes, stream_members

        sizes = member_sizes(path)
        posts, users = _named(sizes, _POSTS_FILES), _named(sizes, [_USERS_FILE])
        if path == self.posts and not posts:
            raise ThreadwiseError(
                f"{path} holds no Posts.xml, so it is not a Stack Exchange dump of posts. "
                "If it holds other files of posts, unpack it and import those."
            )
        wanted = [name for name in (posts, users, _named(sizes, [_LINKS_FILE])) if name]
        with progress.task(f"Reading {path.name}", sum(sizes[name] for name in wanted)) as advance:
            for name, items in groupby(stream_members(path, wanted, _CHUNK_BYTES), lambda item: item[0]):
                yield f"{name} in {path}", name.lower(), _counted(items, advance)


def dump_source(path: Path, options: TableOptions = AS_WRITTEN) -> Dump | None:
    """The dump in this .7z, XML file or folder, or None for a folder that holds none."""
    if path.is_dir():
        posts = _named([file.name for file in path.iterdir()], _POSTS_FILES)
        return dump_source(path / posts, options) if posts else None
    if path.suffix.lower() == ".7z":
        # The largest site comes as one archive for each table.
        others = (
            path.with_name(path.name.replace("-Posts.", f"-{table}.")) for table in ("Users", "PostLinks")
        )
        users, links = (other if other != path and other.is_file() else None for other in others)
        return Dump(path, users, _site(path.stem), options, links)
    if not _named([path.name], _POSTS_FILES):
        return Dump(path, None, None, options)
    files = [file.name for file in path.parent.iterdir()]
    beside = (_named(files, [table]) for table in (_USERS_FILE, _LINKS_FILE))
    users, links = (path.parent / name if name else None for name in beside)
    return Dump(path, users, _site(path.resolve().parent.name), options, links)


def _named(files: Iterable[str], names: Sequence[str]) -> str | None:
    by_name = {PurePosixPath(file).name.lower().removesuffix(".gz"): file for file in files}
    return next((by_name[name] for name in names if name in by_name), None)


def _site(name: str) -> str | None:
    found = SITE.fullmatch(name.lower().removesuffix("-posts"))
    return found[0] if found else None


def _counted(items: Iterable[tuple[str, bytes]], advance: progress.Advance) -> Iterator[bytes]:
    for _, chunk in items:
        advance(len(chunk))
        yield chunk


def _frames(parsed: Iterable[list[Row]], attributes: dict[str, bytes]) -> Iterator[pl.DataFrame]:
    """Frames of these attributes as text, and of each row's `line`."""
    columns: dict[str, list[str | None]] = {name: [] for name in attributes}
    lines: list[object] = []

    def frame() -> pl.DataFrame:
        text = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
        # Old dumps write a null as an empty attribute.
        return text.select(pl.when(pl.all() != "").then(pl.all()), line=pl.Series(lines, dtype=pl.Int64))

    for count, rows in enumerate(parsed, 1):
        for name, attribute in attributes.items():
            columns[name] += map(Row.get, rows, repeat(attribute))
        lines += [row.sourceline for row in rows]
        if count % _BATCH_CHUNKS == 0:
            yield frame()
            columns, lines = {name: [] for name in attributes}, []
    if lines:
        yield frame()


def _time(zone: str | None) -> pl.Expr:
    created = pl.col("created").str.strip_suffix("Z").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", strict=False)
    time = created.cast(TIME)
    if zone:
        time = pl.when(pl.col("created").str.ends_with("Z")).then(time).otherwise(in_utc(created, zone))
    return time


def _typed(rows: pl.DataFrame, name: str, zone: str | None) -> pl.DataFrame:
    typed = rows.with_columns(
        _time(zone),
        pl.col("score").cast(pl.Int64, strict=False),
        pl.col("tags").str.extract_all(r"[^<>|]+").fill_null([]),
        pl.col("closed", "deleted").is_not_null(),
    )
    for column, kind in (("created", "date"), ("score", "whole number")):
        if typed[column].null_count() > rows[column].null_count():
            row = rows.filter(typed[column].is_null() & rows[column].is_not_null()).row(0, named=True)
            raise ThreadwiseError(
                f"{name}, post {row['id']} on line {row['line']}: {_POST_ATTRIBUTES[column].decode()} "
                f"{row[column][:60]!r} is not a {kind}. Correct it, or download the dump again."
            )
    return typed
