"""A backtest that is kept, so that it can be shown without being run again."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ClassVar

import polars as pl

from threadwise.services.backtests import Backtests
from threadwise.store.database import Store

_NAME = "routing"
_METHODS = ("live", "recent", "bm25", "ttea-act", "random")
_FIGURES = ("value", "low", "high", "gain", "gain_low", "gain_high")


@dataclass(frozen=True)
class Accuracy:
    measured: datetime
    # Methods learned from the `training_posts` before this, and were tested on the `questions` from then on.
    split: datetime
    training_posts: int
    questions: int
    # Questions that only users with no earlier post answered, whom no method could name.
    only_newcomers: int
    # For each `method` and `rank`: the share of questions (`value`, from `low` to `high`) that one of its
    # first `rank` users answered, and its `gain` over `recent`, from `gain_low` to `gain_high`.
    figures: pl.DataFrame

    ENOUGH: ClassVar[int] = 30

    @property
    def is_enough(self) -> bool:
        """Whether there were enough questions for a rate to mean something."""
        return self.questions >= self.ENOUGH


class KeptAccuracy:
    def __init__(self, store: Store, backtests: Backtests) -> None:
        self._store, self._backtests = store, backtests

    def measure_accuracy(self) -> None:
        """Backtest the default router against the baselines, and keep the result for `accuracy`."""
        result = self._backtests.evaluate_routing(_METHODS)
        figures = result.figures.filter(pl.col("metric").str.starts_with("msc@")).select(
            "method", *_FIGURES, rank=pl.col("metric").str.strip_prefix("msc@").cast(pl.Int64)
        )
        record = {
            "times": [datetime.now(UTC).isoformat(), result.split.isoformat()],
            "counts": result.samples["training_posts", "questions", "only_newcomers"].row(0, named=True),
            "figures": figures.to_dicts(),
        }
        self._store.settings.keep_backtest(_NAME, record)

    def accuracy(self) -> Accuracy | None:
        """What `measure_accuracy` last found, if it has ever run."""
        if (record := self._store.settings.backtest(_NAME)) is None:
            return None
        measured, split = map(datetime.fromisoformat, record["times"])
        return Accuracy(measured, split, **record["counts"], figures=pl.DataFrame(record["figures"]))
