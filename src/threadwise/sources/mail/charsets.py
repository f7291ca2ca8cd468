"""The text of a message's parts and headers, whose labels are often missing or too narrow."""

import re
from email.errors import HeaderParseError
from email.header import decode_header

from threadwise.errors import ThreadwiseError
from threadwise.sources.decoding import USUAL, likeliest

# What mailers mean by a label: Windows writes its own larger set under the standard's name.
_MEANT = {
    "ascii": None,
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "euc_kr": "cp949",
    "shift_jis_2004": "cp932",
    "iso2022_jp_2": "iso2022_jp_2004",
}
_ENCODED_WORDS = re.compile(r"(?:=\?[\w.:*-]+\?[bq]\?[ ->@-~]*\?=(?:\s+(?==\?))?)+", re.I | re.A)


def check_encoding(name: str | None) -> None:
    if name and not _known(name):
        raise ThreadwiseError(f"Mail is not written in {name!r}. Try an encoding such as cp1252 or koi8-r.")


def decoded(content: bytes, *labels: str | None) -> str:
    """Text that is in UTF-8 or in one of `labels`. With no telling label, it is in any usual encoding."""
    named = [meant for name in map(_known, labels) if name and (meant := _MEANT.get(name, name))]
    if content.isascii() and b"\x1b" not in content and set(named) <= set(USUAL):
        return content.decode()
    # Japanese mail has circled digits in JIS X 0208, where Python knows them only in its successor.
    content = content.replace(b"\x1b$B", b"\x1b$(Q").replace(b"\x1b(J", b"\x1b(B")
    return content.decode(likeliest(content, [*named, "utf-8"] if named else USUAL), "replace")


def with_words_decoded(field: str) -> str:
    """A header with its `=?charset?...?=` words spelled out."""

    def spelled(words: re.Match[str]) -> str:
        try:
            parts = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(
            decoded(part, label and label.partition("*")[0]) if isinstance(part, bytes) else part
            for part, label in parts
        )

    return " ".join(_ENCODED_WORDS.sub(spelled, field).split())


def _known(label: str | None) -> str | None:
    from chardet.registry import lookup_encoding

    return lookup_encoding(label) if label and label.isascii() and label.isprintable() else None
