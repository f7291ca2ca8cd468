"""From a file, folder, address or data frame to the source that reads it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.posts import conform
from threadwise.sources.local import local_source
from threadwise.sources.packed import Packed
from threadwise.sources.protocol import Source
from threadwise.sources.screening import no_posts_error, require_columns, screen, trimmed, with_marks
from threadwise.sources.tables.options import TableOptions
from threadwise.sources.tables.source import Table
from threadwise.sources.tables.together import Tables, join_up

# A path, a web address, a list of rows, or a data frame of Polars or of any library that speaks Arrow.
SourceLike = str | PathLike[str] | pl.DataFrame | pl.LazyFrame | Any

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://", re.I)
_CREDENTIAL = re.compile(r"[\w-]*(?:key|token|secret|password|sessid|signature)=", re.I)
_OPTIONS = {
    "columns": ("--column", "tables"),
    "tag_separator": ("--tag-separator", "tables"),
    "date_order": ("--date-order", "tables, mail and forum pages"),
    "timezone": ("--timezone", "tables, dumps, mail and forum pages"),
    "encoding": ("--encoding", "tables saved as text, dumps, mail and saved pages"),
}


@dataclass(frozen=True)
class SourceOptions:
    table: TableOptions = field(default_factory=TableOptions)
    max_threads: int | None = None
    tags: Sequence[str] = ()
    include_private: bool = False


def is_address(source: SourceLike) -> bool:
    return isinstance(source, str) and _ADDRESS.match(source) is not None


def name_of(source: SourceLike) -> str:
    """What a source is called in messages, and remembered by."""
    if is_address(source):
        from threadwise.sources.http import parse_url

        address, _, query = str(parse_url(str(source))).partition("?")
        query = "&".join(part for part in query.split("&") if not _CREDENTIAL.match(part))
        return f"{address}?{query}" if query else address
    return str(Path(source).resolve()) if isinstance(source, str | PathLike) else "the data frame"


def recognise_all(
    sources: Sequence[SourceLike], options: SourceOptions, apart: Mapping[str, bool | None]
) -> list[Source]:
    """The readers of one import's sources, some of which may make sense only together.

    `apart` has, by a source's name, what `is_numbered_apart` said after its last import. It keeps the ids of
    replies the same when their file is later read alone.
    """
    readers = [recognise(source, options) for source in sources]
    for source, reader in zip(sources, map(_unpacked, readers), strict=True):
        if isinstance(reader, Table | Tables):
            reader.apart = apart.get(name_of(source))
    join_up([reader for reader in map(_unpacked, readers) if isinstance(reader, Table)])
    if len(readers) < 2:
        return readers
    from threadwise.sources.chat.source import read_together
    from threadwise.sources.mail.files import threaded_together

    return read_together(threaded_together(readers))


def is_numbered_apart(reader: Source) -> bool | None:
    """Whether a source that has been read numbers its replies apart from its questions."""
    inner = _unpacked(reader)
    return inner.apart if isinstance(inner, Table | Tables) else None


def needs_others(reader: Source) -> bool:
    """Whether it makes sense only beside the other tables of its import, as titles do beside their texts."""
    inner = _unpacked(reader)
    return isinstance(inner, Table) and inner.move_openings is not None


def is_dump(reader: Source) -> bool:
    """Whether it holds all that its site had when it was made."""
    return getattr(_unpacked(reader), "is_dump", False)


def reads_all_or_fails(reader: Source) -> bool:
    """Whether its `problems` are only notes on how it was read. Other sources' tell what they left unread."""
    from threadwise.sources.chat.source import Chat
    from threadwise.sources.github.saved import SavedIssues
    from threadwise.sources.mail.files import Archives

    inner = _unpacked(reader)
    if isinstance(inner, Chat):
        return inner.is_whole
    return (
        not inner.notes
        if isinstance(inner, Tables)
        else isinstance(inner, Table | Archives | SavedIssues) or is_dump(inner)
    )


def refuse_idle_options(readers: Sequence[Source], options: SourceOptions) -> None:
    """Raise for an option that none of these sources would heed."""
    heeded = {name for reader in readers for name in getattr(_unpacked(reader), "heeds", ())}
    for name, (option, uses) in _OPTIONS.items():
        if getattr(options.table, name) and name not in heeded:
            raise ThreadwiseError(f"{option} would change nothing here: it is for {uses}. Leave it out.")


def recognise(source: SourceLike, options: SourceOptions) -> Source:
    if is_address(source):
        from threadwise.sources.mail.pipermail import Pipermail
        from threadwise.sources.remote import remote_source

        remote = remote_source(
            str(source),
            max_threads=options.max_threads,
            tags=options.tags,
            include_private=options.include_private,
            options=options.table,
        )
        return replace(remote, options=options.table) if isinstance(remote, Pipermail) else remote
    if options.max_threads is not None or options.tags:
        raise ThreadwiseError("--max-threads and --tag choose what to fetch, so they need a web address.")
    if isinstance(source, str | PathLike):
        return local_source(Path(source), options.table, include_private=options.include_private)
    frame = source if isinstance(source, pl.DataFrame | pl.LazyFrame) else _as_frame(source)
    return Table(name_of(source), lambda reader: reader.frame(frame), options.table)


def read_posts(source: SourceLike) -> pl.DataFrame:
    """A source's posts table, without storing it."""
    parts, marks, names, skipped, problems = [], [], [], Counter[str](), list[str]()
    for batch in recognise(source, SourceOptions()).batches(None):
        posts = conform(batch.posts)
        require_columns(posts, batch.posts.columns)
        parts.append(screen(posts, skipped))
        skipped += batch.skipped
        problems += batch.problems
        marks += [] if batch.accepted_replies is None else [batch.accepted_replies]
        names += [] if batch.names is None else [batch.names]
    if not sum(map(len, parts)):
        raise no_posts_error(name_of(source), skipped, problems)
    posts = pl.concat(parts).unique(["id", "parent_id", "created"], keep="first", maintain_order=True)
    if len(shared := posts.filter(pl.col("id").is_duplicated())["id"]):
        raise ThreadwiseError(f"Two different posts have the id {shared[0]!r}. Give each an id of its own.")
    if marks:
        posts = with_marks(posts, pl.concat(marks))
    return trimmed(posts.update(pl.concat(names).unique("author"), on="author") if names else posts)


def _as_frame(source: Any) -> pl.DataFrame:
    try:
        # In a list of rows, the first reply may come after any number of questions.
        return pl.DataFrame(source, infer_schema_length=None)
    except (TypeError, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0].partition(";")[0]
        raise ThreadwiseError(
            f"This {type(source).__name__} is no path, address or table with one kind of value in each "
            f"column: {cause}."
        ) from error


def _unpacked(reader: Source) -> Source:
    return reader.inner if isinstance(reader, Packed) else reader
