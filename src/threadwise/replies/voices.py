"""Who is who within each thread."""

import numpy as np
import polars as pl

from threadwise.text.hashes import Rows
from threadwise.text.numbering import numbered


def voices(threads: Rows, authors: pl.Series) -> Rows:
    """The row of each author's first post in its thread. Each anonymous post is a voice of its own."""
    rows = np.arange(len(threads))
    keys = threads * len(rows) + numbered(authors.fill_null("").to_list())[1]
    _, first, voice = np.unique(
        np.where(authors.is_null().to_numpy(), -1 - rows, keys), return_index=True, return_inverse=True
    )
    return first[voice]
