"""BBCode to HTML. It is read within HTML, since forums that have moved from phpBB hold a mix of both."""

import html
import re
from collections import defaultdict

from threadwise.present.bodies.tidying import HTML_TAG

_PAIRS = {
    **{name: (f"<{name}>", f"</{name}>") for name in ("b", "i", "u", "s", "sub", "sup", "ul", "ol", "li")},
    **{name: (f"<{name}>", f"</{name}>") for name in ("table", "tr", "td", "th")},
    # These only style their text, or hold an address that becomes a link anyway.
    **dict.fromkeys(("color", "size", "font", "center", "left", "right", "email"), ("", "")),
    **dict.fromkeys(("video", "media", "gist", "attachment"), ("", " ")),
    "quote": ('<aside class="quote">', "</aside>"),
    "list": ("<ul>", "</ul>"),
    "url": ("", "</a> "),
    "spoiler": ("<details>", "</details>"),
    "details": ("<details>", "</details>"),
}
_NAMES = "|".join(_PAIRS)
# Old phpBB adds an id to each tag, as in `[b:1x2y]`.
_ID = r"(?::\w{1,12}){0,2}"
_CODE = rf"\[code{_ID}(?:=[^\[\]\n]{{0,40}})?\](?P<code>.*?)(?:\[/code{_ID}\]|\Z)"
_TYPED_CODE = re.compile(f"(?<!`){_CODE}", re.I | re.S)
_TOKEN = re.compile(
    rf"<(?P<verbatim>pre|code)[\s>].*?(?:</(?P=verbatim)>|\Z)|{HTML_TAG.pattern}|{_CODE}"
    rf"|\[(?P<medium>img|youtube){_ID}(?:[= ][^\[\]]{{0,80}})?\]"
    rf"(?P<address>[^\[\]]{{1,2000}}+)\[/(?P=medium){_ID}\]"
    rf"|\[(?P<closes>/?)(?P<tag>{_NAMES}|\*){_ID}(?:[= ](?P<value>[^\[\]\n]{{0,2000}}+))?\]",
    re.I | re.S,
)
_CLOSING = re.compile(r"\[/[a-z]", re.I)
# A forum that did not know the tag took its end for part of the address.
_SWALLOWED_END = re.compile(rf"%5B/(?:{_NAMES}|img|youtube)%5D", re.I)
_LINE_END = re.compile(r"<br ?/?>\n?|</p>", re.I)
_QUOTES = "\"'“”"


def with_code_fenced(text: str) -> str:
    """For text that is not HTML, in which nothing inside `[code]` is markup."""
    if "```" in text or "[/code" not in text.lower():
        return text
    return _TYPED_CODE.sub(lambda block: f"\n```\n{block['code'].strip(chr(10))}\n```\n", text)


def with_bbcode_read(markup: str) -> str:
    """A tag counts only with its end, so the `[i]` of `items[i]` stays."""
    if not _CLOSING.search(markup):
        return markup
    markup = _SWALLOWED_END.sub("", markup)
    pieces: list[str] = []
    unclosed: dict[str, list[tuple[int, str]]] = defaultdict(list)
    end = 0
    for token in _TOKEN.finditer(markup):
        pieces += [markup[end : token.start()], token[0]]
        end, name = token.end(), (token["tag"] or "").lower()
        if token["code"] is not None:
            pieces[-1] = f"<pre>{_text(_LINE_END.sub(chr(10), token['code'])).strip(chr(10))}</pre>"
        elif token["medium"]:
            pieces[-1] = _medium(token["medium"].lower(), _text(token["address"]).strip())
        elif name == "*":
            if unclosed["list"]:
                pieces[-1] = "" if token["closes"] else "<li>"
        elif name and not token["closes"]:
            unclosed[name].append((len(pieces) - 1, token["value"] or ""))
        elif name and unclosed[name]:
            start, value = unclosed[name].pop()
            pieces[start], pieces[-1] = _pair(name, value)
    return "".join([*pieces, markup[end:]])


def _text(markup: str) -> str:
    return HTML_TAG.sub("", markup)


def _medium(name: str, address: str) -> str:
    address = address.replace('"', "&quot;")
    if name == "img":
        return f'<img src="{address}">'
    return f'<video src="{address if "/" in address else f"https://youtu.be/{address}"}"></video>'


def _pair(name: str, given: str) -> tuple[str, str]:
    opening, closing = _PAIRS[name]
    value = html.unescape(_text(given)).strip().lstrip(_QUOTES)
    # As in `[quote="ann, post:2, topic:7"]` and `[quote=ann post_id=2]`.
    words = html.escape(re.split(r"[\"“”]|, post:| \w+=", value.removeprefix("author="))[0].rstrip(_QUOTES))
    match name:
        case "quote" if words:
            return f'{opening}<div class="title">{words}:</div>', closing
        case "spoiler" | "details":
            return f"{opening}<summary>{words or name.title()}</summary>", closing
        case "url" if value:
            return f'<a href="{html.escape(value.rstrip(_QUOTES))}">', "</a>"
        case "list" if value:
            return "<ol>", "</ol>"
    return opening, closing
