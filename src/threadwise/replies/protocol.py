"""What every way of sorting replies gives."""

from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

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
        . A sorter whose order is not
         that of the log-odds adds the `merit` to order by.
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
    if not (posts["is_answer"].count() or posts["accepted"].cast(pl.Boolean).any()):
        return best_first(judged)
    label = pl.col("is_answer").cast(pl.Boolean)
    ruling = pl.when(~label).then(3).when(pl.col("accepted").cast(pl.Boolean)).then(0).when(label).then(1)
    rulings = posts.select("id", ruling=ruling.otherwise(2))
    judged = judged.join(rulings, on="id", how="left", maintain_order="left")
    if "facts" in judged.columns:
        said = pl.col("ruling").replace_strict(RULINGS, default=None, return_dtype=pl.String)
        guesses = pl.col("facts").list.filter(pl.element() != LIKELY_BEST)
        overruled = (pl.col("ruling") < 2).any().over("parent_id") | said.is_not_null()
        judged = judged.with_columns(
            facts=pl.when(overruled).then(pl.concat_list(said, guesses).list.drop_nulls()).otherwise("facts")
        )
    return _ordered(judged, "ruling").drop("ruling")


def _ordered(judged: pl.DataFrame, *first_by: str) -> pl.DataFrame:
    _, starts, thread = np.unique(judged["parent_id"].to_list(), return_index=True, return_inverse=True)
    # The log-odds tell near-certain replies apart, which their probabilities do not.
    scores = [-judged[name].to_numpy() for name in ("log_odds", "merit") if name in judged.columns]
    order = np.lexsort([*scores, *(judged[name].to_numpy() for name in first_by), starts[thread]])
    chances = pl.Series("probability", probability(judged["log_odds"].to_numpy()))
    columns = [chances if column.name == "log_odds" else column for column in judged]
    return pl.DataFrame([column for column in columns if column.name not in _UNSHOWN])[order]
