"""When a question is worth an ask, and the holdouts that measure whether asking helps."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast

from threadwise.store.connections import Connections
from threadwise.store.digests import Digests
from threadwise.store.rows import from_milliseconds, to_milliseconds


@dataclass(frozen=True)
class Holdout:
    started: datetime
    ended: datetime | None
    # Of the questions that fall due.
    share: float
    # It is fixed, so that later answers cannot change which questions took part.
    wait: timedelta


class Terms:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def wait(self) -> timedelta | None:
        """None unless it was set."""
        seconds = self._database.value("SELECT wait_seconds FROM terms")
        return None if seconds is None else timedelta(seconds=seconds)

    def set_wait(self, wait: timedelta | None) -> None:
        self._database.execute(
            "UPDATE terms SET wait_seconds = ?", None if wait is None else wait.total_seconds()
        )

    def least_chance(self) -> float | None:
        """None unless it was set."""
        chance: float | None = self._database.value("SELECT least_chance FROM terms")
        return chance

    def set_least_chance(self, chance: float | None) -> None:
        self._database.execute("UPDATE terms SET least_chance = ?", chance)

    def holdouts(self) -> list[Holdout]:
        """The oldest first. Only the last may not have ended."""
        rows = self._database.rows(
            "SELECT started, ended, share, wait_seconds FROM holdouts ORDER BY started"
        )
        return [
            Holdout(
                cast(datetime, from_milliseconds(started)),
                from_milliseconds(ended),
                share,
                timedelta(seconds=wait),
            )
            for started, ended, share, wait in rows
        ]

    def start_holdout(self, at: datetime, share: float, wait: timedelta) -> None:
        with self._database.transaction():
            self.end_holdout(at)
            row = to_milliseconds(at), share, wait.total_seconds()
            self._database.execute("REPLACE INTO holdouts VALUES (?, NULL, ?, ?)", *row)

    def end_holdout(self, at: datetime) -> None:
        self._database.execute("UPDATE holdouts SET ended = ? WHERE ended IS NULL", to_milliseconds(at))

    def lots(self, questions: Iterable[str]) -> list[float]:
        """For each, a number from 0 to 1 that nobody can foresee, and that is the same every time."""
        digests = Digests(self._database)
        return [int(digests.lot(question)[:12], 16) / 16**12 for question in questions]
