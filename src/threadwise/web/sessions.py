"""The cookie that stands in for a token, and what a request was let in as."""

import time
from secrets import token_bytes, token_hex
from typing import NamedTuple

from starlette.requests import Request

from threadwise.store.database import Store
from threadwise.web.access import Access, Secrets, is_same, signature

SESSION_SECONDS = 30 * 86400


class _Session(NamedTuple):
    access: Access
    id: str
    until: int


class Sessions:
    """A cookie does not reveal its token. It is void once that token changes, or it has been signed out."""

    def __init__(self, secrets: Secrets, store: Store) -> None:
        self._secrets, self._sign_outs = secrets, store.sign_outs
        folder = bytes(store.folder.resolve())
        # A cookie holds only where its signing out would be known: in this folder or, if nothing can be
        # written there, in this run of the server.
        self._is_lasting = store.is_writable()
        self._scope = folder if self._is_lasting else token_bytes()
        self._ended: set[str] = set()
        # Browsers share cookies between a host's ports, and a server's port may change when it restarts.
        self.cookie = f"threadwise_{signature(secrets.token or '', folder)[:12]}"

    def begin(self, access: Access) -> str:
        terms = f"{int(time.time()) + SESSION_SECONDS}.{token_hex(8)}"
        return self._signed(self._secrets.tokens()[access], terms)

    def end(self, request: Request) -> None:
        if session := self._session(request):
            self._ended.add(session.id)
            if self._is_lasting:
                self._sign_outs.add(session.id, session.until)

    def grant(self, request: Request) -> Access:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._secrets.access_by(given)
        session = self._session(request)
        if session is None or session.id in self._ended or session.id in self._sign_outs:
            return Access.NONE
        return session.access

    def _session(self, request: Request) -> _Session | None:
        """That of the request's cookie, if it is ours and has not expired."""
        cookie = request.cookies.get(self.cookie, "")
        terms = cookie.rpartition(".")[0]
        for access, token in self._secrets.tokens().items():
            if is_same(cookie, self._signed(token, terms)):
                until, _, id = terms.partition(".")
                return _Session(access, id, int(until)) if int(until) > time.time() else None
        return None

    def _signed(self, token: str, terms: str) -> str:
        return f"{terms}.{signature(token, f'session until {terms} in '.encode() + self._scope)}"


def access_of(request: Request) -> Access:
    """What the guard has let this request do."""
    access: Access = getattr(request.state, "access", Access.NONE)
    return access
