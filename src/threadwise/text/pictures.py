"""Which posts show a picture."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

_OPENINGS = ["<img ", "![", "[img"]
_PICTURE = re.compile(r"<img (?![^>]*emoji)")


def has_picture(bodies: pl.Series) -> NDArray[np.bool_]:
    """In HTML, Markdown or BBCode. Forums draw emoji as images, which do not count."""
    found = np.zeros(len(bodies), np.bool_)
    rows = bodies.str.contains_any(_OPENINGS).arg_true()
    found[rows.to_numpy()] = [
        bool(_PICTURE.search(body)) or "![" in body or "[img" in body
        for body in bodies.gather(rows).to_list()
    ]
    return found
