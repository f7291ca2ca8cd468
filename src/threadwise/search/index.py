"""The text index: tantivy's, with a document for each post. A commit is all or nothing, even if killed."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from tantivy import Document, Index, IndexWriter, Query, Searcher

from threadwise.search.documents import SCHEMA, document
from threadwise.search.terms import Analyser

# No post has an empty id.
_STANDING_ID = ""
_WRITER_BYTES = 100_000_000


class IndexBusyError(Exception):
    """Another process or thread is writing the index."""


@dataclass(frozen=True)
class Standing:
    """What an index knows of itself. It is committed with the posts."""

    last_change: int
    language: str
    # How many the community had when its language was told.
    questions: int


class TextIndex:
    """Safe to share between threads and processes. tantivy raises ValueError for any trouble with a file."""

    def __init__(self, folder: Path) -> None:
        try:
            self._index = Index(SCHEMA, str(folder))
        except BaseException as error:
            # A file that was cut very short makes it panic, with a class that cannot be imported.
            raise (ValueError(error) if type(error).__name__ == "PanicException" else error) from None
        self._index.config_reader("manual")
        self._analysers: dict[str, Analyser] = {}

    def latest(self) -> Searcher:
        """The index as it was last committed, by any process."""
        self._index.reload()
        return self._index.searcher()

    def analyser(self, language: str) -> Analyser:
        return self._analysers.setdefault(language, Analyser(language))

    @contextmanager
    def writing(self) -> Iterator["Writing"]:
        """What is not committed by the end of the block is dropped."""
        try:
            writer = self._index.writer(_WRITER_BYTES, num_threads=1)
        except ValueError as error:
            raise (IndexBusyError() if "LockBusy" in str(error) else error) from None
        try:
            yield Writing(writer)
        finally:
            writer.wait_merging_threads()


class Writing:
    def __init__(self, writer: IndexWriter) -> None:
        self._writer = writer

    def clear(self) -> None:
        self._writer.delete_all_documents()

    def remove(self, ids: Iterable[str]) -> None:
        for id in ids:
            self._writer.delete_documents_by_term("id", id)

    def add(self, posts: pl.DataFrame, titles: Mapping[str, str | None], analyser: Analyser) -> None:
        """`titles` are by thread."""
        for post in posts.iter_rows(named=True):
            self._writer.add_document(document(post, titles.get(post["parent_id"] or post["id"]), analyser))

    def commit(self, standing: Standing) -> None:
        self.remove([_STANDING_ID])
        note = Document()
        note.add_text("id", _STANDING_ID)
        note.add_bytes("note", json.dumps(asdict(standing)).encode())
        self._writer.add_document(note)
        self._writer.commit()


def standing_of(searcher: Searcher) -> Standing | None:
    """None until its first commit."""
    note = note_of(searcher, _STANDING_ID)
    return Standing(**json.loads(note)) if note else None


def note_of(searcher: Searcher, id: str) -> str | None:
    """The title that a question was indexed with."""
    hits = searcher.search(Query.term_query(SCHEMA, "id", id, "basic"), 1, count=False).hits
    note: Any = searcher.doc(hits[0][1]).get_first("note") if hits else None
    return None if note is None else bytes(note).decode()
