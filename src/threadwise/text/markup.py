"""A post's body, in HTML, Markdown, BBCode or plain text, taken apart into what its author wrote."""

import html
import re
from dataclasses import dataclass, field

from threadwise.text.html_parts import has_tags, opens_as_html, split_html
from threadwise.text.mentions import with_mentions_as

FENCED_CODE = re.compile(r"^ {0,3}(```|~~~)[^\n`]*\n(?P<code>.*?)(?:^ {0,3}\1[`~]*[ \t]*$|\Z)", re.M | re.S)
_INDENTED_CODE = re.compile(r"(?:\A|\n\n)(?P<code>(?:(?: {4}|\t)(?![ \t]*(?:[-*+]|\d+\.) ).*(?:\n|\Z))+)")
_INLINE_CODE = re.compile(r"`([^`\n]+)`")
_QUOTED_LINE = re.compile(r"\n {0,3}>")
_QUOTED_LINES = re.compile(r"^(?:On .{5,200}(?:\n.{0,100})?wrote:\s*^)?(?P<quote>(?: {0,3}>.*\n?)+)", re.M)
_QUOTE_MARKS = re.compile(r"^[> ]+", re.M)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]*)\](?:\([^()\n]{0,500}\)|\[\d+\](?<!\w\[\d\]\[\d\]))")
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]\n]*\]")
_MARKDOWN_MARKS = re.compile(r"(?=[*`#\[])(?:\*\*+|`+|^#{1,6} |\[(?<![^\n ]\[)\w+\]:(?= |$))", re.M)
_EMPHASIS = re.compile(r"\*(?<![\w*]\*)(\w[^*\n]*)(?<! )\*(?!\w)")
_ENTITY = re.compile(r"&#?\w{2,8};")

_BBCODE_CODE = re.compile(r"\[code(?:=[^\[\]]*)?\](?P<code>.*?)(?:\[/code\]|\Z)", re.I | re.S)
_BBCODE_QUOTE_EDGE = re.compile(r"\[(/?)quote(?:[= :][^\[\]]*)?\]", re.I)
_BBCODE_TAG = re.compile(
    r"\[/?(?:url|img|color|size|font|list|[uo]l|li|center|spoiler|details|video|youtube|gist|pastebin|image"
    r"|email|attachment|\*)(?:[= ][^\[\]]*)?\]",
    re.I,
)
# One-letter tags are also array indexes, as in `items[i]`, so they count only in pairs.
_BBCODE_STYLE = re.compile(r"\[([bius])\]([^\[]*)\[/\1\]", re.I)
# Punctuation that ends a sentence is no part of an address.
_ADDRESS = r"[^\s<>\"'()\[\]]*[^\s<>\"'()\[\].,;:!?]"
_URL = re.compile(rf"((?:https?://|ftp://|www\.(?<![a-zA-Z]www\.)){_ADDRESS})")
# Forums show a link's address without its scheme. `.net` and `.io` are left, as in `asp.net/mvc`.
_BARE_URL_HINT = re.compile(r"\.(?:com|org|edu|gov)/")
_BARE_URL = re.compile(rf"((?<![\w.-])[\w.-]+{_BARE_URL_HINT.pattern}(?:{_ADDRESS})?)")
_LOOSE_SPACE = re.compile(r"\n\s*\n\s*")


@dataclass(slots=True)
class Body:
    """`text` is the author's own prose: no markup, quotes, blocks of code, URLs or signature."""

    text: str = ""
    code: list[str] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)


def read_body(source: str | None) -> Body:
    body = Body()
    if not source:
        return body
    text = source.replace("\r\n", "\n")
    is_html = opens_as_html(text)
    if not is_html:
        text = _take_markdown_blocks(text, body)
    if is_html or ("<" in text and has_tags(_INLINE_CODE.sub("", text))):
        if not is_html:
            text = _INLINE_CODE.sub(lambda code: html.escape(code[1]), text)
        text = split_html(text, body.code, body.quotes, body.links)
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "[" in text:
        text = _read_bbcode(text, body)
    text = _take_urls(text, body.links)
    if not is_html:
        text = _strip_markdown(text)
    body.text = _LOOSE_SPACE.sub("\n\n", text).strip()
    body.links = list(dict.fromkeys(body.links))
    return body


def own_text(title: str | None, body: str | None) -> str:
    """All that a post's author wrote, code included: what its subject is read from."""
    return "\n".join(own_sections(title, body)).removesuffix("\n")


def own_sections(title: str | None, body: str | None) -> tuple[str, str, str]:
    """The same as its title, its prose and its code."""
    parts = read_body(body and with_mentions_as(body, ""))
    return _take_urls(title or "", []), parts.text, "\n".join(_take_urls(code, []) for code in parts.code)


def _take_urls(text: str, into: list[str]) -> str:
    if "://" in text or "www." in text:
        text = _cut(_URL, text, into)
    if "/" in text and _BARE_URL_HINT.search(text):
        text = _cut(_BARE_URL, text, into)
    return text


def _cut(pattern: re.Pattern[str], text: str, into: list[str]) -> str:
    pieces = pattern.split(text)
    into += pieces[1::2]
    return "".join(pieces[::2])


def _take(pattern: re.Pattern[str], group: str, text: str, into: list[str]) -> str:
    def keep(match: re.Match[str]) -> str:
        into.append(match[group])
        return "\n\n"

    return pattern.sub(keep, text)


def _take_markdown_blocks(text: str, body: Body) -> str:
    if "```" in text or "~~~" in text:
        text = _take(FENCED_CODE, "code", text, body.code)
    if ">" in text and _QUOTED_LINE.search(f"\n{text}"):
        text = _take(_QUOTED_LINES, "quote", text, body.quotes)
        body.quotes = [_QUOTE_MARKS.sub("", quote).strip() for quote in body.quotes]
    text = text.partition("\n-- \n")[0]
    if "    " in text or "\t" in text:
        text = _take(_INDENTED_CODE, "code", text, body.code)
    return text


def _strip_markdown(text: str) -> str:
    if "[" in text:
        text = _MARKDOWN_LINK.sub(r"\1", _MARKDOWN_IMAGE.sub("[]", text))
    if "**" in text or "`" in text or "# " in text or "]:" in text:
        text = _MARKDOWN_MARKS.sub("", text)
    if "*" in text:
        text = _EMPHASIS.sub(r"\1", text)
    return text


def _read_bbcode(text: str, body: Body) -> str:
    text = _take(_BBCODE_CODE, "code", text, body.code)
    # A stack of open quotes. One that never closes is taken as the author's own words.
    levels: list[list[str]] = [[]]
    pieces = _BBCODE_QUOTE_EDGE.split(text)
    levels[0].append(pieces[0])
    for closes, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if not closes:
            levels.append([])
        elif len(levels) > 1:
            body.quotes.append(" ".join(levels.pop()).strip())
        levels[-1].append(piece)
    text = "\n".join(piece for level in levels for piece in level)
    body.links += [link for tag in _BBCODE_TAG.findall(text) for link in _URL.findall(tag)]
    text = _BBCODE_TAG.sub(" ", text)
    return _BBCODE_STYLE.sub(r"\2", _BBCODE_STYLE.sub(r"\2", text))
