"""Evidence that only labels can put to use, and that is therefore gathered only for models that had some."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from threadwise.replies.evidence import Evidence
from threadwise.replies.forms import stated
from threadwise.replies.likeness import STOP_WORDS, is_telling, stems_of
from threadwise.replies.parsed_threads import ParsedThreads
from threadwise.replies.signals import Signals
from threadwise.replies.terms import Bag, joined, term_keys, word_keys
from threadwise.replies.wording import START, read_words
from threadwise.text.word_stream import WordStream, as_bytes

_PIECE = re.compile(r"\w+|[^\w\s]{1,2}")
# In ASCII, 1 for the letters of words and 2 for the rest. Once those are parted, few pieces need a search.
_KINDS = bytes(0 if code > 127 else 1 if re.match(r"\w", chr(code)) else 2 for code in range(256))
_OUTLINED_CHARACTERS = 300
_NEIGHBOURS_WORDS = 40


def in_detail(evidence: Evidence) -> Evidence:
    signals, bags = _signals(evidence), _bags(evidence.parsed)
    return replace(evidence, signals=evidence.signals | signals, bags=evidence.bags | bags)


def _bags(parsed: ParsedThreads) -> dict[str, Bag]:
    said, rows, authors = parsed.said, np.arange(parsed.said.texts), parsed.posts["author"]
    known = authors.drop_nulls()
    openings = Bag.of_words(
        said, (said.from_start > 0) & (said.from_start <= _NEIGHBOURS_WORDS), said.spellings
    )
    return {
        "author": Bag.of(len(rows), rows[authors.is_not_null().to_numpy()], term_keys(known), lambda: known),
        "outline": _outlines(parsed),
        "question": openings.of_rows(parsed.question),
        "previous": openings.of_rows(rows - 1, parsed.position > 1),
        "next": openings.of_rows(np.roll(rows, -1), np.roll(parsed.is_reply, -1)),
    }


def _signals(evidence: Evidence) -> Signals:
    parsed, subject = evidence.parsed, evidence.bags["subject"]
    asked = compress(parsed.texts, (~parsed.is_reply).tolist())
    titles = stems_of(read_words(text.partition("\n")[0] for text in asked))
    in_title = np.bincount(
        subject.text, titles.has(parsed.thread.take(subject.text), subject.key), len(parsed.thread)
    )
    return {
        "anonymous": parsed.posts["author"].is_null().to_numpy().astype(np.float64),
        "next_pause": parsed.following(evidence.signals["pause"]),
        "asker_posts_before": np.log1p(parsed.before(parsed.by_asker)),
        "words_of_question": np.log1p(evidence.likeness.in_common(parsed.question)),
        "words_of_title": 3 * in_title / (titles.sizes[parsed.thread] + 1),
        "subject_words": np.log1p(subject.sizes[:-1]),
        "stated": np.log1p(stated(parsed.letters)),
    }


def _outlines(parsed: ParsedThreads) -> Bag:
    """Runs of two and three pieces of each reply's opening, with all but the commonest words blanked.

    `Q` is a word of the question, `N` a name, `0` a number and `W` any other word. Each has a space after it,
    except for `$`, which stands for the end.
    """
    replies = np.flatnonzero(parsed.is_reply)
    openings = as_bytes(parsed.texts[row][:_OUTLINED_CHARACTERS] for row in replies.tolist())
    pieces = WordStream.split(openings.replace(b"'", b""), _KINDS).parted(_PIECE.findall, str.isalnum)
    lowered = list(map(str.lower, pieces.vocabulary))
    blanks = pl.Series([*map(_blank, pieces.vocabulary, lowered), "Q", START, "$"], dtype=pl.String)
    asked, start, end = range(len(lowered), len(blanks))
    said = parsed.said
    questions = Bag.of_words(said, ~parsed.is_reply.take(said.text) & is_telling(said), said.spellings)
    own = word_keys(pl.Series(lowered, dtype=pl.String)).take(pieces.numbers)
    echoes = questions.has(parsed.question[replies].take(pieces.text), own)
    edges = np.repeat(pieces.bounds, 2)[1:-1]
    outline = np.insert(np.where(echoes, asked, pieces.numbers), edges, np.tile([start, end], len(replies)))
    text, keys = np.repeat(replies, pieces.sizes + 2), word_keys(blanks).take(outline)
    pairs = joined(keys[:-1], keys[1:])
    runs = np.concatenate([pairs, joined(pairs[:-1], keys[2:])])
    goes_on = outline != end
    spaced = np.where(
        np.concatenate([goes_on[1:], goes_on[2:]]), joined(runs, word_keys(pl.Series([""]))), runs
    )
    whole = np.flatnonzero(np.concatenate([goes_on[:-1], goes_on[:-2] & goes_on[1:-1]]))

    def spell() -> pl.Series:
        each = (blanks + " ").scatter(end, "$").gather(outline)
        twos = each[:-1] + each[1:]
        return pl.concat([twos, twos[:-1] + each[2:]]).gather(whole)

    return Bag.of(
        len(parsed.texts), np.concatenate([text[1:], text[2:]]).take(whole), spaced.take(whole), spell
    )


def _blank(piece: str, lowered: str) -> str:
    first = piece[0]
    if lowered in STOP_WORDS or not first.isalnum():
        return lowered
    return "0" if first.isdigit() else "N" if first.isupper() else "W"
