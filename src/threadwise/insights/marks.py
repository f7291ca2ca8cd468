"""What a manager's dismissals, snoozes and asks mean at one moment of the real clock."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

# How long a question stays off the queue once someone has been asked.
REST_DAYS = 3


@dataclass(frozen=True)
class Marks:
    # The newest first: `id`, `mark`, `user`, `made`, and `until`, which a dismissal lacks.
    rows: pl.DataFrame
    clock: datetime

    def set_aside(self) -> dict[str, str]:
        """The questions that are off the queue for now, each with its newest mark that still holds."""
        holding = self.rows.filter((pl.col("until") > self.clock).fill_null(True))
        return dict(holding.reverse().select("id", "mark").iter_rows())

    def returned(self, days: int) -> list[str]:
        """The questions whose snooze or rest ended in the last `days`, however long ago they were asked."""
        ended = pl.col("until").is_between(self.clock - timedelta(days), self.clock)
        return self.rows.filter(ended)["id"].unique().to_list()

    def asked_about(self) -> dict[str, list[str]]:
        return dict(self.rows.drop_nulls("user").group_by("id").agg("user").iter_rows())
