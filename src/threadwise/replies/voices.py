"""Who is who within each thread."""

import numpy as np
import polars as pl

from threadwise.text.hashes import Rows


def voices(threads: Rows, authors: pl.Series) -> Rows:
    """The row of each author's first post in its thread. Each anonymous post is a voice of its own."""
    rows, first = range(len(threads)), dict[tuple[int, str], int]()
    found = map(first.setdefault, zip(threads.tolist(), authors.to_list(), strict=True), rows)
    return np.where(
        authors.is_null().to_numpy(), np.arange(len(rows)), np.fromiter(found, np.intp, len(rows))
    )
