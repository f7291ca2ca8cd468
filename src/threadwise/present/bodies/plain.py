"""Mail and plain text: every character and line as typed, with quotes, code and signature set apart."""

import re
from html import escape
from itertools import groupby

from threadwise.text.markup import FENCED_CODE

_DEEPEST_QUOTE, _LINES_UNFOLDED = 6, 12
_QUOTE_MARK = re.compile(r" {0,3}> ?")
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)+")
# Spaces that line things up, unlike those after a sentence.
_ALIGNED = re.compile(r"[^\s.?!](?: {3}|\t)[ \t]*+\S")


def plain_html(text: str) -> str:
    own, _, signature = text.partition("\n-- \n")
    # The pattern's groups are the fence and the code.
    parts = FENCED_CODE.split(own)
    code = [f"<pre>{escape(block)}</pre>" for block in parts[2::3]]
    markup = "".join(
        _quoting(prose.split("\n"), 0) + block for prose, block in zip(parts[::3], [*code, ""], strict=True)
    )
    return f'{markup}<div class="signature">{_paragraphs(signature)}</div>' if signature else markup


def _quoting(lines: list[str], depth: int) -> str:
    pieces = []
    for is_quoted, group in groupby(lines, lambda line: bool(_QUOTE_MARK.match(line))):
        run = list(group)
        if not is_quoted or depth == _DEEPEST_QUOTE:
            pieces.append(_paragraphs("\n".join(run)))
            continue
        inner = _quoting([_QUOTE_MARK.sub("", line, count=1) for line in run], depth + 1)
        quote = f"<blockquote>{inner}</blockquote>"
        if not depth and len(run) > _LINES_UNFOLDED:
            quote = f"<details><summary>{len(run):,} quoted lines</summary>{quote}</details>"
        pieces.append(quote)
    return "".join(pieces)


def _paragraphs(text: str) -> str:
    return "".join(
        f'<p class="{"aligned" if _is_aligned(paragraph) else "typed"}">{escape(paragraph, quote=False)}</p>'
        for paragraph in _BLANK_LINES.split(text.strip("\n"))
        if paragraph.strip()
    )


def _is_aligned(paragraph: str) -> bool:
    return "\n" in paragraph and _ALIGNED.search(paragraph) is not None
