"""What webhooks have said, so that a delivery which comes twice or late undoes nothing."""

import json
from datetime import datetime
from typing import Any

from threadwise.posts import to_time
from threadwise.store.connections import Connections


class WebhookLog:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def seen(self, subject: str) -> datetime | None:
        """The time of the subject's latest event."""
        seen = self._database.value("SELECT seen FROM webhook_subjects WHERE subject = ?", subject)
        return None if seen is None else to_time(seen)

    def set_seen(self, subject: str, moment: datetime) -> None:
        self._set(subject, "seen", moment.isoformat())

    def why_gone(self, subject: str) -> str | None:
        reason: str | None = self._database.value(
            "SELECT gone FROM webhook_subjects WHERE subject = ?", subject
        )
        return reason

    def set_gone(self, subject: str, reason: str | None) -> None:
        self._set(subject, "gone", reason)

    def first_site(self, service: str, address: str) -> str:
        """The first site of this service to have been heard from, which is this one if none was."""
        self._database.execute("INSERT OR IGNORE INTO webhook_sites VALUES (?, ?)", service, address)
        return str(self._database.value("SELECT address FROM webhook_sites WHERE service = ?", service))

    def category(self, number: int) -> tuple[list[Any], float] | None:
        """What a Discourse forum last said of a category, and when, in seconds since 1970."""
        rows = self._database.rows(
            "SELECT category, asked FROM forum_categories WHERE number = ?", str(number)
        )
        return (json.loads(rows[0][0]), rows[0][1]) if rows else None

    def keep_category(self, number: int, category: tuple[Any, ...], asked: float) -> None:
        statement = "REPLACE INTO forum_categories VALUES (?, ?, ?)"
        self._database.execute(statement, str(number), json.dumps(category), asked)

    def _set(self, subject: str, column: str, value: str | None) -> None:
        self._database.execute(
            f"INSERT INTO webhook_subjects (subject, {column}) VALUES (?1, ?2) "
            f"ON CONFLICT DO UPDATE SET {column} = ?2",
            *(subject, value),
        )
