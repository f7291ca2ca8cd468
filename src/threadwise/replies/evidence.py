"""Everything that the context ranker weighs, for a batch of threads."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from threadwise.replies.likeness import Likeness, likeness_of_meaning
from threadwise.replies.parsed_threads import ParsedThreads
from threadwise.replies.protocol import Floats
from threadwise.replies.signals import Signals, all_signals
from threadwise.replies.terms import Bag
from threadwise.replies.wording import wording
from threadwise.text.embeddings import Embedder


@dataclass(frozen=True)
class Evidence:
    """Each part has a row for every post of `parsed`."""

    parsed: ParsedThreads
    likeness: Likeness
    signals: Signals
    # A post's `wording` and its `subject`.
    bags: dict[str, Bag]
    # The sentence embeddings of a post and of its question, and their product, side by side.
    meaning: Floats | None = None

    @classmethod
    def of(cls, posts: pl.DataFrame, embed: Embedder | None = None, *, skim: bool = False) -> Self:
        """From a frame from `in_threads`, with each thread known in full.

        To `skim` leaves questions without `wording`, which no reply is judged by.
        """
        parsed = ParsedThreads.of(posts)
        likeness = Likeness(parsed)
        signals = all_signals(parsed, likeness)
        bags = {"wording": wording(parsed.said, parsed.is_reply | (not skim)), "subject": likeness.stems}
        if embed is None:
            return cls(parsed, likeness, signals, bags)
        vectors = embed(parsed.posts["id"].to_list(), parsed.texts)
        asked = vectors[parsed.question]
        # The products are about a twentieth the size of their factors.
        meaning = np.hstack([vectors, 0.7 * asked, 10 * vectors * asked])
        return cls(parsed, likeness, signals | likeness_of_meaning(parsed, vectors), bags, meaning)
