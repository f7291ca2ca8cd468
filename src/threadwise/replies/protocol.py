"""What every way of sorting replies gives."""

from collections.abc import Iterable
from itertools import starmap
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.text.numbering import numbered

Floats = NDArray[np.float64]
METHODS = ("context", "nb", "svm")
# The columns of a judged frame that serve the order and the review lists, and are not shown.
_UNSHOWN = ("best", "vouched", "merit")
LIKELY_BEST = "likely_best"
# By the place in the order that each gives a reply. The replies that nobody has ruled on are at 2.
RULINGS = {0: "accepted", 1: "labelled_answer", 3: "labelled_other"}


class Sorter(Protocol):
    def judge(self, posts: pl.DataFrame, *, explain: bool = False) -> pl.DataFrame:
        """For a frame from `in_threads`, each reply's `id`, `parent_id` and `log_odds` of being an answer.

        Replies keep their order within a thread. `explain` adds `facts`, the kinds of reason for each.
        A sorter whose order is not that of the log-odds adds the `merit` to order by.
        """


def probability(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0.0, -log_odds))


PROBABILITY = (1 / (1 + (-pl.col("log_odds")).exp())).alias("probability")


def best_first(judged: pl.DataFrame) -> pl.DataFrame:
    """Thread by thread in the model's own order, which is the one measured, with `probability` for scores."""
    return _ordered(judged)


def as_shown(judged: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """`best_first`, except that what people decided about these `posts` outranks the model.

    An accepted reply leads, then those labelled as answers. One labelled as none is last, even if accepted.
    """
    labels, accepted = (posts[name].cast(pl.Boolean) for name in ("is_answer", "accepted"))
    if not (labels.count() or accepted.any()):
        return best_first(judged)
    decided = zip(labels.to_list(), accepted.to_list(), strict=True)
    places = [3 if label is False else 0 if marked else 1 if label else 2 for label, marked in decided]
    ruling_of = dict(zip(posts["id"].to_list(), places, strict=True))
    ruling = np.array([ruling_of.get(id, 2) for id in judged["id"].to_list()], np.intp)
    if "facts" in judged.columns:
        thread = numbered(judged["parent_id"].to_list())[1]
        overruled = (np.bincount(thread, ruling < 2)[thread] > 0) | (ruling == 3)
        facts = zip(
            judged["facts"].list.join(" ").to_list(), ruling.tolist(), overruled.tolist(), strict=True
        )
        judged = judged.clone().replace_column(
            judged.get_column_index("facts"), as_lists("facts", starmap(_ruled, facts))
        )
    return _ordered(judged, ruling)


def as_lists(name: str, joined: Iterable[str], apart: str = " ") -> pl.Series:
    """Polars builds a column of strings far faster than one of lists. An empty string is an empty list."""
    texts = list(joined)
    lists = pl.Series(name, texts, pl.String).str.split(apart)
    return lists.list.filter(pl.element() != "") if "" in texts else lists


def _ruled(facts: str, ruling: int, overruled: bool) -> str:
    if not overruled:
        return facts
    return f"{RULINGS.get(ruling, '')} {facts.removeprefix(LIKELY_BEST).lstrip()}".strip()


def _ordered(judged: pl.DataFrame, *first_by: NDArray[np.intp]) -> pl.DataFrame:
    # The log-odds tell near-certain replies apart, which their probabilities do not.
    scores = [-judged[name].to_numpy() for name in ("log_odds", "merit") if name in judged.columns]
    order = np.lexsort([*scores, *first_by, numbered(judged["parent_id"].to_list())[1]])
    chances = pl.Series("probability", probability(judged["log_odds"].to_numpy()))
    columns = [chances if column.name == "log_odds" else column for column in judged]
    return pl.DataFrame([column for column in columns if column.name not in _UNSHOWN])[order]
