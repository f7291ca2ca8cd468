"""Markdown, and how to tell it from plain text."""

import html
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from threadwise.present.bodies.links import LONGEST_ADDRESS
from threadwise.text.html_parts import has_tags
from threadwise.text.markup import FENCED_CODE

# The parser is slow, and on some texts quadratic. Past either limit, a post is shown as it was typed.
MOST_CHARACTERS, MOST_MARKS = 66_000, 4_000
_MARK = re.compile(r"[\[<>|\n&]|[*_~`]{1,3}")
_SIGN = re.compile(
    r"`|~~|\]\(|\]\[|&#?\w{2,8};|<!--|<https?:|\\[*_#\[\]]|\| ?:?--"
    r"|(?<![\w*])(?:\*{1,3}|_{1,2})[^\s*_][^*_\n]*+[*_]{1,3}(?!\w)"
    r"|^ {0,3}(?:#{1,6} ?\w|[-*+] |\d{1,3}[.)] |\[[^\]\n]{1,99}\]: |[-=*]{3,} *$)|\n\n(?: {4}|\t)",
    re.M,
)
_INLINE_CODE = re.compile(r"`[^`\n]+`")
# Markdown would take the stars of `[*]` for emphasis.
_BBCODE_LIST = re.compile(r"\[/list\b", re.I)


def is_markdown(text: str) -> bool:
    if len(text) > MOST_CHARACTERS or len(_MARK.findall(text)) > MOST_MARKS or _BBCODE_LIST.search(text):
        return False
    return _SIGN.search(text) is not None or has_tags(text)


def markdown_html(text: str) -> str:
    prose = _INLINE_CODE.sub("", FENCED_CODE.sub("", text))
    found: dict[str, Any] = {}
    # Where nothing is surely a tag, the `<b>` of `List<b>` is text.
    markup: str = _PARSERS["<!--" in prose or has_tags(prose)].render(text, found)
    # Markdown hides the references that nothing cites, which is how the links of a crawled post are kept.
    links = [html.escape(reference["href"]) for reference in found.get("references", {}).values()]
    return markup + "".join(f"<p>{link}</p>" for link in links if f'"{link}"' not in markup)


def _parser(with_html: bool) -> MarkdownIt:
    def link(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
        return f'<a href="{address(tokens[at], "href")}">'

    def image(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
        return f'<img src="{address(tokens[at], "src")}" alt="{html.escape(tokens[at].content)}">'

    def address(token: Token, name: str) -> str:
        # One reference may be cited thousands of times, so neither a long address nor a title is repeated.
        return html.escape(given) if len(given := str(token.attrs[name])) <= LONGEST_ADDRESS else ""

    parser = MarkdownIt("commonmark", {"html": with_html, "breaks": True}).enable(["table", "strikethrough"])
    parser.add_render_rule("link_open", link)
    parser.add_render_rule("image", image)
    return parser


_PARSERS = {with_html: _parser(with_html) for with_html in (False, True)}
