"""Any HTML to a small, balanced and shallow subset of it, in one pass.

The sanitiser's parser takes quadratic time on deep or misnested tags, drops the `<int>` of `vector<int>`,
and could only delete a picture. So it is handed this.
"""

import re
from dataclasses import dataclass

from threadwise.present.bodies.links import resolved, stand_in, with_links
from threadwise.text.html_parts import UNSEEN, is_tag, unescape

DEEPEST = 40
HTML_TAG = re.compile(
    r"""<(?P<end>/?)(?P<name>[a-zA-Z][\w:]{0,20}+)(?=[\s/>])"""
    r"""(?P<attributes>(?:[^<>=]++|="[^"]*+"|='[^']*+'|=){0,80}+)>"""
)
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")

_BLOCKS = {
    **{name: name for name in ("p", "div", "pre", "blockquote", "ul", "ol", "li", "dl", "dt", "dd", "hr")},
    **{name: name for name in ("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption")},
    **{name: name for name in ("details", "summary")},
    **dict.fromkeys(("aside", "article", "section", "header", "footer", "figure", "figcaption"), "div"),
    # Below the page's own headings.
    **{"h1": "h3", "h2": "h3", "h3": "h4", "h4": "h5", "h5": "h5", "h6": "h5"},
}
_INLINE = {
    **{name: name for name in ("a", "code", "kbd", "b", "strong", "i", "em", "u", "s", "del", "ins")},
    **{name: name for name in ("sub", "sup", "mark", "small", "q", "br")},
    **{"tt": "code", "samp": "code", "strike": "s", "var": "i", "cite": "i"},
}
# A forum's class, and the tag and class that show it.
_BY_CLASS = {
    **dict.fromkeys(("quote", "bbcode_quote", "gmail_quote"), ("div", "quotation")),
    **{"onebox": ("div", "preview"), "title": ("div", "cited"), "signature": ("div", "signature")},
    **{"typed": ("p", "typed"), "aligned": ("p", "aligned")},
}
_STYLES = {"bbcode-b": "b", "bbcode-i": "i", "bbcode-u": "u", "bbcode-s": "s"}
# The controls and captions that Discourse adds.
_FURNITURE = {"quote-controls", "badge-wrapper", "poll-info"}
_VOID = {"br", "hr", "img", "source", "wbr", "col", "input"}
_ENDED_BY = {"li": {"li"}, "dt": {"dt", "dd"}, "dd": {"dt", "dd"}, "tr": {"tr", "td", "th"}}
_ENDED_BY |= {"td": {"td", "th"}, "th": {"td", "th"}}

TAGS = frozenset({*_BLOCKS.values(), *_INLINE.values(), "span"})
CLASSES = frozenset({*(name for _, name in _BY_CLASS.values()), "media"})


@dataclass(slots=True)
class _Element:
    name: str
    # What it is written as, if anything.
    tag: str = ""
    classes: tuple[str, ...] = ()
    is_hidden: bool = False


def tidied(markup: str, base: str | None) -> str:
    markup = UNSEEN.sub(_unless_unclosed, markup)
    writer, end = _Writer(base), 0
    for tag in HTML_TAG.finditer(markup):
        name = tag["name"].lower()
        if name in _BLOCKS or name in _INLINE or name == "input" or is_tag(name):
            writer.text(markup[end : tag.start()])
            end = tag.end()
            if tag["end"]:
                writer.end(name)
            else:
                writer.start(name, _attributes(tag["attributes"]))
    writer.text(markup[end:])
    return writer.finished()


def _unless_unclosed(unseen: re.Match[str]) -> str:
    """Someone who writes of "the <script> tag" has not hidden the rest of their post."""
    is_closed = unseen[0].lower().endswith(f"</{unseen[1].lower()}>" if unseen[1] else "-->")
    return "" if is_closed else f"&lt;{unseen[0][1:]}"


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): unescape("".join(values)) for name, *values in reversed(_ATTRIBUTE.findall(text))}


