"""Posts in, from any source, and out again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from threadwise import progress
from threadwise.community.topic_state import TopicState
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import IS_QUESTION
from threadwise.sources.stack_exchange_rows import links_to_stack_exchange
from threadwise.store.database import Store
from threadwise.store.merging import Tally
from threadwise.topics.distributions import distribution

if TYPE_CHECKING:
    from threadwise.sources.pages import PagePost
    from threadwise.sources.recognise import SourceLike, SourceOptions

REMEMBERED = "source"


class ImportingVerbs(TopicState):
    def import_(
        self,
        *sources: "SourceLike",
        columns: Mapping[str, str] | None = None,
        date_order: str | None = None,
        timezone: str | None = None,
        encoding: str | None = None,
        tag_separator: str | None = None,
        max_threads: int | None = None,
        tags: Sequence[str] = (),
        include_private: bool = False,
    ) -> Tally:
        """Add and update posts from files, folders, addresses or frames. With none, sync those given before.

        Files are imported together or not at all. What was fetched from a site is kept as it arrives.
        """
        from threadwise.sources.recognise import SourceOptions
        from threadwise.sources.tables.options import TableOptions

        table = TableOptions(dict(columns or {}), date_order, timezone, encoding, tag_separator)
        options, tally = SourceOptions(table, max_threads, tuple(tags), include_private), Tally()
        if sources:
            self._pull(sources, options, tally)
        elif options != SourceOptions():
            raise ThreadwiseError("Each source is synced with its own options. To change them, name it.")
        else:
            self._sync(tally)
        return tally

    def sources(self) -> list[str]:
        """What a bare `import` syncs, in the order in which they were last imported."""
        remembered = self.store.records(REMEMBERED)
        return sorted(remembered, key=lambda name: remembered[name]["order"])

    def drop_source(self, source: str) -> None:
        """Stop syncing a source. Its posts stay."""
        from threadwise.sources.recognise import name_of

        if name_of(source) not in self.sources():
            raise NotFoundError(
                f"{source} is not remembered. `threadwise import --list` shows those that are."
            )
        self.store.delete_record(REMEMBERED, name_of(source))

    def export(self, out: str | PathLike[str], *, table: str | None = None) -> int:
        """Write the posts, or the distribution `table`, as .parquet, .csv or .jsonl. Returns the rows."""
        from threadwise.sources.writing import write_table

        self.now()
        with progress.task("Exporting"):
            parts = self._exported() if table is None else [distribution(self._user_topics(), table)]
            return write_table(parts, Path(out))

    def extract(self, file: str | PathLike[str], url: str) -> list["PagePost"]:
        """The posts on a forum page that was saved from `url`. Stores nothing, and needs no community."""
        from threadwise.sources.pages import extract_file

        return extract_file(Path(file), url)

    def _exported(self) -> Iterator[pl.DataFrame]:
        """Stack Exchange's posts are known by their links or, failing those, by its own column."""
        needs_type = self.store.is_stack_exchange() and not any(
            map(links_to_stack_exchange, self.store.batches(["url"]))
        )
        post_type = pl.when(IS_QUESTION).then(1).otherwise(2)
        for posts in self.store.batches():
            yield posts.with_columns(post_type_id=post_type) if needs_type else posts

    def _pull(self, sources: Sequence["SourceLike"], options: "SourceOptions", tally: Tally) -> None:
        from threadwise.sources.recognise import is_address, name_of, recognise_all

        names = [name_of(source) for source in sources]
        # Stamped first, so that a file which changes while it is read is read again by the next sync.
        stamps = {
            name: None if is_address(source) else _stamp(Path(name))
            for name, source in zip(names, sources, strict=True)
            if isinstance(source, str | PathLike)
        }
        readers = recognise_all(sources, options, {})
        new_folders = [folder for folder in (self.folder, *self.folder.parents) if not folder.exists()]
        self.store = Store.open(self.folder, create=True)
        if self.is_synthetic():
            raise ThreadwiseError(
                f"{self.folder} is the synthetic sample. Give real posts a folder of their own with -C."
            )
        before = self.store.records(REMEMBERED)
        addresses = [name for name in stamps if is_address(name)]
        finished = False
        try:
            # Remembered first, so that a bare import resumes a fetch that was killed.
            for name in addresses:
                self._remember(name, options, None)
            self.store.pull(zip(names, readers, strict=True), tally)
            finished = True
            for name, stamp in stamps.items():
                self._remember(name, options, stamp)
        finally:
            if not finished:
                for name in addresses:
                    if self.store.get_record("cursor", name) is None:
                        self._restore(name, before.get(name))
                self.store.discard_if_unused()
                del self.store
                with suppress(OSError):
                    for folder in new_folders:
                        folder.rmdir()

    def _remember(self, name: str, options: "SourceOptions", stamp: list[int] | None) -> None:
        order = max((old["order"] for old in self.store.records(REMEMBERED).values()), default=0) + 1
        self.store.put_record(REMEMBERED, name, {"options": asdict(options), "stamp": stamp, "order": order})

    def _restore(self, name: str, record: dict[str, Any] | None) -> None:
        if record is None:
            self.store.delete_record(REMEMBERED, name)
        else:
            self.store.put_record(REMEMBERED, name, record)

    def _sync(self, tally: Tally) -> None:
        """One source's failure does not stop the others."""
        from threadwise.sources.recognise import SourceOptions, is_address
        from threadwise.sources.tables.options import TableOptions

        if not (names := self.sources()):
            raise ThreadwiseError("No source is remembered. Name one, as in `threadwise import Posts.xml`.")
        failures = []
        for name in names:
            record: dict[str, Any] = self.store.get_record(REMEMBERED, name)
            if not is_address(name) and not Path(name).exists():
                tally.problems.append(f"{name} is gone. To stop syncing it, use `threadwise import --drop`.")
            # An old file, read again, would undo what newer sources have since changed.
            elif is_address(name) or _stamp(Path(name)) != record["stamp"]:
                options = record["options"] | {"table": TableOptions(**record["options"]["table"])}
                try:
                    self._pull([name], SourceOptions(**options), tally)
                except ThreadwiseError as error:
                    failures.append(str(error))
        if failures:
            done = f"Of {len(names)} sources, {len(failures)} could not be synced. " * (len(names) > 1)
            raise ThreadwiseError(done + " ".join(failures))


def _stamp(path: Path) -> list[int]:
    """What changes whenever a file, or any file in a folder, does."""
    files = [file.stat() for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]
    return [len(files), sum(file.st_size for file in files), sum(file.st_mtime_ns for file in files)]
