"""One post, read into the words and the forms that tell what it is doing."""

import re
from typing import NamedTuple

from threadwise.text.markup import read_body

# What a post is doing shows in its opening and its close. The middle of a long one only costs time.
_OPENING, _CLOSE = 600, 400
_MENTION = re.compile(r"@(?<![\w.]@)\w[\w.-]*")
_OTHER_MARKS = re.compile(r"[^\x00-\x7f\w]")
_SMILEY = re.compile(r":-?[()dp](?!\w)")
_FULL_STOP = re.compile(r"\.(?!\w)")
# A zero stands for a sentence's end until the dots inside words are gone.
_SPACED = {"\n\n": " \0 ", "?": " ? ", "!": " ! ", ",": " , ", "+1": "plusone"}
_KEPT = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "?!,@" else 32 for code in range(256))
_ONLY_TOKENS = b"." + _KEPT[1:]
_PICTURE = re.compile(r"<img (?![^>]*emoji)|!\[|\[img")
_LIST_FOOTER = re.compile(r"\[\[alternative HTML[^\]]*\]\]")
_LONGEST_SIGN_OFF = 300
# A farewell on a line of its own. Only a name and an address follow it.
_SIGN_OFF = re.compile(
    r"\n[ \t]*(?:(?:best|kind|warm|with)\s)?(?:regards|wishes|sincerely|best|cheers)[,.!]?[ \t]*\n",
    re.I,
)


class Forms(NamedTuple):
    """How much a post has of each. Prose and code are in characters."""

    prose: int
    mentions: int
    code: int = 0
    quotes: int = 0
    links: int = 0
    pictures: int = 0


class PostText(NamedTuple):
    # The author's own prose.
    text: str
    tokens: list[bytes]
    forms: Forms


def read_post(source: str | None) -> PostText:
    body = read_body(source)
    text = _LIST_FOOTER.sub("", body.text)
    if sign_off := _SIGN_OFF.search(text, len(text) - _LONGEST_SIGN_OFF):
        text = text[: sign_off.start()]
    pictures = bool(source and _PICTURE.search(source))
    return read_prose(text.rstrip(), sum(map(len, body.code)), len(body.quotes), len(body.links), pictures)


def read_prose(text: str, *other_forms: int) -> PostText:
    said = tokens(text if len(text) <= _OPENING + _CLOSE else f"{text[:_OPENING]}\n\n{text[-_CLOSE:]}")
    return PostText(text, said, Forms(len(text), said.count(b"@"), *other_forms))


def read_on(earlier: PostText, later: PostText) -> PostText:
    """Two posts as if they had been one."""
    # The middle is never read, and would make a long run quadratic.
    ends = earlier.text[:_OPENING] + earlier.text[_OPENING:][-_CLOSE:]
    whole = read_prose(f"{ends}\n\n{later.text}".strip())
    return whole._replace(forms=Forms._make(map(sum, zip(earlier.forms, later.forms, strict=True))))


def with_title(post: PostText, title: str) -> PostText:
    return PostText(f"{title}\n\n{post.text}", [*tokens(title), b".", *post.tokens], post.forms)


def tokens(text: str) -> list[bytes]:
    """Lower-case words without apostrophes, and the marks that part sentences. A mention is a bare `@`."""
    text = text.lower().replace("'", "").replace("’", "")
    if not text.isascii():
        text = _OTHER_MARKS.sub(" ", text)
    text = _FULL_STOP.sub(" \0 ", _SMILEY.sub(" smiley ", _MENTION.sub(" @ ", text)))
    for mark, spaced in _SPACED.items():
        text = text.replace(mark, spaced)
    # Splitting bytes is several times quicker than finding each word with a pattern.
    return text.encode().translate(_ONLY_TOKENS).split()
