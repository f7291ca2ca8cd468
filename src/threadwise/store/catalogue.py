"""Which files hold the community's derived data. Changing these rows in one transaction swaps a whole fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from threadwise.store.connections import Connections
from threadwise.store.rows import AMONG, as_json, clock_milliseconds


class Entry(NamedTuple):
    file: str
    last_change: int
    # In milliseconds since 1970.
    saved: int


@dataclass(frozen=True)
class Generation:
    """All that derived data rests on, at one moment."""

    # Differs between databases, and after an erasure or a restore.
    epoch: str
    last_change: int
    # By kind.
    entries: Mapping[str, Entry]
    # Differs once a topic has been named, merged or hidden.
    arrangement: str


class Catalogue:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def generation(self) -> Generation:
        rows = self._database.rows(
            """SELECT epoch, last, arrangement, kind, file, last_change, saved
            FROM community, changes LEFT JOIN saved_models ORDER BY kind"""
        )
        epoch, last, arrangement = rows[0][:3]
        return Generation(epoch, last, {row[3]: Entry(*row[4:]) for row in rows if row[3]}, arrangement)

    def enter(self, kind: str, file: str, last_change: int) -> None:
        row = kind, file, last_change, clock_milliseconds()
        self._database.execute("REPLACE INTO saved_models VALUES (?, ?, ?, ?)", *row)

    def remove(self, kinds: Iterable[str]) -> None:
        self._database.execute(f"DELETE FROM saved_models WHERE kind {AMONG}", as_json(kinds))