class _Writer:
    """Open elements are blocks, then at most one paragraph, then inline ones, so no parser need mend them."""

    def __init__(self, base: str | None) -> None:
        self._base = base
        self._pieces: list[str] = []
        self._open: list[_Element] = []
        self._is_line_empty = True
        # A preview of code has an `li` for each line, and what lies between them is no part of it.
        self._is_between_lines = False

    def finished(self) -> str:
        self._close_from(0)
        return "".join(self._pieces)

    def text(self, text: str) -> None:
        if not text or (text.isspace() and self._is_layout()):
            return
        text = text.replace("<", "&lt;").replace(">", "&gt;")
        if self._is_line_empty and not self._within("pre"):
            text = text.lstrip("\n")
        self._write(text if self._within("a", "code", "pre") else with_links(text))
        self._is_line_empty = self._is_between_lines = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self._within("pre"):
            self._write("\n" if name == "br" else "")
            self._is_between_lines = name == "ol"
        elif name == "source" and self._open and self._open[-1].name in ("video", "audio"):
            self._write(stand_in(self._open[-1].name, attributes, self._base, self._within("a")) or "")
            self._open[-1].is_hidden = True
        elif (shown := stand_in(name, attributes, self._base, self._within("a"))) is not None:
            self._write(shown)
            self._is_line_empty &= not shown
            self._push(_Element(name, is_hidden=True))
        elif name == "input":
            if attributes.get("type") == "checkbox":
                self.text("☑" if "checked" in attributes else "☐")
        elif name != "br" or not self._is_line_empty:
            self._start_element(name, attributes)

    def end(self, name: str) -> None:
        self._is_between_lines = name == "li"
        for depth in reversed(range(len(self._open))):
            if self._open[depth].name == name:
                self._close_from(depth)
                return
            # Inside code, tags were not opened, so their ends close nothing.
            if self._open[depth].tag == "pre":
                return

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        classes = tuple(attributes.get("class", "").split())
        is_caption = "meta" in classes and any("lightbox-wrapper" in one.classes for one in self._open)
        tag, written = self._written_as(name, classes, attributes)
        if name in _BLOCKS:
            while self._open and (
                (last := self._open[-1]).name not in _BLOCKS
                or last.tag in ("p", "h3", "h4", "h5")
                or last.name in _ENDED_BY.get(name, ())
            ):
                self._close_from(len(self._open) - 1)
            self._is_line_empty = True
        if len(self._open) < DEEPEST:
            self._write(f"<{tag}{written}>" if tag else "")
            self._push(_Element(name, tag, classes, is_caption or not _FURNITURE.isdisjoint(classes)))
        elif name in _BLOCKS:
            self._write(" ")

    def _written_as(self, name: str, classes: tuple[str, ...], attributes: dict[str, str]) -> tuple[str, str]:
        """The tag, if any, and its attributes."""
        if name == "a":
            address = resolved(attributes.get("href", ""), self._base)
            is_link = address and "anchor" not in classes and not self._within("a")
            return ("a", f' href="{address}"') if is_link else ("", "")
        for given in classes:
            if given in _BY_CLASS and name in ("aside", "div", "p"):
                return _BY_CLASS[given][0], f' class="{_BY_CLASS[given][1]}"'
            if given in _STYLES and name == "span":
                return _STYLES[given], ""
        numbers = (
            f' {key}="{value}"'
            for key in ("start", "colspan", "rowspan")
            if (value := attributes.get(key, "")).isdecimal() and len(value) < 7
        )
        return _BLOCKS.get(name) or _INLINE.get(name, ""), "".join(numbers)

    def _push(self, element: _Element) -> None:
        if element.name not in _VOID and len(self._open) < DEEPEST:
            self._open.append(element)

    def _close_from(self, depth: int) -> None:
        while len(self._open) > depth:
            element = self._open.pop()
            self._write(f"</{element.tag}>" if element.tag else "")
            self._is_line_empty |= element.tag in _BLOCKS

    def _is_layout(self) -> bool:
        """Whether white space here only lays out the HTML."""
        return self._is_between_lines if self._within("pre") else self._is_line_empty

    def _within(self, *tags: str) -> bool:
        return any(element.tag in tags for element in self._open)

    def _write(self, markup: str) -> None:
        if markup and not any(element.is_hidden for element in self._open):
            self._pieces.append(markup)
