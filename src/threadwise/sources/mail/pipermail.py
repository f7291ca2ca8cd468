"""A Pipermail archive on the web."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin

from threadwise.errors import ThreadwiseError
from threadwise.posts import to_table
from threadwise.sources.crawl.site import Site
from threadwise.sources.http import Client, FetchError, RateLimitError, parse_url, site_name
from threadwise.sources.mail.files import middle_time, read_headers, read_posts
from threadwise.sources.mail.mailboxes import is_mbox
from threadwise.sources.mail.messages import Header
from threadwise.sources.mail.threads import find_threads
from threadwise.sources.pages.tree import Tree
from threadwise.sources.protocol import TRACES, Batch, Cursor, Source
from threadwise.sources.tables.options import AS_WRITTEN, PROSE_OPTIONS, TableOptions

_ARCHIVE_LINK = re.compile(r"(?:Week-of-Mon-)?\d{4}[\w-]*\.txt(?:\.gz)?")
_ARCHIVE_FILE = re.compile(r".*(?:\d{4}[\w-]*\.txt|\.mbox)(?:\.gz)?")
_LIST = re.compile(r".*?/pipermail/[^/]+")
# How long a message is remembered in the cursor, for replies that name only their parent.
_MEMORY_SECONDS = 180 * 86400
# Mail is held for moderation, and the gzipped files lag behind, so a file grows after the next has begun.
_OPEN_FILES, _OPEN_SECONDS = 2, 45 * 86400


def pipermail_source(url: str, client: Client, *, max_threads: int | None) -> Source | None:
    """None unless this is one archive file, a page under /pipermail/, or a list of archive files."""
    address = parse_url(url)
    if _ARCHIVE_FILE.fullmatch(address.path):
        return Pipermail(client, [str(address)], max_threads)
    if named := _LIST.match(str(address)):
        response = client.get(f"{named[0]}/")
        index = Tree(response.content, response.url)
    elif address.query or "." in address.path.rpartition("/")[2].removesuffix("index.html"):
        return None
    else:
        # This is most likely a forum, so it is asked as the crawler would ask.
        index = Site(url, client).fetch(url).tree
    # The index lists the newest first, some both plain and gzipped.
    links = [link.get("href") for link in index.links if _ARCHIVE_LINK.fullmatch(link.get("href"))]
    urls = {link.removesuffix(".gz"): urljoin(index.url, link) for link in links}
    if not urls or not (named or "archive" in index.text(index.nodes[0]).lower()):
        return None
    return Pipermail(client, list(urls.values())[::-1], max_threads)


@dataclass(frozen=True)
class Pipermail:
    """`urls` are oldest first. The cursor holds the `closed` ones, and recent headers and threads."""

    client: Client
    urls: Sequence[str]
    max_threads: int | None
    options: TableOptions = AS_WRITTEN
    heeds = PROSE_OPTIONS

    @property
    def site(self) -> str:
        return site_name(self.urls[0])

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        with TemporaryDirectory(prefix="threadwise-") as folder:
            if self.max_threads is None:
                yield from self._everything(cursor or {}, Path(folder))
            else:
                yield from self._newest(self.max_threads, Path(folder))

    def _everything(self, cursor: Cursor, folder: Path) -> Iterator[Batch]:
        # Months that were read with other options are read again.
        read_as = [getattr(self.options, name) for name in self.heeds]
        if cursor.get("read_as", [None] * len(read_as)) != read_as:
            cursor = {}
        # Format 1 closed a file as soon as there was a later one.
        closed = list(cursor.get("closed", cursor.get("finished", [])[:-1]))
        recent = {id: Header(*fields) for id, fields in cursor.get(TRACES, {}).items()}
        settled = dict(cursor.get("settled", {}))
        for url in self.urls:
            if _period(url) in closed:
                continue
            try:
                file = self._download(url, folder)
                headers = read_headers(file, self.options)
            except RateLimitError:
                raise
            except ThreadwiseError as error:
                if len(self.urls) == 1:
                    raise
                yield Batch(to_table([]), problems=[str(error)], cursor=cursor)
                continue
            recent |= {header.id: header for header in headers if header}
            threads = find_threads(recent.values(), settled)
            yield from read_posts({file: headers}, threads, self.options)
            file.unlink()
            horizon = middle_time(headers) - _MEMORY_SECONDS
            recent = {
                id: header._replace(ancestors=[]) for id, header in recent.items() if header.sent > horizon
            }
            settled = {id: threads[id] for id in recent}
            if url not in self.urls[-_OPEN_FILES:] and not _has_recent_mail(headers):
                closed.append(_period(url))
            cursor = {"closed": list(closed), "settled": settled, TRACES: dict(recent), "read_as": read_as}
            yield Batch(to_table([]), cursor=cursor)

    def _newest(self, limit: int, folder: Path) -> Iterator[Batch]:
        """The threads most recently started, from as few files as hold them."""
        headers: dict[Path, list[Header | None]] = {}
        for url in reversed(self.urls):
            file = self._download(url, folder)
            headers = {file: read_headers(file, self.options)} | headers
            known = sorted(
                (header for found in headers.values() for header in found if header), key=lambda h: h.sent
            )
            threads = find_threads(known)
            questions = list(dict.fromkeys(header.id for header in known if threads[header.id] == header.id))
            if len(questions) >= limit:
                break
        kept = set(questions[-limit:])
        yield from read_posts(
            headers, {id: thread for id, thread in threads.items() if thread in kept}, self.options
        )

    def _download(self, url: str, folder: Path) -> Path:
        file = folder / re.sub(r"[^\w.-]", "_", _period(url))
        content = self.client.get(url).content
        file.write_bytes(content)
        if content.strip() and not is_mbox(file):
            raise FetchError(
                f"{url} is not a mail archive. If the list needs a log-in, save its files and import them."
            )
        return file


def _has_recent_mail(headers: Sequence[Header | None]) -> bool:
    """Mail with a date years ahead gets files of its own, so the present one need not be among the last."""
    return any(0 <= time.time() - header.sent < _OPEN_SECONDS for header in headers if header)


def _period(url: str) -> str:
    return parse_url(url).path.rpartition("/")[2].removesuffix(".gz")
