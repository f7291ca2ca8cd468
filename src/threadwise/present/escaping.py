"""Users' text in a message or a draft: on one line, as text, and calling nobody."""

import re
from urllib.parse import quote

from threadwise.present.words import web_address

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$!{}^]|:(?=\S)|(?<=www)\.")
# Control characters, and those that change the direction of the rest of a line.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# What opens a mention, a tag or a link in some chat service, whatever format it is told that the text is in.
_OPENINGS = re.compile(r"@|<(?=\S)|\](?=[(\[])|:(?=//)|(?<=www)(?=\.)", re.IGNORECASE)
# It is invisible. A backslash would not stop a mention.
_JOINER = "\u2060"
_URL_MARKS = "%/:?#=&+,;!$~"


def as_text(text: str) -> str:
    """Markdown that shows as this text: no link, image, HTML, emoji or mention comes of it."""
    return _MARKUP.sub(r"\\\g<0>", _one_line(text)).replace("@", f"@{_JOINER}")


def as_link(text: str, url: str | None) -> str:
    """`as_text`, linked if the address is a web page's."""
    address = as_address(url)
    return f"[{as_text(text)}]({address})" if address else as_text(text)


def as_plain(text: str) -> str:
    """For where there are no escapes."""
    return _OPENINGS.sub(rf"\g<0>{_JOINER}", _one_line(text))


def as_address(url: str | None) -> str | None:
    address = web_address(url)
    return address and quote(address, _URL_MARKS)


def _one_line(text: str) -> str:
    return _UNSEEN.sub("", " ".join(text.split()))
