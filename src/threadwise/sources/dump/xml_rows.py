"""The <row> elements of a dump's XML, parsed strictly and a chunk at a time."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import cast

from lxml import etree

from threadwise.errors import ThreadwiseError

Row = etree._Element  # noqa: SLF001  # lxml's own name for it.
MAX_ROW_BYTES = 10_000_000

# The common references to a tab or a line's end are left for the parser.
_REFERENCE = rb"&#(?!x[9AD];)(?:x0*[0-9a-fA-F]{1,8}|0*[0-9]{1,10});"
_REFERENCES = re.compile(_REFERENCE + b"(?:" + _REFERENCE + b")*")
_OPEN_REFERENCES = re.compile(
    rb"(?:&#0*(?:x0*[dD][89abAB]\w\w|55\d{3}|56[0-2]\d\d|563[01]\d);)?(?:&[#\w]*)?\Z"
)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))


def read_rows(
    chunks: Iterable[bytes], name: str, roots: tuple[str, ...], encoding: str | None = None
) -> Iterator[list[Row]]:
    """The rows that each chunk completes, valid until the next is asked for. `roots` may enclose them."""
    chunks = iter(chunks)
    first = next(chunks, b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif first.startswith(codecs.BOM_UTF8):
        encoding = None
    if encoding:
        chunks = (text.encode() for text in codecs.iterdecode(chain([first], chunks), encoding, "replace"))
        first = next(chunks, b"")
    parser = etree.XMLPullParser(
        ["end"],
        tag="row",
        encoding=encoding and "utf-8",
        resolve_entities=False,
        remove_blank_text=True,
        collect_ids=False,
    )
    root, since_a_row = None, 0
    try:
        for chunk in _without_forbidden(chain([first], chunks)):
            # Dumps declare no entities, so none is ever expanded or fetched.
            if root is None and b"<!DOCTYPE" in chunk:
                raise _doctype_error(name)
            if (since_a_row := since_a_row + len(chunk)) > MAX_ROW_BYTES:
                raise _limit_error(name)
            parser.feed(chunk)
            if rows := cast("list[Row]", [row for _, row in parser.read_events()]):
                root, since_a_row = rows[0].getroottree().getroot(), 0
                _check_root(root, name, roots)
                yield rows
                rows.clear()
                del root[:-1]
        _check_root(parser.close(), name, roots)
    except etree.XMLSyntaxError as error:
        if "XML_PARSE_HUGE" in error.msg:
            raise _limit_error(name) from error
        fix = "Give its --encoding." if "encoding" in error.msg else "Download or unpack it again."
        raise ThreadwiseError(f"{name} is cut short, damaged or not XML: {error.msg}. {fix}") from error


def _check_root(root: Row, name: str, roots: tuple[str, ...]) -> None:
    if root.getroottree().docinfo.doctype:  # type: ignore[attr-defined]
        raise _doctype_error(name)
    if root.tag.lower() not in roots:
        raise ThreadwiseError(
            f"{name} holds <{root.tag}>, not a Stack Exchange dump's <{roots[0]}>. "
            "Give the dump's .7z, its folder or its Posts.xml."
        )


def _doctype_error(name: str) -> ThreadwiseError:
    return ThreadwiseError(
        f"{name} has a DOCTYPE, which Stack Exchange dumps never do. Remove it if this really is a dump."
    )


def _limit_error(name: str) -> ThreadwiseError:
    return ThreadwiseError(
        f"{name} has a row of over 10 MB or nests over 256 deep, which no dump does. "
        "Check that it is a Stack Exchange dump, or take that part out."
    )


def _without_forbidden(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The stream without the characters that XML forbids, and without references to them."""
    held = b""
    for chunk in chunks:
        chunk = held + chunk
        # A reference that the chunk's end may have cut, or parted from its other half, waits for the next.
        found = _OPEN_REFERENCES.search(chunk, max(len(chunk) - 64, 0))
        cut = found.start() if found else len(chunk)
        chunk, held = chunk[:cut], chunk[cut:]
        yield _REFERENCES.sub(_allowed, chunk.translate(None, _CONTROLS))
    yield _REFERENCES.sub(_allowed, held.translate(None, _CONTROLS))


def _allowed(references: re.Match[bytes]) -> bytes:
    """Programs that hold text as UTF-16 write an emoji as a reference to each of its halves."""
    numbers = references[0][2:-1].split(b";&#")
    codes = (int(number[1:], 16) if number.startswith(b"x") else int(number[-10:]) for number in numbers)
    halves = "".join(chr(code) for code in codes if code <= 0x10FFFF).encode("utf-16", "surrogatepass")
    return b"".join(
        b"&#%d;" % code
        for code in map(ord, halves.decode("utf-16", "ignore"))
        if code in (9, 10, 13) or (code >= 0x20 and code not in (0xFFFE, 0xFFFF))
    )
