"""Salted digests, by which an id or a name is known again without being kept."""

from functools import cached_property
from hashlib import blake2b

from threadwise.store.connections import Connections


class Digests:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def user(self, id: str) -> str:
        return blake2b(f"{self._salt}{id}".encode(errors="replace"), digest_size=16).hexdigest()

    def account(self, site: int, account: str) -> str:
        return self._of("account", str(site), account)

    def name(self, name: str) -> str:
        """Of a name in any letter case."""
        return self._of("name", name.strip().removeprefix("@").casefold())

    def byline(self, name: str) -> str:
        """Of a name exactly as a post bears it."""
        return self._of("byline", name)

    def quotation(self, post: str, block: str) -> str:
        return self._of("quotation", post, block)

    def lot(self, question: str) -> str:
        return self._of("lot", question)

    def team(self, address: str) -> str:
        return self._of("team", address)

    def _of(self, *parts: str) -> str:
        # No stored id holds this separator, so none of these is ever a user's digest.
        return self.user("\x1f".join(parts))

    @cached_property
    def _salt(self) -> str:
        return str(self._database.value("SELECT salt FROM community"))
