"""Which replies are answers, as far as could be told when each was posted. For backtests."""

import polars as pl

from threadwise.threads.model import StatusModel
from threadwise.threads.turns import judge_turns


def with_answers_when_posted(posts: pl.DataFrame) -> pl.DataFrame:
    """Whole threads, from `in_threads`, with `answers`. Accepted marks come later, so they are not read."""
    turns = judge_turns(StatusModel.bundled(), posts.with_columns(accepted=pl.lit(None, pl.Boolean)))
    return posts.with_columns(turns["answers"])
