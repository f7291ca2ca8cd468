"""A post's body, in HTML, Markdown, BBCode or plain text, taken apart into what its author wrote."""

import html
import re
from dataclasses import dataclass, field

import polars as pl

from threadwise.text.html_parts import Wanted, has_tags, opens_as_html, split_html, thinned
from threadwise.text.mentions import may_mention, with_mentions_as

FENCED_CODE = re.compile(r"^ {0,3}(```|~~~)[^\n`]*\n(?P<code>.*?)(?:^ {0,3}\1[`~]*[ \t]*$|\Z)", re.M | re.S)
_INDENTED_CODE = re.compile(r"(?:\A|\n\n)(?P<code>(?:(?: {4}|\t)(?![ \t]*(?:[-*+]|\d+\.) ).*(?:\n|\Z))+)")
_INLINE_CODE = re.compile(r"`([^`\n]+)`")
_QUOTED_LINE = re.compile(r"\n {0,3}>")
_QUOTED_LINES = re.compile(r"^(?:On .{5,200}(?:\n.{0,100})?wrote:\s*^)?(?P<quote>(?: {0,3}>.*\n?)+)", re.M)
_QUOTE_MARKS = re.compile(r"^[> ]+", re.M)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]*)\](?:\([^()\n]{0,500}\)|\[\d+\](?<!\w\[\d\]\[\d\]))")
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]\n]*\]")
# These begin with a plain character and look back from it, since only then is the search for them quick.
_LINK_DEFINITION = re.compile(r"\[(?<![^\n ]\[)\w+\]:(?= |$)", re.M)
_HEADING = re.compile(r"#(?<![^\n]#)#{0,5} ")
_STRONG = re.compile(r"\*\*+")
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
    if not source:
        return Body()
    code: list[str] = []
    quotes: list[str] = []
    links: list[str] = []
    text = _prose(source, code, quotes, links).strip()
    return Body(_LOOSE_SPACE.sub("\n\n", text), code, quotes, list(dict.fromkeys(links)) if links else links)


def own_text(title: str | None, body: str | None) -> str:
    """All that a post's author wrote, code included: what its subject is read from."""
    heading, prose, code = own_sections(title, body)
    return "\n".join([heading, _LOOSE_SPACE.sub("\n\n", prose.strip()), code]).removesuffix("\n")


def own_sections(title: str | None, body: str | None) -> tuple[str, str, str]:
    """The same as its title, its prose and its code, with their spaces left untidied."""
    code: list[str] = []
    prose = _prose(with_mentions_as(body, ""), code, None, None) if body else ""
    return (
        _take_urls(title, None) if title else "",
        prose,
        "\n".join([_take_urls(block, None) for block in code]) if code else "",
    )


def quicker_to_read(bodies: pl.Expr) -> pl.Expr:
    """Bodies in which `own_sections` finds the same words."""
    return pl.when(may_mention(bodies)).then(bodies).otherwise(thinned(bodies))


def _prose(text: str, code: list[str], quotes: Wanted, links: Wanted) -> str:
    """Looking for one character is ten times as quick as looking for two, so each step begins with that."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    has_bracket = "<" in text
    is_html = has_bracket and opens_as_html(text)
    if not is_html:
        text = _take_markdown_blocks(text, code, quotes)
    if is_html or (has_bracket and has_tags(_INLINE_CODE.sub("", text))):
        if not is_html:
            text = _INLINE_CODE.sub(lambda code: html.escape(code[1]), text)
        text = split_html(text, code, quotes, links)
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "[" in text:
        text = _read_bbcode(text, code, quotes, links)
    text = _take_urls(text, links)
    return text if is_html else _strip_markdown(text)


def _take_urls(text: str, into: Wanted) -> str:
    has_slash = "/" in text
    if (has_slash and "://" in text) or "www." in text:
        text = _cut(_URL, text, into)
    if has_slash and _BARE_URL_HINT.search(text):
        text = _cut(_BARE_URL, text, into)
    return text


def _cut(pattern: re.Pattern[str], text: str, into: Wanted) -> str:
    pieces = pattern.split(text)
    if into is not None:
        into += pieces[1::2]
    return "".join(pieces[::2])


def _take(pattern: re.Pattern[str], group: str, text: str, into: list[str]) -> str:
    def keep(match: re.Match[str]) -> str:
        into.append(match[group])
        return "\n\n"

    return pattern.sub(keep, text)


def _take_markdown_blocks(text: str, code: list[str], quotes: Wanted) -> str:
    if ("`" in text and "```" in text) or ("~" in text and "~~~" in text):
        text = _take(FENCED_CODE, "code", text, code)
    if ">" in text and _QUOTED_LINE.search(f"\n{text}"):
        marked: list[str] = []
        text = _take(_QUOTED_LINES, "quote", text, marked)
        if quotes is not None:
            quotes += [_QUOTE_MARKS.sub("", quote).strip() for quote in marked]
    if "-" in text:
        text = text.partition("\n-- \n")[0]
    if "\t" in text or text.startswith("    ") or "\n\n    " in text:
        text = _take(_INDENTED_CODE, "code", text, code)
    return text


def _strip_markdown(text: str) -> str:
    if has_bracket := "[" in text:
        text = _MARKDOWN_LINK.sub(r"\1", _MARKDOWN_IMAGE.sub("[]", text))
    if has_bracket and "]:" in text:
        text = _LINK_DEFINITION.sub("", text)
    if "#" in text:
        text = _HEADING.sub("", text)
    if has_star := "*" in text:
        text = _STRONG.sub("", text)
    if "`" in text:
        text = text.replace("`", "")
    return _EMPHASIS.sub(r"\1", text) if has_star else text


def _read_bbcode(text: str, code: list[str], quotes: Wanted, links: Wanted) -> str:
    text = _take(_BBCODE_CODE, "code", text, code)
    # A stack of open quotes. One that never closes is taken as the author's own words.
    pieces = _BBCODE_QUOTE_EDGE.split(text)
    levels = [[pieces[0]]]
    for closes, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if not closes:
            levels.append([])
        elif len(levels) > 1:
            quoted = levels.pop()
            if quotes is not None:
                quotes.append(" ".join(quoted).strip())
        levels[-1].append(piece)
    text = "\n".join([piece for level in levels for piece in level])
    if links is not None:
        links += [link for tag in _BBCODE_TAG.findall(text) for link in _URL.findall(tag)]
    text = _BBCODE_TAG.sub(" ", text)
    return _BBCODE_STYLE.sub(r"\2", _BBCODE_STYLE.sub(r"\2", text)) if "[/" in text else text
