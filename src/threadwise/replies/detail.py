"""Evidence that only labels can put to use, and that is therefore gathered only for models that had some."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from operator import add

import numpy as np

from threadwise.replies.cues import plain_words
from threadwise.replies.evidence import Evidence
from threadwise.replies.likeness import STOP_WORDS, stems_of
from threadwise.replies.parsed_threads import ParsedThreads
from threadwise.replies.signals import Signals

_PIECE = re.compile(r"\w+|[^\w\s]{1,2}")
_ASKING = re.compile(r"\?[^.!?\n]*")
_OUTLINED_CHARACTERS = 300
_NEIGHBOURS_WORDS = 40


def in_detail(evidence: Evidence) -> Evidence:
    bags = {name: list(bag) for name, bag in detailed_bags(evidence.parsed).items()}
    return replace(evidence, signals=detailed_signals(evidence), bags=evidence.bags | bags)


def detailed_bags(parsed: ParsedThreads) -> dict[str, Iterator[set[str]]]:
    """Made as they are read: terms that are used at once and dropped never leave the processor's cache."""
    openings = [set(words[:_NEIGHBOURS_WORDS]) for words in parsed.words]
    places, has_next = parsed.position.tolist(), np.roll(parsed.is_reply, -1).tolist()
    return {
        "outline": _outlines(parsed),
        "question": (openings[row] for row in parsed.question.tolist()),
        "previous": (openings[row - 1] if place > 1 else set() for row, place in enumerate(places)),
        "next": (openings[row + 1] if follows else set() for row, follows in enumerate(has_next)),
    }


def detailed_signals(evidence: Evidence) -> Signals:
    """The evidence's signals, and more."""
    parsed, stems = evidence.parsed, evidence.bags["subject"]
    asked = compress(parsed.texts, (~parsed.is_reply).tolist())
    titles = stems_of([plain_words(text.partition("\n")[0])[1:] for text in asked])
    questions = parsed.question.tolist()
    titled = zip(stems, map(titles.__getitem__, parsed.thread.tolist()), strict=True)
    pairs = list(zip(stems, questions, strict=True))
    return evidence.signals | {
        "anonymous": parsed.posts["author"].is_null().to_numpy().astype(np.float64),
        "next_pause": parsed.following(evidence.signals["pause"]),
        "asker_posts_before": np.log1p(parsed.before(parsed.by_asker)),
        "words_of_question": np.log1p([len(own & stems[row]) for own, row in pairs]),
        "words_of_title": np.array([3 * len(own & title) / (len(title) + 1) for own, title in titled]),
        "subject_words": np.log1p([len(own) for own in stems]),
        # Read backwards, a question runs from its mark to the end of the sentence before.
        "stated": np.log1p([len(_ASKING.sub("", text[::-1])) for text in parsed.texts]),
    }


def _outlines(parsed: ParsedThreads) -> Iterator[set[str]]:
    """Runs of two and three pieces of each post's opening, with all but the commonest words blanked.

    `Q` is a word of the question, `N` a name, `0` a number and `W` any other word.
    """
    asked: dict[str, str] = {}
    blanks = _Blanks()
    for text, words, is_reply in zip(parsed.texts, parsed.words, parsed.is_reply.tolist(), strict=True):
        if not is_reply:
            asked = dict.fromkeys(set(words) - STOP_WORDS, "Q ")
            yield set()
            continue
        pieces = _PIECE.findall(text[:_OUTLINED_CHARACTERS].replace("'", ""))
        outline = ["^ ", *map(asked.get, map(str.lower, pieces), map(blanks.__getitem__, pieces)), "$"]
        pairs = list(map(add, outline, outline[1:]))
        yield {*pairs, *map(add, pairs, outline[2:])}


class _Blanks(dict[str, str]):
    """Each has a space after it, since adding two strings is faster than joining them."""

    def __missing__(self, piece: str) -> str:
        if piece.lower() in STOP_WORDS or not piece[0].isalnum():
            blank = piece.lower()
        else:
            blank = "0" if piece[0].isdigit() else "N" if piece[0].isupper() else "W"
        return self.setdefault(piece, f"{blank} ")
