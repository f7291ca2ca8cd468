"""The messages that were sent, or tried. It keeps neither their words nor a whole address."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from typing import Any, cast

from threadwise.errors import NotFoundError
from threadwise.store.connections import Connections
from threadwise.store.digests import Digests
from threadwise.store.rows import AMONG, as_json, from_milliseconds, to_milliseconds

# By question, the fields of the reason why its user was asked, if there is one to tell them.
Asked = Mapping[str, Mapping[str, Any] | None]


class State(StrEnum):
    # Written before the first byte leaves, so that a crash cannot hide a message.
    sending = auto()
    sent = auto()
    # It certainly did not go, so it is safe to try again.
    failed = auto()
    # It may have gone. Only a person sends it again.
    unsure = auto()
    # It failed, and is no longer wanted.
    dropped = auto()
    # It was unsure, and a person dismissed it or sent it again.
    settled = auto()


# The asks of every message that may have arrived: `question`, `author`, `tried`, `until` and `number`.
ASKS_SENT = """SELECT key AS question, author, tried, until, number FROM main.outbox, json_each(questions)
    WHERE author NOT NULL AND state NOT IN ('failed', 'dropped')"""


@dataclass(frozen=True)
class Entry:
    number: int
    # One or the other: a user, or the digest of a team's address.
    user: str | None
    team: str | None
    # Masked.
    address: str
    questions: Asked
    state: State
    tried: datetime
    failure: str | None


class Outbox:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def entries(self, *states: State) -> list[Entry]:
        """In these states, or in any, the newest first."""
        return self._entries(f"state {AMONG}", as_json(states or State))

    def entry(self, number: int) -> Entry:
        if not 0 < number < 2**63 or not (found := self._entries("number = ?", number)):
            raise NotFoundError(f"There is no message {number}. `threadwise outbox` lists them.")
        return found[0]

    def team_of(self, address: str) -> str:
        return Digests(self._database).team(address)

    def last_written(self, user: str | None, team: str | None) -> datetime | None:
        query = """SELECT max(tried) FROM outbox
            WHERE author IS ? AND team IS ? AND state NOT IN ('failed', 'dropped')"""
        return from_milliseconds(self._database.value(query, user, team))

    def already_sent(self, user: str, questions: Iterable[str], at: datetime) -> list[str]:
        """Those of these that this user was ever sent, or that still rest after a message to anyone."""
        query = f"SELECT question FROM ({ASKS_SENT}) WHERE question {AMONG} AND (author = ? OR until > ?)"
        return self._database.column(query, as_json(questions), user, to_milliseconds(at))

    def claim(
        self,
        number: int | None,
        user: str | None,
        team: str | None,
        address: str,
        questions: Asked,
        at: datetime,
        until: datetime,
    ) -> int:
        """Note that a message is about to go, in place of the failed one with this `number` if given."""
        row = number, user, team, address, json.dumps(questions), *map(to_milliseconds, (at, until))
        with self._database.transaction() as connection:
            statement = "REPLACE INTO outbox VALUES (?, ?, ?, ?, ?, 'sending', ?, ?, NULL)"
            return cast(int, connection.execute(statement, row).lastrowid)

    def finish(self, number: int, state: State, failure: str | None = None) -> None:
        """Nobody was asked by a message that failed, so its asks are taken back."""
        database = self._database
        with database.transaction():
            statement = "UPDATE outbox SET state = ?, failure = ifnull(?, failure) WHERE number = ?"
            database.execute(statement, state, failure, number)
            if state is State.failed:
                database.execute(
                    f"""DELETE FROM asks WHERE (question, author) IN (
                        SELECT key, author FROM outbox, json_each(questions) WHERE number = ?
                        EXCEPT SELECT question, author FROM ({ASKS_SENT}))""",
                    number,
                )

    def note_run(self, at: datetime) -> None:
        self._database.execute(
            "INSERT INTO sending_hours VALUES (?1, ?2, ?2) ON CONFLICT DO UPDATE SET last = ?2",
            *(at.hour, to_milliseconds(at)),
        )

    def runs(self) -> list[datetime]:
        """For each hour of the day, the first and the last time that sending ran in it."""
        times = self._database.column("SELECT first FROM sending_hours UNION SELECT last FROM sending_hours")
        return [cast(datetime, from_milliseconds(time)) for time in times]

    def _entries(self, where: str, *parameters: object) -> list[Entry]:
        rows = self._database.rows(
            f"""SELECT number, author, team, address, questions, state, tried, failure FROM outbox
            WHERE {where} ORDER BY tried DESC, number DESC""",
            *parameters,
        )
        return [
            Entry(
                *(number, user, team, address, json.loads(questions), State(state)),
                cast(datetime, from_milliseconds(tried)),
                failure,
            )
            for number, user, team, address, questions, state, tried, failure in rows
        ]
