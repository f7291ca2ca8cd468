"""What a post is doing, such as thanking or advising, told from its phrases; and the kinds of question."""

import re
import tomllib
from importlib.resources import files

from threadwise.text.tokens import words

_PHRASES = tomllib.loads(files("threadwise.replies").joinpath("cues.toml").read_text("utf-8"))
CUES = tuple(_PHRASES)
_SOLVED, _STUCK = (1 << CUES.index(name) for name in ("solved", "stuck"))
_DENIALS = frozenset(["not", "never", "hasnt", "havent", "isnt", "wasnt", "cant", "didnt", "none", "nothing"])
_CONDITIONS = frozenset(["if", "whether", "hope", "hopefully", "how", "once", "until", "anyone", "sure"])

# Matched against a newline and the text in lower case. Each pattern opens with a literal or a set,
# which `re` can skip ahead to, so a word's start is checked by looking behind.
_OPENS = r"[.!?,;:\n] ?"
_KINDS = {
    "where": [r"where\b(?<!\wwhere)"],
    "when": [rf"{_OPENS}when\b", r"how (?<!\whow )(?:long|soon|often)\b", r"what (?<!\wwhat )time\b"],
    "how_much": [r"how (?<!\whow )(?:much|many)\b"],
    "how": [r"how (?<!\whow )(?:to|do|does|can|could|should|would)\b"],
    "why": [r"why\b(?<!\wwhy)"],
    "which": [
        rf"{_OPENS}(?:which|who)\b",
        *(rf"{word}(?<!\w{word})" for word in ("best", "recommend", "suggest")),
    ],
    "yes_or_no": [rf"{_OPENS}(?:is|are|can|do|does|will|should) (?!any|some)[^.?!\n]{{0,200}}\?"],
}
QUESTION_KINDS = {kind: list(map(re.compile, patterns)) for kind, patterns in _KINDS.items()}


def question_kinds(text: str) -> list[bool]:
    """Whether a question is of each of `QUESTION_KINDS`."""
    text = f"\n{text.lower()}"
    return [any(pattern.search(text) for pattern in patterns) for patterns in QUESTION_KINDS.values()]


def plain_words(text: str) -> list[str]:
    """Words without apostrophes, which people leave out as often as not. `^` stands for the start."""
    return ["^", *words(text.replace("'", "").replace("’", ""))]


def _index() -> tuple[dict[str, int], dict[str, list[tuple[str, int]]]]:
    """The bits of each term that is a cue by itself; and other phrases and their bits, by opening term."""
    alone: dict[str, int] = {}
    by_opening: dict[str, list[tuple[str, int]]] = {}
    for place, phrases in enumerate(_PHRASES.values()):
        for phrase in map(str.strip, phrases.split(",")):
            parts, bit = plain_words(phrase)[not phrase.startswith("^") :], 1 << place
            opening = " ".join(parts[:2])
            if len(parts) > 2 or bit == _SOLVED:
                by_opening.setdefault(opening, []).append((f" {' '.join(parts)} ", bit))
            else:
                alone[opening] = alone.get(opening, 0) | bit
    return alone, by_opening


_ALONE, _BY_OPENING = _index()
_OPENINGS = frozenset(_ALONE | _BY_OPENING)


def find_cues(said: list[str], terms: set[str]) -> int:
    """A bit for each of `CUES` in a post, given its `plain_words`, and the set of those and their pairs."""
    found, text = 0, ""
    for opening in terms & _OPENINGS:
        found |= _ALONE.get(opening, 0)
        for phrase, bit in _BY_OPENING.get(opening, ()):
            text = text or f" {' '.join(said)} "
            if (start := text.find(phrase)) < 0:
                continue
            if bit != _SOLVED:
                found |= bit
                continue
            # "I haven't solved it" and "if that works" report no success.
            before = text[max(start - 40, 0) : start].split()[-2:]
            if _DENIALS.intersection(before):
                found |= _STUCK
            elif _CONDITIONS.isdisjoint(before):
                found |= _SOLVED
    return found
