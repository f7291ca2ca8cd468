"""The browser sessions that were signed out, each kept until its cookie would have expired."""

import time

from threadwise.store.connections import Connections


class SignOuts:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def add(self, session: str, until: int) -> None:
        """`until` is in seconds since 1970."""
        with self._database.transaction():
            self._database.execute("DELETE FROM sign_outs WHERE until < ?", time.time() * 1000)
            self._database.execute("REPLACE INTO sign_outs VALUES (?, ?)", session, until * 1000)

    def __contains__(self, session: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM sign_outs WHERE session = ?", session))
