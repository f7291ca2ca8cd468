"""Mail archives on disk. Headers are read first and text after, so that the text is never all in memory."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from statistics import median

from threadwise.errors import ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.sources.mail.charsets import check_encoding
from threadwise.sources.mail.mailboxes import is_mail, is_mbox, messages_in
from threadwise.sources.mail.messages import Header, read_header, to_post
from threadwise.sources.mail.pasted import PastedQuotes
from threadwise.sources.mail.sign_offs import SignOffs
from threadwise.sources.mail.threads import find_threads
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.tables.options import AS_WRITTEN, PROSE_OPTIONS, TableOptions

_POSTS_PER_BATCH = 2000
# Such as 2024-March.txt.gz, 2024q1.txt or 2024-03.mbox.
_PERIOD = re.compile(r"(?P<year>\d{4})(?:-[A-Za-z]+|-?\d\d|q\d)?(?:\.(?:txt|mbox))?(?:\.gz)?", re.I)


def mail_source(path: Path, options: TableOptions = AS_WRITTEN) -> Source | None:
    """None unless this is an mbox, a Pipermail archive or one message, or a folder with some."""
    if path.is_dir():
        files = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix not in (".html", ".json") and is_mail(file)
        ]
        return Archives(files, (), options) if files else None
    return Archives([path], _neighbours(path), options) if is_mail(path) else None


@dataclass(frozen=True)
class Archives:
    """`neighbours` are not imported. They only show where threads that began in another file belong."""

    files: Sequence[Path]
    neighbours: Sequence[Path] = ()
    options: TableOptions = AS_WRITTEN
    # Where the messages belong, if that was settled among more files than these.
    threads: Mapping[str, str] | None = None
    site = None
    heeds = PROSE_OPTIONS

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        headers = {file: read_headers(file, self.options) for file in self.files}
        known = [header for found in headers.values() for header in found]
        settings = self.options.date_order, self.options.timezone, self.options.encoding
        for file in self.neighbours:
            with suppress(ThreadwiseError, OSError):
                known += _remembered_headers(file, file.stat().st_mtime_ns, *settings)
        yield from read_posts(headers, self.threads or find_threads(filter(None, known)), self.options)


def threaded_together(sources: Sequence[Source]) -> list[Source]:
    """The sources, with those that are one message each placed in threads as if they were one archive."""
    single = {
        place: source
        for place, source in enumerate(sources)
        if isinstance(source, Archives) and len(source.files) == 1 and not is_mbox(source.files[0])
    }
    headers = (
        header for source in single.values() for header in read_headers(source.files[0], source.options)
    )
    threads = find_threads(filter(None, headers))
    return [
        replace(single[place], threads=threads) if place in single else source
        for place, source in enumerate(sources)
    ]


def read_headers(file: Path, options: TableOptions = AS_WRITTEN) -> list[Header | None]:
    check_encoding(options.encoding)
    return [read_header(raw, options) for raw in messages_in(file)]


def read_posts(
    headers: Mapping[Path, Sequence[Header | None]],
    threads: Mapping[str, str],
    options: TableOptions = AS_WRITTEN,
) -> Iterator[Batch]:
    """The messages of these files that `threads` places."""
    posts: list[Post] = []
    skipped: Counter[str] = Counter()
    seen: set[str] = set()
    pasted, sign_offs, damaged = PastedQuotes(), SignOffs(), 0
    for file, found in sorted(headers.items(), key=lambda item: middle_time(item[1])):
        # Mail that has been appended since the headers were read waits for the next import.
        for raw, header in zip(messages_in(file), found, strict=False):
            if header is None or header.id in seen:
                skipped["has no readable date" if header is None else "repeats an earlier message"] += 1
            elif header.id in threads:
                seen.add(header.id)
                try:
                    posts.append(pasted.marked(to_post(raw, header, threads[header.id], options)))
                    damaged += "\ufffd" in (posts[-1].body or "")
                except RecursionError:
                    skipped["has parts nested too deeply"] += 1
            if len(posts) == _POSTS_PER_BATCH:
                yield Batch(to_table(sign_offs.set_apart(posts)))
                posts = []
    note = f"Some characters are unreadable in {damaged:,} of the messages. If many are, give --encoding."
    yield Batch(to_table(sign_offs.set_apart(posts)), skipped, problems=[note] if damaged else [])


def middle_time(headers: Sequence[Header | None]) -> float:
    """When a file's mail was sent. Its first or last message may come from a clock that is years out."""
    return median([header.sent for header in headers if header] or [0])


def _neighbours(file: Path) -> list[Path]:
    """The archives beside one that is named for its period, from the year before to the year after."""
    if not (own := _PERIOD.fullmatch(file.name)):
        return []
    named = (
        (other, _PERIOD.fullmatch(other.name)) for other in sorted(file.parent.iterdir()) if other != file
    )
    return [other for other, name in named if name and abs(int(name["year"]) - int(own["year"])) <= 1]


@lru_cache(maxsize=48)
def _remembered_headers(
    file: Path, modified: int, date_order: str | None, timezone: str | None, encoding: str | None
) -> list[Header | None]:
    """One import of many months would otherwise read each again for every neighbour."""
    return read_headers(file, TableOptions({}, date_order, timezone, encoding)) if is_mbox(file) else []
