"""The part of a post that shows why it was found. It is plain text, with the places of the matches apart."""

from typing import NamedTuple

from threadwise.search.queries import Wanted
from threadwise.search.terms import Analyser, words_of

# From its first character to just past its last.
Span = tuple[int, int]

WIDTH = 200
_LEAD = 50
_MOST_MATCHES_WEIGHED = 200


class Excerpt(NamedTuple):
    text: str
    highlights: list[Span]


def excerpt(text: str, wanted: Wanted, analyser: Analyser) -> Excerpt:
    """The stretch that holds the most of what is wanted, or else the opening."""
    text = " ".join(text.split())
    found = _found(text, wanted, analyser)
    weighed = found[:_MOST_MATCHES_WEIGHED]

    def worth(first: int) -> int:
        return len({part for start, end, part in weighed if first <= start and end <= first + WIDTH - _LEAD})

    whole = [start for start, _, part in found if part == len(wanted.parts)]
    first = whole[0] if whole else max((start for start, _, _ in weighed), key=worth, default=0)
    start = max(0, min(first - _LEAD, len(text) - WIDTH))
    if start:
        start = text.find(" ", start - 1, first) + 1 or start
    end = start + WIDTH
    if end < len(text):
        end = max(text.rfind(" ", end - _LEAD // 2, end + 1), 0) or end
    shift = start - bool(start)
    spans = [(max(a, start) - shift, min(b, end) - shift) for a, b in _joined(found) if a < end and b > start]
    return Excerpt("…" * bool(start) + text[start:end] + "…" * (end < len(text)), spans)


def highlights(text: str, wanted: Wanted, analyser: Analyser) -> list[Span]:
    return _joined(_found(text, wanted, analyser))


def _found(text: str, wanted: Wanted, analyser: Analyser) -> list[tuple[int, int, int]]:
    """In order, where each part of the query stands, and which it is. The whole query is the last part."""
    words = words_of(text)
    terms = tuple(analyser.term(word[0]) for word in words)
    parts = list(enumerate([*wanted.parts, wanted.whole]))
    openings = {part[0] for _, part in parts if part}
    return [
        (words[place].start(), words[place + len(part) - 1].end(), number)
        for place, term in enumerate(terms)
        if term in openings
        for number, part in parts
        if terms[place : place + len(part)] == part
    ]


def _joined(found: list[tuple[int, int, int]]) -> list[Span]:
    spans: list[Span] = []
    for start, end, _ in found:
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
