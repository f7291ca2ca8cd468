"""What one fit of the topics leaves for the next. Topics count from 0 here."""

import json
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Lineage:
    # Differs once a fit has started over, after which an earlier number may mean another subject.
    numbering: str
    last_change: int
    # How many numbers have been given out, and which of them are no longer in use.
    numbers: int
    retired: list[int]
    labels: list[str]
    # Each post's `id` and `topic`.
    placements: pl.DataFrame

    @property
    def row(self) -> tuple[object, ...]:
        placements = self.placements.select("id", "topic").write_ipc(None, compression="lz4").getvalue()
        lists = json.dumps(self.retired), json.dumps(self.labels)
        return self.numbering, self.last_change, self.numbers, *lists, placements
