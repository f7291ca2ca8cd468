"""The passage of a reply that is shown as a thread's answer."""

import re

from threadwise.text.markup import read_body

_LONGEST, _SHORTEST = 400, 150
_GREETING = re.compile(
    r"(?:(?:hi|hello|hey) @[\w.-]+[,:!]?|(?:hi|hello|hey|dear|greetings)\b[^\n,.!:]{0,30}(?:[\n,.!:]+|$)"
    r"|@[\w.-]+[,:]?"
    r"|(?:and )?(?:welcome|thanks|thank you|(?:good|great) question)\b[^\n,.!?:]{0,50}[\n.!]+)\s*",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?](?= )|[。！？]")


def answering_passage(body: str | None) -> str | None:
    """Its opening, past any greeting, on one line. Code and links follow where the prose is short."""
    parts = read_body(body)
    prose = parts.text
    while greeting := _GREETING.match(prose):
        prose = prose[greeting.end() :]
    links = [link for link in parts.links[:1] if link not in prose]
    # A reply that is all quotation is quoting its answer.
    pieces = (
        [prose, *parts.code[:1], *links] if prose or parts.code or links else parts.quotes or [parts.text]
    )
    text = " ".join(" ".join(pieces)[: 8 * _LONGEST].split())
    if len(text) <= _LONGEST:
        return text or None
    ends = [end.end() for end in _SENTENCE_END.finditer(text, _SHORTEST, _LONGEST)]
    cut = ends[-1] if ends else max(text.rfind(" ", _SHORTEST, _LONGEST), 0) or _LONGEST
    return f"{text[:cut]} …"
