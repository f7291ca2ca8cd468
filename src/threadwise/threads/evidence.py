"""What is known of each post by itself: its terms, and a row of traits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from threadwise.threads.cues import CUES, Found, find_cues
from threadwise.threads.language import foreignness
from threadwise.threads.post_text import Forms, PostText, tokens
from threadwise.threads.stream import Floats, Hashes, Rows, Stream, hashed, joined

# So many tokens make a post's opening, and its close.
_OPENING, _CLOSE = 8, 16
_CUE_TERMS = hashed(f"cue {cue}" for cue in CUES)
_FORM_TERMS = hashed(f"form {form}" for form in Forms._fields)


@dataclass(frozen=True)
class Evidence:
    # Pairs of a post's row and a term in it, perhaps repeated.
    rows: Rows
    terms: Hashes
    # (posts, traits).
    traits: Floats
    foreignness: Floats

    @property
    def outline(self) -> Floats:
        """The traits other than the counts of cues."""
        return self.traits[:, : -3 * len(CUES)]

    @classmethod
    def of(
        cls, posts: Sequence[PostText], titles: Sequence[str | None], categories: Sequence[str | None]
    ) -> Self:
        """`titles` and `categories` are those of the first posts, and None for the others."""
        stream = Stream.of([post.tokens for post in posts])
        found = find_cues(stream)
        forms = np.log1p(np.array([post.forms for post in posts], np.float64).reshape(-1, len(_FORM_TERMS)))
        # A term weighs differently in each field.
        fields = [*_body_terms(stream, found, forms), _heading_terms(titles), _heading_terms(categories)]
        return cls(
            np.concatenate([rows for rows, _ in fields]),
            np.concatenate([joined(terms, field) for field, (_, terms) in enumerate(fields)]),
            np.column_stack(
                [forms / 3, _marks(stream), _last_word(stream, found), _cue_counts(stream, found)]
            ),
            foreignness(stream, [post.text for post in posts]),
        )


def _body_terms(stream: Stream, found: Found, forms: Floats) -> Iterator[tuple[Rows, Hashes]]:
    """Pairs of words; words anywhere, at each end and in questions; cues; and the sizes of the forms."""
    is_word, closes = stream.from_start > 0, stream.to_end < _CLOSE
    yield stream.text[is_word], stream.pairs[is_word]
    for where in (is_word, stream.from_start <= _OPENING, closes, stream.asks):
        yield stream.text[is_word & where], stream.words[is_word & where]
    rows, cues = stream.text[found.place], joined(_CUE_TERMS[found.cue], found.doubted.astype(np.uint32))
    yield rows, cues
    yield rows[closes[found.place]], cues[closes[found.place]]
    sizes = joined(_FORM_TERMS, np.ceil(forms).astype(np.uint32))
    yield np.repeat(np.arange(stream.texts), len(_FORM_TERMS)), sizes.ravel()


def _marks(stream: Stream) -> Floats:
    """How much of each post asks, and where."""
    is_word, query = stream.from_start > 0, stream.is_one_of("?")
    asking, telling = stream.count(is_word & stream.asks), stream.count(is_word & ~stream.asks)
    marks = (query, query & (stream.to_end < _CLOSE), query & (stream.to_end < 2), stream.is_one_of("!"))
    counts = np.column_stack([asking, telling, *map(stream.count, marks)])
    return np.column_stack([asking / (asking + telling).clip(1), np.log1p(counts)])


def _last_word(stream: Stream, found: Found) -> Floats:
    """(posts, 2): whether a post's last report of success or failure is of the one, or of the other."""
    last = np.zeros((stream.texts, 2), np.intp)
    for column, cue in enumerate(("success", "failure")):
        places = found.place[(found.cue == CUES.index(cue)) & ((cue == "failure") | ~found.doubted)]
        np.maximum.at(last[:, column], stream.text[places], stream.from_start[places] + 1)
    return np.asarray(last > last[:, ::-1], np.float64)


def _cue_counts(stream: Stream, found: Found) -> Floats:
    """How often each cue is meant, is doubted, and is meant at the close."""
    cells = stream.text[found.place] * len(CUES) + found.cue
    kinds = (~found.doubted, found.doubted, ~found.doubted & (stream.to_end[found.place] < _CLOSE))
    counts = [np.bincount(cells[kind], minlength=stream.texts * len(CUES)) for kind in kinds]
    return np.asarray(np.log1p(np.hstack([count.reshape(-1, len(CUES)) for count in counts])), np.float64)


def _heading_terms(headings: Sequence[str | None]) -> tuple[Rows, Hashes]:
    """The words, pairs and cues of titles or of categories' names."""
    rows = np.flatnonzero([bool(heading) for heading in headings])
    stream = Stream.of([tokens(heading) for heading in headings if heading])
    found, is_word = find_cues(stream), stream.from_start > 0
    return (
        rows[np.concatenate([stream.text[is_word], stream.text[is_word], stream.text[found.place]])],
        np.concatenate([stream.words[is_word], stream.pairs[is_word], _CUE_TERMS[found.cue]]),
    )
