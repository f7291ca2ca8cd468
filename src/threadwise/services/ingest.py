"""Importing posts from any source, and keeping up with those that are remembered."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from threadwise.audience import worded
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.store.database import Store
from threadwise.store.merging import Tally
from threadwise.store.placing import site_name
from threadwise.store.pulling import Pull
from threadwise.store.sources import Remembered

if TYPE_CHECKING:
    from threadwise.sources.pages import PagePost
    from threadwise.sources.recognise import SourceLike, SourceOptions

# Whether to remove the posts that a source no longer has, or a function that is told how many and decides.
Consent = bool | Callable[[int], bool]


@dataclass(frozen=True)
class _Request:
    options: "SourceOptions"
    site: str | None
    full: bool
    # False in a sync, whose options were accepted once.
    is_new: bool = True
    only_recent: bool = False


class Ingest:
    def __init__(self, store: Store) -> None:
        self._store = store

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
        site: str | None = None,
        full: bool = False,
        yes: Consent = False,
        only_recent: bool = False,
    ) -> Tally:
        """Add and update posts from files, folders, addresses or frames. With none, sync those given before.

        Files are imported together or not at all. What was fetched from a site is kept as it arrives.
        `site` names the site that they belong to. `full` reads them again from their start and, given `yes`,
        removes the posts that they no longer have. With `only_recent`, the first fetch of a site stops
        once it has the last three months, and sets `has_more`. The next import goes on from there.
        """
        from threadwise.sources.recognise import SourceOptions
        from threadwise.sources.tables.options import TableOptions

        table = TableOptions(dict(columns or {}), date_order, timezone, encoding, tag_separator)
        options, tally = SourceOptions(table, max_threads, tuple(tags), include_private), Tally()
        if only_recent and (full or not sources):
            raise ThreadwiseError("`only_recent` needs an address, and cannot go with `full`.")
        if sources:
            site = None if site is None else site_name(site)
            whole = self._pull(sources, _Request(options, site, full, only_recent=only_recent), tally)
        elif options != SourceOptions() or site is not None:
            raise ThreadwiseError("Each source is synced with its own options. To change them, name it.")
        else:
            whole = self._sync(full, tally)
        for name in whole:
            tally.problems += map(worded, self._store.sources.stray_replies(name))
        gone = {post for name in whole for post in self._store.sources.gone(name)}
        if gone and full and (yes(len(gone)) if callable(yes) else yes):
            tally.deleted += self._store.delete(gone)
        else:
            tally.gone = len(gone)
        return tally

    def sources(self) -> list[str]:
        """What a bare `import` syncs, in the order in which they were last imported."""
        return list(self._store.sources.remembered())

    def drop_source(self, source: str) -> None:
        """Stop syncing a source. Its posts stay."""
        from threadwise.sources.recognise import name_of

        if name_of(source) not in self.sources():
            raise NotFoundError(
                f"{source} is not remembered. `threadwise import --list` shows those that are."
            )
        self._store.sources.stop_syncing(name_of(source))

    def extract(self, file: str | PathLike[str], url: str) -> list["PagePost"]:
        """The posts on a forum page that was saved from `url`. Stores nothing, and needs no community."""
        from threadwise.sources.pages import extract_file

        return extract_file(Path(file), url)

    def _pull(self, sources: Sequence["SourceLike"], request: _Request, tally: Tally) -> list[str]:
        """Returns the names of those that were read from start to end, with nothing left out."""
        from threadwise.sources.recognise import (
            is_address,
            is_dump,
            is_numbered_apart,
            name_of,
            needs_others,
            reads_all_or_fails,
            recognise_all,
            refuse_idle_options,
        )

        options, problems = request.options, len(tally.problems)
        lasting = [name_of(source) for source in sources if isinstance(source, str | PathLike)]
        if request.full and (len(lasting) < len(sources) or options.max_threads is not None or options.tags):
            raise ThreadwiseError(
                "--full must see all that a source has, so it takes files and addresses, and neither "
                "--max-threads nor --tag. Name the source without them."
            )
        known = {}
        with suppress(NotFoundError):
            known = self._store.sources.numbered_apart()
            others = [name for name in self._store.sources.read_with(lasting) if Path(name).exists()]
            sources, lasting = [*sources, *others], [*lasting, *others]
        # Stamped first, so that a file which changes while it is read is read again by the next sync.
        remembered = [
            Remembered(name, asdict(options), None if is_address(name) else _stamp(Path(name)), request.site)
            for name in lasting
        ]
        readers = recognise_all(sources, options, known)
        if request.is_new:
            refuse_idle_options(readers, options)
        pulls = [
            Pull(
                name,
                reader,
                request.site,
                options.table.timezone,
                from_start=request.full,
                is_lasting=name in lasting,
                is_dump=is_dump(reader),
                only_recent=request.only_recent,
            )
            for name, reader in zip(map(name_of, sources), readers, strict=True)
        ]
        self._store_pulls(pulls, remembered, tally)
        for one in pulls:
            if one.is_lasting:
                self._store.sources.note_numbering(one.name, is_numbered_apart(one.source))
        self._store.sources.note_read_together(
            [one.name for one in pulls if one.is_lasting and needs_others(one.source)]
        )
        whole = [one for one in pulls if len(tally.problems) == problems or reads_all_or_fails(one.source)]
        if request.full and len(whole) < len(pulls):
            tally.problems.append("Nothing is removed from a source that could not be read whole.")
        return [one.name for one in whole if one.is_lasting and (request.full or not is_address(one.name))]

    def _store_pulls(self, pulls: list[Pull], remembered: list[Remembered], tally: Tally) -> None:
        store, folder = self._store, self._store.folder
        new_folders = [one for one in (folder, *folder.parents) if not one.exists()]
        if store.create().settings.is_synthetic():
            raise ThreadwiseError(
                f"{folder} is the synthetic sample. Give real posts a folder of their own with -C."
            )
        before, addresses = store.sources.remembered(), [one for one in remembered if one.stamp is None]
        try:
            # Remembered first, so that a bare import resumes a fetch that was killed.
            for source in addresses:
                store.sources.remember(source)
            store.pull(pulls, tally)
        except BaseException:
            for name in (one.name for one in addresses if store.sources.cursor(one.name) is None):
                store.sources.remember(before[name]) if name in before else store.sources.remove(name)
            store.discard_if_unused()
            with suppress(OSError):
                for one in new_folders:
                    one.rmdir()
            raise
        for source in remembered:
            store.sources.remember(source)

    def _sync(self, full: bool, tally: Tally) -> list[str]:
        """One source's failure does not stop the others."""
        from threadwise.sources.recognise import SourceOptions
        from threadwise.sources.tables.options import TableOptions

        if not (sources := self._store.sources.remembered()):
            raise ThreadwiseError("No source is remembered. Name one, as in `threadwise import Posts.xml`.")
        whole, failures = [], []
        for name, source in sources.items():
            if source.stamp is not None and not Path(name).exists():
                tally.problems.append(
                    worded(f"{name} is gone. To stop syncing it, use `threadwise import --drop`.")
                )
            elif source.stamp is not None and source.stamp == _stamp(Path(name)):
                # An old file, read again, would undo what newer sources have since changed.
                whole += [name] * full
            else:
                options = replace(
                    SourceOptions(**source.options), table=TableOptions(**source.options["table"])
                )
                try:
                    whole += self._pull([name], _Request(options, source.site, full, is_new=False), tally)
                except ThreadwiseError as error:
                    failures.append(str(error))
        if failures:
            done = f"Of {len(sources)} sources, {len(failures)} could not be synced. " * (len(sources) > 1)
            raise ThreadwiseError(done + " ".join(failures))
        return whole


def _stamp(path: Path) -> list[int]:
    """What changes whenever a file, or any file in a folder, does."""
    files = [file.stat() for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]
    return [len(files), sum(file.st_size for file in files), sum(file.st_mtime_ns for file in files)]
