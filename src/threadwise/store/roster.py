"""Who may be asked and on what terms, and whom their site has suspended."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto

from threadwise.store.connections import Connections
from threadwise.store.rows import as_json, from_milliseconds, to_milliseconds


class Role(StrEnum):
    # Asked first.
    volunteer = auto()
    # Asked only when nobody else can be.
    core = auto()


@dataclass(frozen=True)
class Member:
    role: Role | None = None
    # Asks and unasked answers together.
    weekly_limit: int | None = None
    # With any, they are asked about nothing else.
    subjects: tuple[str, ...] = ()
    away_until: datetime | None = None
    # Where they agreed to be messaged. It is a secret.
    address: str | None = field(default=None, repr=False)


class Roster:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def members(self) -> dict[str, Member]:
        rows = self._database.rows(
            "SELECT author, role, weekly_limit, subjects, away_until, address FROM roster ORDER BY author"
        )
        return {
            user: Member(
                role and Role(role),
                limit,
                tuple(json.loads(subjects or "[]")),
                from_milliseconds(away),
                address,
            )
            for user, role, limit, subjects, away, address in rows
        }

    def set(self, user: str, member: Member) -> None:
        away = member.away_until and to_milliseconds(member.away_until)
        row = user, member.role, member.weekly_limit, as_json(member.subjects), away, member.address
        self._database.execute("REPLACE INTO roster VALUES (?, ?, ?, ?, ?, ?)", *row)

    def remove(self, user: str) -> bool:
        return bool(self._database.execute("DELETE FROM roster WHERE author = ?", user))

    def suspend(self, user: str, until: datetime | None) -> None:
        """None lifts it. Nothing is kept of someone with no post here, who may have been forgotten."""
        if until is None:
            self._database.execute("DELETE FROM suspensions WHERE author = ?", user)
        else:
            statement = "REPLACE INTO suspensions SELECT author, ? FROM posts WHERE author = ? LIMIT 1"
            self._database.execute(statement, to_milliseconds(until), user)

    def suspended(self, at: datetime) -> list[str]:
        return self._database.column("SELECT author FROM suspensions WHERE until > ?", to_milliseconds(at))
