"""What is known of each post by itself: its terms, and a row of traits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from threadwise.text.bags import spans
from threadwise.text.hashes import Rows
from threadwise.threads.cues import CUES, Found, find_cues
from threadwise.threads.language import foreignness
from threadwise.threads.post_text import Forms, PostTexts
from threadwise.threads.stream import BANG, QUERY, Floats, Hashes, Stream, hashed, joined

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
    def of(cls, posts: PostTexts, titles: Sequence[str | None], categories: Sequence[str | None]) -> Self:
        """`titles` and `categories` are those of the first posts, and None for the others."""
        stream = Stream.of(posts.read)
        found = find_cues(stream)
        forms = np.log1p(posts.forms)
        # A term weighs differently in each field.
        fields = [*_body_terms(stream, found, forms), _heading_terms(titles), _heading_terms(categories)]
        return cls(
            np.concatenate([rows for rows, _ in fields]),
            np.concatenate([joined(terms, field) for field, (_, terms) in enumerate(fields)]),
            np.column_stack(
                [forms / 3, _marks(stream), _last_word(stream, found), _cue_counts(stream, found)]
            ),
            foreignness(stream, posts.prose),
        )


def _body_terms(stream: Stream, found: Found, forms: Floats) -> Iterator[tuple[Rows, Hashes]]:
    """Pairs of words; words anywhere, at each end and in questions; cues; and the sizes of the forms."""
    said = stream.said
    sizes = said.sizes - 1
    places, closing = spans(said.bounds[:-1] + 1, sizes), sizes.clip(max=_CLOSE)
    text = said.text.take(places)
    yield text, stream.pairs.take(places)
    yield text, stream.words.take(places)
    for some in (
        spans(said.bounds[:-1] + 1, sizes.clip(max=_OPENING)),
        spans(said.bounds[1:] - closing, closing),
        np.flatnonzero(stream.asks),
    ):
        yield said.text.take(some), stream.words.take(some)
    rows, cues = said.text[found.place], joined(_CUE_TERMS[found.cue], found.doubted.astype(np.uint32))
    yield rows, cues
    closes = stream.to_end(found.place) < _CLOSE
    yield rows[closes], cues[closes]
    amounts = joined(_FORM_TERMS, np.ceil(forms).astype(np.uint32))
    yield np.repeat(np.arange(said.texts), len(_FORM_TERMS)), amounts.ravel()


def _marks(stream: Stream) -> Floats:
    """How much of each post asks, and where."""
    asking, queries = stream.count(np.flatnonzero(stream.asks)), np.flatnonzero(stream.role == QUERY)
    telling, left = stream.said.sizes - 1 - asking, stream.to_end(queries)
    marks = (queries, queries[left < _CLOSE], queries[left < 2], np.flatnonzero(stream.role == BANG))
    counts = np.column_stack([asking, telling, *map(stream.count, marks)])
    return np.column_stack([asking / (asking + telling).clip(1), np.log1p(counts)])


def _last_word(stream: Stream, found: Found) -> Floats:
    """(posts, 2): whether a post's last report of success or failure is of the one, or of the other."""
    last = np.zeros((stream.said.texts, 2), np.intp)
    for column, cue in enumerate(("success", "failure")):
        places = found.place[(found.cue == CUES.index(cue)) & ((cue == "failure") | ~found.doubted)]
        np.maximum.at(last[:, column], stream.said.text[places], stream.said.from_start[places] + 1)
    return np.asarray(last > last[:, ::-1], np.float64)


def _cue_counts(stream: Stream, found: Found) -> Floats:
    """How often each cue is meant, is doubted, and is meant at the close."""
    cells = stream.said.text[found.place] * len(CUES) + found.cue
    kinds = (~found.doubted, found.doubted, ~found.doubted & (stream.to_end(found.place) < _CLOSE))
    counts = [np.bincount(cells[kind], minlength=stream.said.texts * len(CUES)) for kind in kinds]
    return np.asarray(np.log1p(np.hstack([count.reshape(-1, len(CUES)) for count in counts])), np.float64)


def _heading_terms(headings: Sequence[str | None]) -> tuple[Rows, Hashes]:
    """The words, pairs and cues of titles or of categories' names."""
    rows = np.flatnonzero([bool(heading) for heading in headings])
    stream = Stream.of([heading for heading in headings if heading])
    found, is_word = find_cues(stream), stream.said.from_start > 0
    return (
        rows[
            np.concatenate(
                [stream.said.text[is_word], stream.said.text[is_word], stream.said.text[found.place]]
            )
        ],
        np.concatenate([stream.words[is_word], stream.pairs[is_word], _CUE_TERMS[found.cue]]),
    )
