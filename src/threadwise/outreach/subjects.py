"""Whether a question is about a subject that someone offered to help with."""

import re
from collections.abc import Iterable

import polars as pl


def about_any(subjects: Iterable[str]) -> pl.Expr:
    """On threads with `category`, `tags`, `label` and `title`: a subject is one of those, or in the title."""
    wanted = [subject.lower() for subject in subjects]
    phrases = "|".join(r"[\s_-]+".join(map(pl.escape_regex, re.split(r"[\s_-]+", one))) for one in wanted)
    # Chinese and Japanese set no space around a word.
    edge = r"[\W\p{Han}\p{Hiragana}\p{Katakana}]"
    return pl.any_horizontal(
        pl.col("category", "label").str.to_lowercase().is_in(wanted),
        pl.col("tags").list.eval(pl.element().str.to_lowercase().is_in(wanted)).list.any(),
        pl.col("title").str.to_lowercase().str.contains(f"(?:^|{edge})(?:{phrases})s?(?:$|{edge})"),
    ).fill_null(False)
