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

    def repository(self, address: str) -> str | None:
        """The number of the GitHub repository that was first heard from under this name."""
        number: str | None = self._database.value(
            "SELECT number FROM webhook_repositories WHERE address = ?", address
        )
        return number

    def keep_repository(self, address: str, number: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO webhook_repositories VALUES (?, ?)", address, number)

    def thread_categories(self) -> dict[str, str]:
        """The number of the category that each Discourse thread was last heard to be in."""
        return dict(self._database.rows("SELECT id, category FROM webhook_threads"))

    def keep_thread(self, id: str, category: int) -> None:
        self._database.execute("REPLACE INTO webhook_threads VALUES (?, ?)", id, str(category))

    def category(self, site: str | None, number: int) -> tuple[list[Any], float] | None:
        """What a Discourse forum last said of a category, and when, in seconds since 1970.

        What was said by a forum with no known address may have been another's, so it counts as old.
        """
        query = """SELECT category, asked * (number = ?1) FROM forum_categories
            WHERE number IN (?1, ?2) ORDER BY 2 DESC"""
        rows = self._database.rows(query, _category_key(site, number), str(number))
        return (json.loads(rows[0][0]), rows[0][1]) if rows else None

    def keep_category(self, site: str | None, number: int, category: tuple[Any, ...], asked: float) -> None:
        statement = "REPLACE INTO forum_categories VALUES (?, ?, ?)"
        self._database.execute(statement, _category_key(site, number), json.dumps(category), asked)

    def _set(self, subject: str, column: str, value: str | None) -> None:
        self._database.execute(
            f"INSERT INTO webhook_subjects (subject, {column}) VALUES (?1, ?2) "
            f"ON CONFLICT DO UPDATE SET {column} = ?2",
            *(subject, value),
        )


def _category_key(site: str | None, number: int) -> str:
    return f"{site} {number}" if site else str(number)
