"""Mentions of users in a post: how chat's are written, and finding any again."""

import html
import re
from collections.abc import Callable

import polars as pl

NOBODY = "@someone"
# A name from chat may have spaces, so emphasis shows where it ends.
_MARKED = r"\*\*@(?P<markdown>[^\n]{1,100}?)\*\*(?!\*)|<strong>@(?P<html>[^<>]{1,200})</strong>"
_MARKED_MENTION = re.compile(_MARKED)
# Far quicker to look for, since it begins with one character.
_SIGN_OF_MARKED = re.compile(r"@(?:(?<=\*\*@)|(?<=<strong>@))")
_CODE = re.compile(r"(```.*?(?:```|\Z)|<pre[\s>].*?(?:</pre>|\Z)|<code>[^<]*</code>|`[^`\n]+`)", re.S)
# A forum's link spells the name again in its address. A slash shows a package's name, or a page's.
_PLAIN_MENTION = re.compile(
    r"<a\s[^<>]*>@(?P<linked>[^<>]{1,100})</a>|(?<![\w./@])@(?P<plain>\w(?:[\w.-]{0,60}\w)?)(?![\w/-]|\.\w)"
)


def markdown_mention(name: str) -> str:
    return f"**@{name}**"


def html_mention(name: str) -> str:
    return f"<strong>@{html.escape(name, quote=False)}</strong>"


def with_mentions_as(body: str, word: str) -> str:
    """With this in place of each of chat's mentions, whose names would otherwise be read as words."""
    return _MARKED_MENTION.sub(word, body) if "@" in body and _SIGN_OF_MARKED.search(body) else body


def may_mention(bodies: pl.Expr) -> pl.Expr:
    """False where `with_mentions_as` would change nothing, with HTML's tags or without."""
    return bodies.str.contains(r"<strong>@|\*(?:<[^<>]*>)*@")


def without_mentions(body: str, is_theirs: Callable[[str], bool]) -> str:
    """With `NOBODY` for each mention whose name `is_theirs`. In code, `@name` is seldom a person."""

    def replaced(found: re.Match[str]) -> str:
        return NOBODY if is_theirs(html.unescape(found[found.lastgroup or 0])) else found[0]

    # Chat's mentions are split off first, so that `@Ann` is not found within `**@Ann Lee**`.
    def outside_marked(text: str) -> str:
        pieces, start = [], 0
        for found in _MARKED_MENTION.finditer(text):
            pieces += [_PLAIN_MENTION.sub(replaced, text[start : found.start()]), replaced(found)]
            start = found.end()
        return "".join([*pieces, _PLAIN_MENTION.sub(replaced, text[start:])])

    return "".join(
        _MARKED_MENTION.sub(replaced, piece) if place % 2 else outside_marked(piece)
        for place, piece in enumerate(_CODE.split(body))
    )


def first_mentioned(body: str) -> str | None:
    """The name in the first of chat's mentions."""
    found = _MARKED_MENTION.search(body)
    return html.unescape(found[found.lastgroup or 0]) if found else None
