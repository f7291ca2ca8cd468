"""Cutting someone's words from a post that quotes them, in HTML, BBCode, Markdown or mail."""

import re
from collections.abc import Callable, Iterator

from threadwise.text.html_parts import html_text, unescape

# In lower case. A post with none of these, after a line break, quotes nobody.
SIGNS_OF_QUOTING = ["quote", "\n>"]

_HTML_EDGE = re.compile(r"<(/?)(aside|blockquote|div)(\s[^<>]*)?>", re.I)
_BBCODE_EDGE = re.compile(r"\[(/?)(quote)([= :][^\[\]]*)?\]", re.I)
_HTML_NAME = re.compile(
    r"""\sdata-(?:username|quote|author|ipsquote-username)=(?:"([^"]*)"|'([^']*)')""", re.I
)
_BBCODE_NAME = re.compile(
    r"""(?:^|\s(?:author|name))=\s*(?:&quot;|["'“”])?@?(.*?)(?:&quot;|["'“”,;]|\s+\w+=|$)""", re.I
)
_SAYS = r"(?:wrote|writes|said|says|schrieb|escribió|escreveu|a écrit|ha scritto|schreef)"
# What heads a quotation, or stands on the line above it.
_ATTRIBUTIONS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"^(?P<words>.{{1,200}}?)\s+{_SAYS}\b[^:\n]{{0,80}}:",
        r"\bschrieb (?P<words>.{1,120}):\s*$",
        r"^(?:quote from:?|originally posted by|quoting)\s+(?P<words>.{1,80}?)(?:\s+on\s.*|:)?$",
        r"^(?P<words>[^:]{1,80}):$",
    )
]
_ADDRESS = re.compile(r"\s*[<(][^<>()]*(?:@| at | en )[^<>()]*[>)]|\s+via\s.*")
_QUOTED_LINES = re.compile(r"(?:^(?P<above>(?: {0,3}>)*[^>\n].*)\n+)?(?P<quote>(?:^ {0,3}>.*\n?)+)", re.M)
_BLOCK = re.compile(r"(?:^ {0,3}>.*\n?)+", re.M)
_PHRASE_WORDS = 6
_HEADING_CHARACTERS = 1_000
_MOST_WORDS_IN_A_NAME = 5


def without_quotations(body: str, is_theirs: Callable[[str], bool]) -> str:
    """The body less each quotation, with its attribution, whose author's name `is_theirs`."""
    cut = body
    for edges in (_HTML_EDGE, _BBCODE_EDGE):
        cut = _without_elements(cut, edges, is_theirs)
    cut = _QUOTED_LINES.sub(lambda found: _without_lines(found, is_theirs), cut)
    return body if cut == body else cut.strip()


def blocks(body: str) -> list[str]:
    """Each run of `>` lines. Mail is stored with no line to say whose one is."""
    return [block.strip() for block in _BLOCK.findall(body)]


def without_blocks(body: str, is_theirs: Callable[[str], bool]) -> str:
    """The body less each of its `blocks` that `is_theirs`."""
    cut = _BLOCK.sub(lambda block: "" if is_theirs(block[0].strip()) else block[0], body)
    return body if cut == body else cut.strip()


def phrases(text: str) -> set[tuple[str, ...]]:
    """Each run of a few words, by which a text is known in a quotation however that was wrapped."""
    words = re.findall(r"\w+", text.casefold())
    return set(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))


def _without_elements(body: str, edges: re.Pattern[str], is_theirs: Callable[[str], bool]) -> str:
    kept, start, tag, depth = [], 0, "", 0
    for edge in edges.finditer(body):
        if depth:
            depth += (edge[2].lower() == tag) * (-1 if edge[1] else 1)
            start = edge.end()
        elif not edge[1] and any(map(is_theirs, _authors(edge))):
            kept.append(body[start : edge.start()])
            start, tag, depth = edge.end(), edge[2].lower(), 1
    # Where a quotation never closes, the rest may be the post's own words.
    return "".join([*kept, body[start:]])


def _authors(edge: re.Match[str]) -> Iterator[str]:
    attributes = edge[3] or ""
    if edge.re is _BBCODE_EDGE:
        yield from filter(None, _BBCODE_NAME.findall(attributes))
        yield from re.findall(r"username:([^\s,\"”]+)", attributes)
    elif named := _HTML_NAME.search(attributes):
        yield unescape(named[1] or named[2] or "")
    elif "quote" in edge[0].lower():
        opening = html_text(edge.string[edge.end() : edge.end() + _HEADING_CHARACTERS]).strip()
        yield from _attributed(opening.partition("\n")[0])


def _without_lines(found: re.Match[str], is_theirs: Callable[[str], bool]) -> str:
    above, lines = found["above"] or "", found["quote"].splitlines(keepends=True)
    if any(map(is_theirs, _attributed(above))):
        return ""
    kept, cutting = [], 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if cutting and _depth(line) >= cutting:
            continue
        cutting = 0
        if any(map(is_theirs, _attributed(line))):
            # It heads either a deeper quotation or the one that it is in.
            cutting = _depth(line) + (_depth(following) > _depth(line))
        else:
            kept.append(line)
    return found[0][: found.start("quote") - found.start()] + "".join(kept)


def _depth(line: str) -> int:
    return line[: len(line) - len(line.lstrip("> "))].count(">")


def _attributed(line: str) -> Iterator[str]:
    """The names that a line may attribute to. A date often runs into the name, so each ending is one."""
    line = line.strip("> *_\r\n")
    for pattern in _ATTRIBUTIONS:
        if found := pattern.search(line):
            words = _ADDRESS.sub("", found["words"]).replace('"', "").strip("*_ ").split()
            for start in range(max(len(words) - _MOST_WORDS_IN_A_NAME, 0), len(words)):
                if start == 0 or re.search(r"[\d,]$|^[AP]M$", words[start - 1], re.I):
                    yield " ".join(words[start:])
