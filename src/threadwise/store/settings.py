"""How a community is set up: its categories, its fit's options and its last backtest."""

import json
import secrets
from typing import Any

from threadwise.store.connections import Connections


class Settings:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def is_synthetic(self) -> bool:
        return bool(self._database.value("SELECT synthetic FROM community"))

    def set_synthetic(self) -> None:
        self._database.execute("UPDATE community SET synthetic = true")

    def categories(self) -> dict[str, tuple[bool, bool]]:
        """By name, whether each is for questions, and whether that was guessed."""
        rows = self._database.rows("SELECT name, for_questions, guessed FROM categories")
        return {name: (bool(for_questions), bool(guessed)) for name, for_questions, guessed in rows}

    def set_category(self, name: str, for_questions: bool) -> None:
        self._database.execute("REPLACE INTO categories VALUES (?, ?, false)", name, for_questions)

    def guess_category(self, name: str, for_questions: bool) -> None:
        """A guess never replaces what was guessed or said before."""
        self._database.execute("INSERT OR IGNORE INTO categories VALUES (?, ?, true)", name, for_questions)

    def fit_options(self) -> dict[str, Any] | None:
        """What the last fit that ended was asked for. It outlasts the models."""
        options: dict[str, Any] | None = json.loads(
            self._database.value("SELECT options FROM fit_options") or "null"
        )
        return options

    def last_fit(self) -> str | None:
        """A value that differs once another fit has ended."""
        fit: str | None = self._database.value("SELECT fit FROM fit_options")
        return fit

    def set_fit_options(self, options: dict[str, Any]) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM fit_options")
            row = json.dumps(options), secrets.token_hex(8)
            self._database.execute("INSERT INTO fit_options VALUES (?, ?)", *row)

    def training(self) -> dict[str, Any] | None:
        record: dict[str, Any] | None = json.loads(
            self._database.value("SELECT record FROM training") or "null"
        )
        return record

    def set_training(self, record: dict[str, Any]) -> None:
        self._database.execute("REPLACE INTO training (rowid, record) VALUES (1, ?)", json.dumps(record))

    def backtest(self, name: str) -> Any:
        return json.loads(self._database.value("SELECT result FROM backtests WHERE name = ?", name) or "null")

    def keep_backtest(self, name: str, result: object) -> None:
        self._database.execute("REPLACE INTO backtests VALUES (?, ?)", name, json.dumps(result))
