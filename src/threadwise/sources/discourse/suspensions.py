"""Whom a live forum has suspended or silenced, which it lists only for an administrator's key."""

import time
from datetime import datetime
from itertools import count

from threadwise.errors import ThreadwiseError
from threadwise.posts import to_time
from threadwise.sources.discourse.connection import Connection
from threadwise.sources.protocol import UNTIL_LIFTED, Suspensions
from threadwise.sources.sync import MALFORMED

_USERS_PER_PAGE = 100
# Lists that run to several pages, or that the key may not read, are not asked for at every sync.
_REST_SECONDS = 6 * 3600


class SuspendedUsers:
    def __init__(self, connection: Connection, due: float) -> None:
        self._connection, self.due = connection, due

    def read(self) -> Suspensions | None:
        if not self._connection.has_key or time.time() < self.due:
            return None
        until: dict[str, datetime] = {}
        try:
            for kind in ("suspended", "silenced"):
                for account, end in self._listed(kind).items():
                    until[account] = max(end, until.get(account, end))
        except (ThreadwiseError, *MALFORMED):
            self.due = time.time() + _REST_SECONDS
            return None
        return Suspensions(until, is_whole=True)

    def _listed(self, kind: str) -> dict[str, datetime]:
        found: dict[str, datetime] = {}
        for page in count(1):
            users = self._connection.get(f"/admin/users/list/{kind}.json", page=page)
            ends = {str(user["id"]): user.get(f"{kind}_till") for user in users}
            is_last = len(ends.keys() - found.keys()) < _USERS_PER_PAGE
            found |= {user: to_time(end) if end else UNTIL_LIFTED for user, end in ends.items()}
            if is_last:
                break
            self.due = time.time() + _REST_SECONDS
        return found
