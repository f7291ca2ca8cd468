"""From a file or folder to the source that reads it."""

import re
from pathlib import Path

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.sources.files import OPENING_BYTES, first_bytes, suffix_of
from threadwise.sources.packed import Packed, is_packed
from threadwise.sources.postgres.files import find_backup
from threadwise.sources.protocol import Source
from threadwise.sources.tables.options import TEXT_OPTIONS, TYPED_OPTIONS, TableOptions
from threadwise.sources.tables.readers import TableReader
from threadwise.sources.tables.source import Table
from threadwise.sources.tables.together import Tables
from threadwise.sources.unread import refuse_by_name

_XML_DUMP = re.compile(rb"(?:\s|<\?xml.*?\?>|<!--.*?-->)*<(?:!DOCTYPE )?posts", re.I | re.S)
_KINDS = (
    "a Stack Exchange dump, a table (CSV, TSV, xlsx, JSON Lines, Parquet), mail, a chat's export "
    "or saved forum threads"
)
_BY_SUFFIX = {
    ".parquet": TableReader.parquet,
    **dict.fromkeys((".xlsx", ".ods"), TableReader.workbook),
    **dict.fromkeys((".csv", ".tsv", ".tab"), TableReader.delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), TableReader.json),
}


def local_source(path: Path, options: TableOptions, *, include_private: bool) -> Source:
    if not path.exists():
        hint = (
            " For a site, start with https://."
            if re.match(r"[\w-]+(\.[\w-]+)*\.(com|org|net|io)\b(?!\.)", str(path))
            else ""
        )
        raise NotFoundError(f"There is no file or folder {path}.{hint}")
    if path.is_dir() or find_backup(path) or not is_packed(path, first_bytes(path)):
        return _unpacked_source(path, options, include_private)

    def contents(folder: Path) -> Source:
        while folder.is_dir() and len(inside := [*folder.glob("[!.]*")]) == 1:
            folder = inside[0]
        if folder.is_file() and is_packed(folder, first_bytes(folder)):
            raise ThreadwiseError(f"{path} holds another archive. Unpack it, and import that one.")
        return _unpacked_source(folder, options, include_private)

    return Packed(path, contents)


def _unpacked_source(path: Path, options: TableOptions, include_private: bool) -> Source:
    if backup := find_backup(path):
        from threadwise.sources.discourse.backup.source import Backup

        return Backup(backup, include_private)
    opening = b"" if path.is_dir() else first_bytes(path)
    plain = _plain(opening)
    if path.is_file() and not plain and len(opening) < OPENING_BYTES:
        raise ThreadwiseError(f"{path} is empty. Save or download it again.")
    refuse_by_name(path)
    if path.is_file() and (table := _table(path, opening, options)):
        return table
    if (path.is_dir() or plain.startswith((b"{", b"["))) and (
        export := _export(path, options, include_private)
    ):
        return export
    if path.is_dir() or suffix_of(path) in (".7z", ".xml") or _XML_DUMP.match(plain):
        from threadwise.sources.dump.source import dump_source

        if dump := dump_source(path, options):
            return dump
    if threads := _saved_threads(path, options, include_private):
        return threads
    if path.is_dir():
        named = (file for file in sorted(path.rglob("[!.]*")) if suffix_of(file) in (*_BY_SUFFIX, ".json"))
        files = [(file, first_bytes(file)) for file in named if file.is_file()]
        tables = [_table(file, start, options) or _text_table(file, start, options) for file, start in files]
        if any(tables):
            return Tables.among([table for table in tables if table])
    elif table := _text_table(path, opening, options):
        return table
    raise ThreadwiseError(f"{path} is not {_KINDS}.")


def _table(path: Path, opening: bytes, options: TableOptions) -> Table | None:
    """A file that its name or its first bytes show to be a table."""
    if opening.startswith(b"PAR1"):
        read = _BY_SUFFIX[".parquet"]
    elif opening.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        read = _BY_SUFFIX[".xlsx"]
    elif suffix_of(path) in _BY_SUFFIX:
        read = _BY_SUFFIX[suffix_of(path)]
    else:
        return None
    heeds = TYPED_OPTIONS if read in (TableReader.parquet, TableReader.workbook) else TEXT_OPTIONS
    return Table(str(path), lambda reader: read(reader, path), options, heeds)


def _text_table(path: Path, opening: bytes, options: TableOptions) -> Table | None:
    plain = _plain(opening)
    if plain.startswith((b"{", b"[")) or suffix_of(path) == ".json":
        return Table(str(path), lambda reader: reader.json(path), options, TEXT_OPTIONS)
    if re.search(rb"[,;\t|]", plain) and not re.search(rb"[\1-\10]", plain):
        return Table(str(path), lambda reader: reader.delimited(path), options, TEXT_OPTIONS)
    return None


def _export(path: Path, options: TableOptions, include_private: bool) -> Source | None:
    from threadwise.sources.chat.source import chat_source
    from threadwise.sources.github.saved import saved_issues_source

    chat = chat_source(path, include_private=include_private)
    return chat or (None if options.columns else saved_issues_source(path))


def _saved_threads(path: Path, options: TableOptions, include_private: bool) -> Source | None:
    from threadwise.sources.crawl import saved_pages_source
    from threadwise.sources.discourse import saved_discourse_source
    from threadwise.sources.mail import mail_source

    discourse = saved_discourse_source(path, include_private=include_private)
    return discourse or mail_source(path, options) or saved_pages_source(path, options)


def _plain(opening: bytes) -> bytes:
    """UTF-16 and a byte-order mark aside, which the readers handle."""
    return opening.translate(None, b"\0").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
