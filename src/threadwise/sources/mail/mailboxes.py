"""Files of mail, and where each message in one begins."""

import io
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, pairwise
from pathlib import Path

from threadwise.errors import ThreadwiseError
from threadwise.sources.files import first_bytes, open_bytes

MAX_MESSAGE_BYTES = 128 * 2**20
# Pipermail does not always escape a sentence that starts with "From ", so the date is needed too.
SEPARATOR = re.compile(
    rb"(?:\xef\xbb\xbf)?From .{0,300}?(\w{3} +\w{3} +\d\d? +\d\d?:\d\d(?::\d\d)? .{0,12}\d{4}).{0,40}\s*"
)
# Some programs write no date there, or one of their own. Then a header must follow.
_LOOSE_SEPARATOR = re.compile(rb"From(?: +\S{0,300}| .{0,300}\d:\d\d.{0,40})?\s*")
_MAIL_HEADER = re.compile(
    rb"(?:From|Date|To|Cc|Subject|Sender|Reply-To|Message-ID|In-Reply-To|References|Received|Return-Path"
    rb"|MIME-Version|Authentication-Results|(?:X|ARC|DKIM|List|Content|Delivered|Envelope)-[\w-]+):",
    re.I,
)
_HEADER_LINE = re.compile(rb"[!-9;-~]+:|[ \t]")
_UTF_16 = (BOM_UTF16_LE, BOM_UTF16_BE)


def is_mbox(file: Path) -> bool:
    return _separates(*[*_opening_lines(file), b"", b""][:2])


def is_mail(file: Path) -> bool:
    """Whether it is an mbox, or one message as in an .eml file or a Maildir."""
    lines = _opening_lines(file)
    headers = lines[: [*lines, b""].index(b"")]
    # The opening may end within a header's name.
    is_message = all(map(_HEADER_LINE.match, headers[:-1])) and sum(map(_is_header, headers)) >= 3
    return is_message or _separates(*[*lines, b"", b""][:2])


def messages_in(file: Path) -> Iterator[bytes]:
    """Each message, with its `From ` line if it has one."""
    opening = first_bytes(file)
    with open_bytes(file) as stream:
        lines = iter(lambda: stream.readline(MAX_MESSAGE_BYTES), b"")
        if opening.startswith(_UTF_16) or b"\n" not in opening:
            # Saved by Windows as "Unicode", or with a lone CR after each line. Latin-1 changes no byte.
            stored, wanted = ("utf-16", "utf-8") if opening.startswith(_UTF_16) else ("latin-1", "latin-1")
            text = io.TextIOWrapper(stream, stored, "replace")
            lines = (line.encode(wanted) for line in iter(lambda: text.readline(MAX_MESSAGE_BYTES), ""))
        lines = dropwhile(bytes.isspace, chain([next(lines, b"").removeprefix(BOM_UTF8)], lines))
        yield from _split(lines, is_one=not is_mbox(file))


def _split(lines: Iterable[bytes], *, is_one: bool) -> Iterator[bytes]:
    message = bytearray()
    for line, following in pairwise(chain(lines, [b""])):
        if is_one:
            message += line
        elif b"From" in line[:7] and _separates(line, following):
            if message:
                yield bytes(message)
            message = bytearray(b"From " + line[line.index(b"From") + 4 :].removeprefix(b" "))
        else:
            message += line[1:] if line.startswith(b">From ") else line
        if len(message) > MAX_MESSAGE_BYTES:
            raise ThreadwiseError(
                f"A message is larger than {MAX_MESSAGE_BYTES >> 20} MB. Take it out of the archive."
            )
    if message:
        yield bytes(message)


def _separates(line: bytes, following: bytes) -> bool:
    return bool(SEPARATOR.fullmatch(line) or (_LOOSE_SEPARATOR.fullmatch(line) and _is_header(following)))


def _is_header(line: bytes) -> bool:
    return _MAIL_HEADER.match(line) is not None


def _opening_lines(file: Path) -> list[bytes]:
    opening = first_bytes(file) if file.is_file() else b""
    if opening.startswith(_UTF_16):
        opening = opening.decode("utf-16", "replace").encode()
    return opening.removeprefix(BOM_UTF8).lstrip().splitlines()
