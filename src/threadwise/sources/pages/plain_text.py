"""A post's body as plain text: quoted lines start with "> ", and blocks of code are fenced."""

import re
from collections.abc import Container

from threadwise.sources.pages.page_features import CODE, EXTRA, QUOTE, PageFeatures
from threadwise.sources.pages.tree import Node

_PARAGRAPHS = frozenset(
    {"p", "blockquote", "pre", "ul", "ol", "table", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
)
_LINES = frozenset(
    {"div", "li", "tr", "dl", "dt", "dd", "aside", "section", "article", "header", "footer", "figure", "cite"}
    | {"figcaption", "details", "summary", "center", "fieldset", "legend", "address"}
)
_SPACES = re.compile(r"\s+")
_BLANK_LINES = re.compile(r"\n{3,}")
# A signature that has no element of its own follows a rule, and an edit note has a set phrase.
_SIGNATURE = re.compile(r"\n(?:_{15,20}|--)\n(?:.*\n){0,7}.*\Z")
_EDIT_NOTE = re.compile(
    r"\n[\[(« ]*(?:Last edit(?:ed)?|Edited by|(?:This )?(?:post|message) (?:has been|was) edited"
    r"|Zuletzt (?:bearbeitet|geändert)|Dernière (?:modification|édition)|Última edici[oó]n)"
    r"\b.{0,150}\d.{0,80}\Z",
    re.I,
)


def plain_text(features: PageFeatures, body: Node, left_out: Container[Node]) -> str:
    lines: list[str] = []
    fenced = False
    for role, text in _lines(features, body, left_out):
        if text.strip() and fenced != (role == CODE):
            lines.append("```")
            fenced = not fenced
        if role == CODE:
            lines.append(text.rstrip())
        else:
            text = _SPACES.sub(" ", text).strip()
            lines.append(f"> {text}" if role & QUOTE and text else text)
    text = _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip() + ("\n```" if fenced else "")
    return _SIGNATURE.sub("", _EDIT_NOTE.sub("", text)).strip()


def _lines(features: PageFeatures, body: Node, left_out: Container[Node]) -> list[tuple[int, str]]:
    """Each line, with whether it is quoted or code."""
    lines: list[tuple[int, str]] = []
    pieces: list[str] = []
    line_role = 0

    def end_line(*, even_empty: bool = False) -> None:
        text = "".join(pieces)
        if text.strip() or even_empty:
            lines.append((line_role, text))
        pieces.clear()

    def pass_edge(node: Node) -> None:
        if node.tag in _LINES or node.tag in _PARAGRAPHS:
            end_line()
            if node.tag in _PARAGRAPHS:
                lines.append((0, ""))
        elif node.tag in ("td", "th"):
            pieces.append(" ")

    # A body that is itself a <blockquote> or a <pre> is not thereby a quote or code.
    own_role = features.roles[body.index]
    entered: list[Node] = []
    index = body.index + 1
    while index < body.end:
        while entered and entered[-1].end <= index:
            pass_edge(entered.pop())
        node, role = features.tree.nodes[index], features.roles[index] & ~own_role
        if role & EXTRA or node in left_out:
            index = node.end
            continue
        index += 1
        if node.tag == "br":
            end_line(even_empty=True)
        elif node.tag:
            pass_edge(node)
            entered.append(node)
        else:
            text = node.text
            keeps_lines = bool(features.roles[node.index] & CODE) and _in_block_of_code(node)
            if role & CODE and not keeps_lines and "`" not in text:
                text = f"`{text}`"
            role = role & QUOTE or (role & CODE if keeps_lines else 0)
            if role != line_role and text.strip():
                end_line()
                line_role = role
            first, *others = text.split("\n") if keeps_lines else [text]
            pieces.append(first)
            for other in others:
                end_line(even_empty=True)
                pieces.append(other)
    end_line()
    return lines


def _in_block_of_code(node: Node) -> bool:
    return any(
        above.tag == "pre" or (above.tag == "code" and above.end - above.index > 2)
        for above in node.lineage(8)
    )
