"""What is known of each post by itself: its terms, and a row of traits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from threadwise.threads.cues import CUES, find_cues
from threadwise.threads.language import foreignness
from threadwise.threads.reading import Forms, Reading, tokens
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

    @classmethod
    def of(
        cls, posts: Sequence[Reading], titles: Sequence[str | None], categories: Sequence[str | None]
    ) -> Self:
        stream = Stream.of([post.tokens for post in posts])
        found = find_cues(stream)
        forms = np.log1p(np.array([post.forms for post in posts], np.float64).reshape(-1, len(Forms._fields)))
        opens, closes = stream.from_start <= _OPENING, stream.to_end < _CLOSE

        is_word = stream.from_start > 0
        pairs = joined(np.roll(stream.token, 1), stream.token)
        cue_rows, cue_terms = (
            stream.text[found.place],
            joined(_CUE_TERMS[found.cue], found.doubted.astype(np.uint32)),
        )
        fields = [
            (stream.text[is_word], stream.token[is_word]),
            (stream.text[is_word], pairs[is_word]),
            (stream.text[is_word & opens], stream.token[is_word & opens]),
            (stream.text[is_word & closes], stream.token[is_word & closes]),
            (stream.text[is_word & stream.asks], stream.token[is_word & stream.asks]),
            (cue_rows, cue_terms),
            (cue_rows[closes[found.place]], cue_terms[closes[found.place]]),
            (
                np.repeat(np.arange(len(posts)), len(Forms._fields)),
                joined(_FORM_TERMS, np.ceil(forms).astype(np.uint32)).ravel(),
            ),
            _heading_terms(titles),
            _heading_terms(categories),
        ]

        def cue_counts(chosen: np.ndarray) -> Floats:
            cells = cue_rows[chosen] * len(CUES) + found.cue[chosen]
            return (
                np.bincount(cells, minlength=len(posts) * len(CUES)).reshape(-1, len(CUES)).astype(np.float64)
            )

        query = stream.is_one_of("?")
        asking = stream.count(stream.asks & is_word)
        counts = [
            stream.count(query),
            stream.count(query & closes),
            stream.count(query & (stream.to_end < 2)),
            stream.count(stream.is_one_of("!")),
            asking,
            stream.count(~stream.asks & is_word),
            cue_counts(~found.doubted),
            cue_counts(found.doubted),
            cue_counts(~found.doubted & closes[found.place]),
        ]
        traits = np.column_stack(
            [forms / 3, asking / stream.count(is_word).clip(1), np.log1p(np.column_stack(counts))]
        )
        return cls(
            np.concatenate([rows for rows, _ in fields]),
            np.concatenate([joined(terms, field) for field, (_, terms) in enumerate(fields)]),
            traits,
            foreignness(stream, [post.text for post in posts]),
        )


def _heading_terms(headings: Sequence[str | None]) -> tuple[Rows, Hashes]:
    """The words, pairs and cues of titles or of categories' names."""
    rows = np.flatnonzero([bool(heading) for heading in headings])
    stream = Stream.of([tokens(heading) for heading in headings if heading])
    found, is_word = find_cues(stream), stream.from_start > 0
    pairs = joined(np.roll(stream.token, 1), stream.token)
    return (
        rows[np.concatenate([stream.text[is_word], stream.text[is_word], stream.text[found.place]])],
        np.concatenate([stream.token[is_word], pairs[is_word], _CUE_TERMS[found.cue]]),
    )
