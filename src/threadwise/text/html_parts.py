"""A post's HTML split into prose, code, quotes and links, in one pass over its tags.

A full HTML parser takes quadratic time on deep nesting, and drops `<int>` from `vector<int>`.
"""

import html
import re

import polars as pl

# A list to add one part of a post to, or None where that part is not wanted.
Wanted = list[str] | None


def _any_case(names: str) -> str:
    """A pattern for any of these names. Python tries `[aA]` far more quickly than it ignores case."""
    return "|".join(re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", name) for name in names.split())


# These may hold code or a quotation, and the next are never shown.
_CONTAINERS, _UNSEEN = "pre blockquote aside div", "script style svg"
_BREAKS = "p br li ul ol dl dd dt h[1-6] hr table tr td th details summary figure"
_WITHIN_LINES = (
    "span a code img b i u s em strong sub sup kbd del ins strike font small big center abbr cite mark tt "
    "thead tbody header footer article section figcaption use path iframe video source "
    "html head body wbr ruby rp rt samp var q caption colgroup col audio picture noscript o:p"
)
_BLOCK_TAGS, _INLINE_TAGS = _any_case(f"{_BREAKS} {_CONTAINERS}"), _any_case(f"{_WITHIN_LINES} {_UNSEEN}")
_FLAGS = re.I | re.A
# Spelled out, since Polars reads these patterns too and has a wider `\s`.
_SPACE = r"[ \t-\r]"
_REST = rf"(?:{_SPACE}[^<>]*)?/?>"
_TAG = rf"/?(?:{_BLOCK_TAGS}|{_INLINE_TAGS}){_REST}"
_OPENS_AS_HTML = re.compile(rf"^{_SPACE}*<(?:{_BLOCK_TAGS}|{_any_case('html body')})(?:{_SPACE}|[/>])")
# `List<b>` and `a <i and j> b` are not HTML, so a lone opening tag needs an attribute or to be a break.
_SURE_TAG = re.compile(rf"<(?:(?=/|\w+\s+[\w-]+=){_TAG}|(?:br|hr|p|li)\s*/?>)", _FLAGS)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK_TAGS}){_REST}", re.A)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}){_REST}", re.A)
_BARE_BREAK = re.compile("<(?:/?p|br|/?li|/?ul)>")
UNSEEN = re.compile(
    rf"<(?:!--.*?(?:-->|\Z)|({'|'.join(_UNSEEN.split())})[\s>].*?(?:</\1>|\Z))", _FLAGS | re.S
)
_CONTAINER = re.compile(rf"<(/?)({_any_case(_CONTAINERS)})(\s[^<>]*)?>", re.A)
_CLASS = re.compile(r"""\sclass=["']?([^"']*)""", _FLAGS)
_LINK = re.compile(r"""<a\s(?:[^<>]*?\s)?href=["']?(\w+://[^\s"'<>]*)""", _FLAGS)
_ENDLESS_NUMBER = re.compile(r"&#\d{100,};?")
_PART_BY_TAG = {"pre": "code", "blockquote": "quote"}
_PART_BY_CLASS = {
    "quote": "quote",
    "bbcode_quote": "quote",
    "gmail_quote": "quote",
    "onebox": "preview",
    "lightbox-wrapper": "noise",
    "signature": "noise",
}


def unescape(text: str) -> str:
    """Python refuses to read a number of thousands of digits, and one such post would stop every reader."""
    if "&" not in text:
        return text
    # Code is full of these three, and replacing them outright is much faster.
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"')
    return html.unescape(_ENDLESS_NUMBER.sub("\ufffd", text) if "&#" in text else text)


def opens_as_html(text: str) -> bool:
    return _OPENS_AS_HTML.match(text) is not None


def thinned(bodies: pl.Expr) -> pl.Expr:
    """HTML without the tags that only format it, or make links. `split_html` finds the same prose and code.

    Polars takes these off far faster than Python does, and leaves Python free meanwhile.
    """
    # Where brackets nest, taking off one tag would make another.
    is_plain = bodies.str.contains(_OPENS_AS_HTML.pattern) & ~bodies.str.contains("<[^>]*<|<!")
    thin = bodies.str.replace_all(rf"</?(?:{_any_case(_BREAKS)}){_REST}", "\n")
    thin = thin.str.replace_all(rf"</?(?:{_any_case(_WITHIN_LINES)}){_REST}", "")
    return pl.when(is_plain).then("<p>" + thin).otherwise(bodies)


def is_tag(name: str) -> bool:
    return _INLINE_TAG.match(f"<{name}>") is not None or _BLOCK_TAG.match(f"<{name}>") is not None


def has_tags(text: str) -> bool:
    return _SURE_TAG.search(text) is not None


def split_html(source: str, code: list[str], quotes: Wanted, links: Wanted) -> str:
    """The author's prose. The other parts are added to the lists; what is inside a quote stays in it."""
    # Most posts have no tag but these.
    source = _BARE_BREAK.sub("\n", source)
    if "<" not in source:
        return unescape(source)
    prose = []
    for part, markup in html_parts(UNSEEN.sub("", source)):
        if part == "prose":
            prose.append(markup)
        elif part == "preview" and links is not None:
            links += map(unescape, _LINK.findall(markup)[:1])
        elif (into := code if part == "code" else quotes if part == "quote" else None) is not None:
            into += filter(None, [html_text(markup).strip()])
    own = "\n\n".join(prose)
    if links is not None:
        links += map(unescape, _LINK.findall(own))
    return html_text(own)


def html_parts(source: str) -> list[tuple[str, str]]:
    """The markup in order, cut where an outermost code block, quote, link preview or noise starts or ends."""
    parts, part, start = [], "prose", 0
    # The tag that opened the current part, and how many of its kind are open.
    opener, depth = "", 0
    for tag in _CONTAINER.finditer(source):
        closes, name, attributes = tag.groups()
        name = name.lower()
        if name == opener:
            depth += -1 if closes else 1
            if not depth:
                parts.append((part, source[start : tag.start()]))
                part, start, opener = "prose", tag.end(), ""
        elif not opener and not closes and (opened := _PART_BY_TAG.get(name) or _part_by_class(attributes)):
            parts.append((part, source[start : tag.start()]))
            part, start, opener, depth = opened, tag.end(), name, 1
    return [*parts, (part, source[start:])]


def _part_by_class(attributes: str | None) -> str | None:
    classes = _CLASS.search(attributes or "")
    return next(filter(None, map(_PART_BY_CLASS.get, classes[1].split())), None) if classes else None


def html_text(markup: str) -> str:
    if "<" in markup:
        markup = _BLOCK_TAG.sub("\n", markup)
    return unescape(_INLINE_TAG.sub("", markup) if "<" in markup else markup)
