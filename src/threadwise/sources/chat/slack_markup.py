"""Slack's own markup as Markdown."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache

from rich.emoji import Emoji

from threadwise.text.mentions import NOBODY, markdown_mention

_CODE = re.compile(r"```(?P<block>.+?)```|`[^`\n]+`", re.S)
_REFERENCE = re.compile(r"<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>")
_QUOTE = re.compile(r"^(?:&gt;.*\n?)+", re.M)
_BOLD = re.compile(r"(?<![\w*])\*(?=[^\s*@])([^*\n<]{1,300})(?<=\S)\*(?![\w*])")
_EMOJI = re.compile(r"(?<![\d:]):[\w+-]{1,60}:(?::skin-tone-\d:)?(?!\w)")


def to_markdown(text: str, names: Mapping[str, str]) -> str:
    """`names` has those of users and channels, by id."""
    pieces, start = [], 0
    for code in _CODE.finditer(text) if "`" in text else ():
        inner = _unescaped(_REFERENCE.sub(lambda found: _named(found, names), code["block"] or code[0]))
        fenced = f"\n```\n{inner.strip(chr(10))}\n```\n" if code["block"] else inner
        pieces += [_prose(text[start : code.start()], names), fenced]
        start = code.end()
    return "".join([*pieces, _prose(text[start:], names)]).strip()


def _prose(text: str, names: Mapping[str, str]) -> str:
    def referred(found: re.Match[str]) -> str:
        target, shown = found["target"], _named(found, names)
        if target[0] in "@#!" or shown == target or target.startswith(("mailto:", "tel:")):
            return shown
        return f"[{shown}]({target})"

    if ":" in text:
        text = _EMOJI.sub(lambda code: _emoji(code[0]), text)
    text = _REFERENCE.sub(referred, _BOLD.sub(r"**\1**", text) if "*" in text else text)
    if "&" not in text:
        return text
    # In Markdown, a quotation runs on to the next empty line.
    text = _QUOTE.sub(lambda quote: re.sub("(?m)^&gt;", ">", quote[0]) + "\n", text)
    # `&lt;` stays, so that what someone typed is never taken for HTML.
    return text.replace("&gt;", ">").replace("&amp;", "&")


@lru_cache(maxsize=4_096)
def _emoji(code: str) -> str:
    return Emoji.replace(code.partition(":skin-tone")[0])


def _named(found: re.Match[str], names: Mapping[str, str]) -> str:
    target, label = found["target"], found["label"]
    if target[0] == "@":
        name = names.get(target[1:]) or label
        return markdown_mention(name) if name else NOBODY
    if target[0] == "#":
        return f"#{names.get(target[1:]) or label or 'channel'}"
    return label or (f"@{target[1:].partition('^')[0]}" if target[0] == "!" else target)


def _unescaped(code: str) -> str:
    return re.sub("&(?:lt|gt|amp);", lambda entity: html.unescape(entity[0]), code)
