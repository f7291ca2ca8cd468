"""The cookie that stands in for a token, and what a request was let in as."""

import time
from pathlib import Path
from secrets import token_hex

from starlette.requests import Request

from threadwise.web.access import Access, Secrets, is_same, signature

SESSION_SECONDS = 30 * 86400


class Sessions:
    """A cookie does not reveal its token, and is void once that token changes."""

    def __init__(self, secrets: Secrets, folder: Path) -> None:
        self._secrets = secrets
        self._ended: set[str] = set()
        # Browsers share cookies between a host's ports, and a server's port may change when it restarts.
        self.cookie = f"threadwise_{signature(secrets.token or '', bytes(folder.resolve()))[:12]}"

    def begin(self, access: Access) -> str:
        return _signed(self._secrets.tokens()[access], f"{int(time.time()) + SESSION_SECONDS}.{token_hex(8)}")

    def end(self, request: Request) -> None:
        if self._access_by(cookie := request.cookies.get(self.cookie, "")) is not Access.NONE:
            self._ended.add(cookie)

    def grant(self, request: Request) -> Access:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._secrets.access_by(given)
        return self._access_by(request.cookies.get(self.cookie, ""))

    def _access_by(self, cookie: str) -> Access:
        terms = cookie.rpartition(".")[0]
        for access, token in self._secrets.tokens().items():
            if is_same(cookie, _signed(token, terms)) and cookie not in self._ended:
                return access if int(terms.partition(".")[0]) > time.time() else Access.NONE
        return Access.NONE


def _signed(token: str, terms: str) -> str:
    return f"{terms}.{signature(token, f'session until {terms}'.encode())}"


def access_of(request: Request) -> Access:
    """What the guard has let this request do."""
    access: Access = getattr(request.state, "access", Access.NONE)
    return access
