"""Short messages that one person sends in a row, which together are one turn."""

from collections.abc import Iterable
from datetime import timedelta

import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.threads.steps import IS_READ

_PAUSE = timedelta(minutes=5)
_SHORT_CHARACTERS = 500


def mark_runs(posts: pl.DataFrame, corrected: Iterable[str]) -> pl.DataFrame:
    """Add `continues` to a frame from `mark_asides`: the post is read on from the one before it.

    A post that people have ruled on, by a mark, a label or a correction, stands alone.
    """
    is_marked = ~IS_QUESTION & (pl.col("accepted").fill_null(False) | pl.col("is_answer").is_not_null())
    is_ruled_on = is_marked | pl.col("id").is_in(list(corrected))
    is_plain = IS_READ & ~is_ruled_on & pl.col("body").is_not_null()
    is_short = pl.col("body").str.len_chars() <= _SHORT_CHARACTERS
    continues = pl.all_horizontal(
        ~IS_QUESTION,
        is_plain,
        is_plain.shift(),
        is_short | is_short.shift(),
        pl.col("author") == pl.col("author").shift(),
        # Posts that have only a date would all seem to come at once.
        pl.col("posted") != pl.col("posted").dt.truncate("1d"),
        pl.col("posted").diff() <= _PAUSE,
    )
    return posts.with_columns(continues=continues.fill_null(False))
