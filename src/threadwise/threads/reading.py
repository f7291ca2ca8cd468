"""One post, read into the words and the forms that tell what it is doing."""

import re
from typing import NamedTuple

from threadwise.text.markup import read_body

# What a post is doing shows in its opening and its close. The middle of a long one only costs time.
_OPENING, _CLOSE = 600, 400
_MENTION = re.compile(r"@(?<![\w.]@)\w[\w.-]*")
_TOKEN = re.compile(r"[^\W_]+|[?!,@]|\.(?!\w)|\n\n|:-?[()dp](?!\w)")
_PICTURE = re.compile(r"<img (?![^>]*emoji)|!\[|\[img")
_LIST_FOOTER = re.compile(r"\[\[alternative HTML[^\]]*\]\]")
# A farewell on a line of its own, and the few lines of name and address below it.
_SIGN_OFF = re.compile(
    r"\n[ \t]*(?:(?:best|kind|warm|with)\s)?(?:regards|wishes|sincerely|best|cheers)[,.!]?[ \t]*\n.{0,300}\Z",
    re.I | re.S,
)


class Forms(NamedTuple):
    """How much a post has of each. Prose and code are in characters."""

    prose: int
    mentions: int
    code: int = 0
    quotes: int = 0
    links: int = 0
    pictures: int = 0


class Reading(NamedTuple):
    # The author's own prose.
    text: str
    tokens: list[str]
    forms: Forms


def read_post(source: str | None) -> Reading:
    body = read_body(source)
    text = _SIGN_OFF.sub("", _LIST_FOOTER.sub("", body.text)).rstrip()
    pictures = bool(source and _PICTURE.search(source))
    return read_prose(text, sum(map(len, body.code)), len(body.quotes), len(body.links), pictures)


def read_prose(text: str, *other_forms: int) -> Reading:
    said = tokens(text if len(text) <= _OPENING + _CLOSE else f"{text[:_OPENING]}\n\n{text[-_CLOSE:]}")
    return Reading(text, said, Forms(len(text), said.count("@"), *other_forms))


def with_title(post: Reading, title: str) -> Reading:
    return Reading(f"{title}\n\n{post.text}", [*tokens(title), ".", *post.tokens], post.forms)


def tokens(text: str) -> list[str]:
    """Lower-case words without apostrophes, and the marks that part sentences. A mention is a bare `@`."""
    text = text.lower().replace("'", "").replace("’", "").replace("+1", "plusone")
    return _TOKEN.findall(_MENTION.sub("@", text) if "@" in text else text)
