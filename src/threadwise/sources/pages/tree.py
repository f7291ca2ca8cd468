"""A web page as a flat list of nodes in reading order, so that any part of it is a range of indexes."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from threadwise.errors import ThreadwiseError
from threadwise.sources.decoding import USUAL, likeliest

MAX_BYTES = 20_000_000
MAX_DEPTH = 2_000
_LONGEST_URL = 2_000

_UNREAD = frozenset(
    {"script", "style", "svg", "template", "select", "textarea", "iframe", "object", "input", "-comment"}
)
# XHTML closes any element this way. Read as HTML, one such <iframe/> would swallow the rest of the page.
_SELF_CLOSED = re.compile(
    rb"<(a|b|i|p|em|ul|li|dd|div|span|ins|title|script|style|iframe|textarea|select|button|video|canvas)"
    rb"(\s[^<>]*[\"'\s]|)/>"
)
# To a browser this label means Windows-1252, and forums rely on that for their quotation marks.
_LATIN_1 = re.compile(rb"\biso-8859-1\b", re.I)
_DECLARES_ENCODING = re.compile(rb"charset|\A(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)", re.I)
_HIDES = re.compile(r"display\s*:\s*none", re.I)
_CONDITIONAL_RULES = re.compile(r"@media[^{}]{0,300}\{(?:[^{}]*+\{[^{}]*+\})*+")
_CLASS_SELECTOR = re.compile(r"\s*\.([\w-]+)\s*")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Node:
    """An element, or with the tag "" a run of text. Its descendants are `nodes[index + 1 : end]`."""

    __slots__ = (
        "attributes",
        "children",
        "depth",
        "end",
        "index",
        "link",
        "names",
        "parent",
        "path",
        "tag",
        "text",
    )

    def __init__(
        self, index: int, parent: "Node | None", tag: str, attributes: dict[str, str | None]
    ) -> None:
        self.index = index
        self.end = index + 1
        self.parent = parent
        self.tag = tag
        self.attributes = attributes
        self.children: list[Node] = []
        self.depth: int = parent.depth + 1 if parent else 0
        self.link: Node | None = self if tag == "a" and "href" in attributes else parent and parent.link
        self.text = ""
        # What the page's makers called it: classes, id and itemprop, in lower case.
        self.names = ""
        # Equal for nodes reached from the root through the same tags.
        self.path = 0

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def holds(self, other: "Node") -> bool:
        return self.index <= other.index < self.end

    def lineage(self, limit: int = MAX_DEPTH) -> Iterator["Node"]:
        """This node and then its ancestors, `limit` in all."""
        node: Node | None = self
        while node and limit:
            yield node
            node, limit = node.parent, limit - 1


class Tree:
    """What a reader sees of a page: no scripts, form fields or hidden parts."""

    def __init__(self, html: str | bytes, url: str) -> None:
        if len(html) > MAX_BYTES:
            raise ThreadwiseError(f"{url} is over {MAX_BYTES // 10**6} MB, too large for a forum page.")
        if isinstance(html, bytes) and not _DECLARES_ENCODING.search(html[:1024]):
            html = html.decode(likeliest(html, USUAL), "replace")
        raw = html if isinstance(html, bytes) else html.encode(errors="replace")
        # Parsing slows with the square of the depth, so the usual cause is caught before it.
        if raw.count(b"<div") - raw.count(b"</div") > 2 * MAX_DEPTH:
            raise _too_deep(url)
        raw = _LATIN_1.sub(b"windows-1252", raw[:1024]) + raw[1024:]
        self.document = LexborHTMLParser(
            _SELF_CLOSED.sub(rb"<\1\2></\1>", raw), encoding=isinstance(html, bytes)
        )
        self.url = self._base = url
        self._base = self.resolve(self.attribute("base[href]", "href")) or url
        self.nodes = [Node(0, None, "body", {})]
        self._by_address: dict[int, Node] = {}
        if self.document.body:
            self._flatten(self.document.body)

    @cached_property
    def canonical(self) -> str:
        return self.declared_link("canonical")

    def declared_link(self, relation: str) -> str:
        """The full URL of the page's <link> of this relation, or "" if it has none."""
        href = self.attribute(f"link[rel={relation}]", "href")
        return href and self.resolve(href)

    def attribute(self, selector: str, name: str) -> str:
        """An attribute of the first element that matches, seen or not."""
        element = self.document.css_first(selector)
        return (element.attributes.get(name) or "").strip() if element else ""

    def select(self, selector: str) -> list[Node]:
        found = {self._by_address.get(element.mem_id) for element in self.document.css(selector)}
        return sorted(filter(None, found), key=lambda node: node.index)

    def text(self, node: Node) -> str:
        return " ".join("".join(part.text for part in self.nodes[node.index : node.end]).split())

    def resolve(self, href: str) -> str:
        """The full URL of a link, or "" if it leads to no web page."""
        try:
            url = urljoin(self._base, href.strip())
        except ValueError:
            return ""
        return url if url.startswith(("http://", "https://")) and len(url) <= _LONGEST_URL else ""

    @cached_property
    def title(self) -> str:
        """The window's title."""
        element = self.document.css_first("title")
        return " ".join(element.text().split()) if element else ""

    @cached_property
    def links(self) -> list[Node]:
        return [node for node in self.nodes if node.link is node]

    def _flatten(self, body: LexborNode) -> None:
        nodes, hidden_classes = self.nodes, self._hidden_classes()
        paths: dict[tuple[int, str], int] = {}
        spelled: dict[str, str] = {}
        stack = [(nodes[0], body.iter(include_text=True))]
        while stack:
            parent, children = stack[-1]
            for child in children:
                tag = child.tag or "-comment"
                if tag == "-text":
                    node = Node(len(nodes), parent, "", {})
                    node.text = child.text_content or ""
                    nodes.append(node)
                    continue
                if tag in _UNREAD:
                    continue
                node = Node(len(nodes), parent, tag, attributes := child.attributes)
                if attributes:
                    names = f"{node.get('class')[:200]} {node.get('id')[:80]} {node.get('itemprop')[:80]}"
                    if names not in spelled:
                        spelled[names] = _CAMEL_HUMP.sub("-", names).lower().strip()
                    node.names = spelled[names]
                    if _is_hidden(node, hidden_classes) and self._is_minor(child):
                        continue
                if node.depth > MAX_DEPTH:
                    raise _too_deep(self.url)
                node.path = paths.setdefault((parent.path, tag), len(paths) + 1)
                nodes.append(node)
                parent.children.append(node)
                self._by_address[child.mem_id] = node
                stack.append((node, child.iter(include_text=True)))
                break
            else:
                stack.pop()[0].end = len(nodes)

    def _hidden_classes(self) -> set[str]:
        sheets = "".join(sheet.text() for sheet in self.document.css("style:not([media]):not(noscript *)"))
        hidden = set()
        for rule in _CONDITIONAL_RULES.sub("", sheets).split("}"):
            selectors, _, declarations = rule.rpartition("{")
            if "none" in declarations and _HIDES.search(declarations):
                hidden |= {name[1] for name in map(_CLASS_SELECTOR.fullmatch, selectors.split(",")) if name}
        return hidden

    def _is_minor(self, element: LexborNode) -> bool:
        """False for the wrapper of a page that stays hidden until its scripts have run."""
        length = len(element.text(strip=True))
        return length < 200 or length < 0.4 * self._length

    @cached_property
    def _length(self) -> int:
        scripts = sum(len(script.text(strip=True)) for script in self.document.css("body script, body style"))
        return len(self.document.body.text(strip=True)) - scripts if self.document.body else 0


def _too_deep(url: str) -> ThreadwiseError:
    return ThreadwiseError(f"{url} nests over {MAX_DEPTH:,} deep, unlike any forum page. Check the file.")


def _is_hidden(node: Node, hidden_classes: set[str]) -> bool:
    attributes = node.attributes
    hidden = (
        "hidden" in attributes
        or ("style" in attributes and _HIDES.search(node.get("style")))
        or (hidden_classes and not hidden_classes.isdisjoint(node.get("class").split()))
    )
    return bool(hidden) and not any("spoil" in above.names for above in node.lineage(3))
