"""What a report holds."""

from dataclasses import dataclass

import polars as pl

from threadwise.insights.health import Vitals
from threadwise.period import Period


@dataclass(frozen=True)
class Figures:
    period: Period
    # What it is compared with. None, like every figure `_before`, if history does not cover that.
    earlier: Period | None
    # What `median_wait` counts: hours or, where the source gave bare dates, days.
    wait_unit: str
    overall: Vitals
    # `category`, or `topic` and `label`, then questions, answered, share_answered and median_wait, each with
    # its `_before`, and `findings`. Busiest first.
    categories: pl.DataFrame
    topics: pl.DataFrame
    # The busiest of either period: user, name, is_core, answers, share, answers_before and share_before.
    answerers: pl.DataFrame
    # The share of the answers that the long run's `core` gave.
    core_share: float | None
    core_share_before: float | None
    # The most asked in the period: label, url, `asked`, `asked_before`, `asked_ever`, and how many of the
    # period's are still `open`.
    recurring: pl.DataFrame
    # The rows of `movers` at the period's end. None before a fit.
    movers: pl.DataFrame | None
