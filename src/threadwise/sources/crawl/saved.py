"""Forum pages saved to disk, by a browser or a mirroring tool."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.sources.crawl.threads import CrawledThread
from threadwise.sources.pages.addresses import Address, Kind, host_of, locate
from threadwise.sources.pages.page_features import PageFeatures
from threadwise.sources.pages.thread import posts_on
from threadwise.sources.pages.tree import Tree
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.tables.options import AS_WRITTEN, PROSE_OPTIONS, TableOptions

# Stands in for the site of a page that does not name its own. It is never fetched or stored.
_NO_SITE = "http://saved.invalid/"
_SUFFIXES = (".html", ".htm", ".xhtml")
_OPENS_AS_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.I)
_SAVED_FROM = re.compile(rb"(?:saved from url=\(\d+\)|Mirrored from |SingleFile\s+url: )([!-~]+)")
_ADDED_SUFFIX = re.compile(r"(\?.*)\.html?$")
_POSTS_PER_BATCH = 5_000


def saved_pages_source(path: Path, options: TableOptions = AS_WRITTEN) -> Source | None:
    """A saved page or a folder of them, or None if this is neither."""
    files = sorted(filter(_is_page, path.rglob("*") if path.is_dir() else [path]))
    return _SavedPages(path, files, options) if files else None


def _is_page(file: Path) -> bool:
    if not file.is_file():
        return False
    # A mirroring tool names a page after its URL, which may end in anything.
    return file.suffix.lower() in _SUFFIXES or _OPENS_AS_PAGE.match(_opening(file)) is not None


def _opening(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(1024)


@dataclass
class _SavedPages:
    path: Path
    files: list[Path]
    options: TableOptions
    heeds = PROSE_OPTIONS

    @cached_property
    def site(self) -> str | None:
        hosts = Counter(host_of(address.url) for address in self._addresses.values())
        del hosts[host_of(_NO_SITE)]
        return hosts.most_common(1)[0][0] if hosts else None

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        threads: defaultdict[str, list[Path]] = defaultdict(list)
        for file, address in self._addresses.items():
            host = host_of(address.url)
            is_foreign = host not in (self.site, host_of(_NO_SITE))
            threads[f"{host}/{address.key}" if is_foreign else address.key].append(file)
        rows: list[Post] = []
        problems: list[str] = []
        skipped: Counter[str] = Counter()
        for key, files in threads.items():
            if len(rows) >= _POSTS_PER_BATCH:
                yield Batch(to_table(rows))
                rows = []
            thread = self._read(key, files)
            rows += map(_without_stand_in, thread.rows(self.options))
            problems += [problem.replace(_NO_SITE, "") for problem in thread.problems]
            skipped["page shows no posts"] += len(files) - len(thread.pages)
        if skipped.total() == len(self.files):
            raise NotFoundError(
                " ".join(
                    [
                        *problems[:1],
                        f"{self.path} shows no posts. Save the pages of threads, not lists of them.",
                    ]
                )
            )
        yield Batch(to_table(rows), +skipped, problems=problems)

    def _read(self, key: str, files: list[Path]) -> CrawledThread:
        thread = CrawledThread(self._addresses[files[0]]._replace(key=key))
        found = []
        for file in files:
            address = self._addresses[file]
            saved = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            try:
                page = PageFeatures(self._tree(file, address.url), saved)
            except ThreadwiseError as error:
                thread.problems.append(str(error))
                continue
            if posts := posts_on(page):
                thread.add(address.page, page, posts)
                found.append(saved)
        # Where the files do not tell which page each is, their last posts do.
        thread.pages.sort(key=lambda page: page[1][-1].created or max(found))
        return thread

    def _tree(self, file: Path, url: str) -> Tree:
        content, encoding = file.read_bytes(), self.options.encoding
        return Tree(content.decode(encoding, "replace") if encoding else content, url)

    @cached_property
    def _addresses(self) -> dict[Path, Address]:
        return {file: self._address_of(file) for file in self.files}

    def _address_of(self, file: Path) -> Address:
        """Where a page came from: as it says itself, as its file is named, or as its posts' links show."""
        name = file.relative_to(self.path).as_posix() if self.path.is_dir() else file.name
        by_name = locate(_NO_SITE + quote(_ADDED_SUFFIX.sub(r"\1", name), safe="/?=&;,", errors="replace"))
        try:
            tree = self._tree(file, by_name.url)
        except ThreadwiseError:
            return by_name
        note = _SAVED_FROM.search(_opening(file))
        noted = note[1].decode() if note else ""
        said = [
            noted if "://" in noted or not noted else f"https://{noted}",
            tree.canonical,
            tree.attribute("meta[property='og:url']", "content"),
        ]
        declared = [locate(url) for href in said if href and (url := tree.resolve(href))]
        permalinks = (tree.resolve(link.get("href")) for link in tree.links if "#" in link.get("href")[1:])
        linked = Counter(locate(url).first_page for url in permalinks if url).most_common(1)
        by_links = [locate(url) for url, count in linked if count > 1]
        for address in chain(declared, by_links):
            if address.kind is Kind.THREAD and by_name.kind is Kind.THREAD and address.key == by_name.key:
                return address._replace(page=address.page or by_name.page)
        guesses = [*declared, by_name] if by_name.kind is Kind.BOARD else [*declared, by_name, *by_links]
        return next((address for address in guesses if address.kind is Kind.THREAD), guesses[0])


def _without_stand_in(row: Post) -> Post:
    return row._replace(url=None) if row.url and row.url.startswith(_NO_SITE) else row
