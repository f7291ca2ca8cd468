"""What every request must pass, and the headers of every response.

For pages: a form needs no hidden field. It needs `method="post"`, an `action` on this server, and
a handler that changes nothing on GET. A post is refused unless the browser vouches, by `Sec-Fetch-Site`
or `Origin`, that it came from one of our own pages. Redirect only to a `local_path`.

The read-only token is refused every request but GET and HEAD, unless its path is in `ONLY_ASKING`. So a
new route is closed to it with no further step, and a page hides the form under `{% if can_change %}`.

The content security policy allows scripts, styles, fonts and images from this server alone: no inline
script, `on...` handler, `<style>`, `style` attribute or eval. Data can go in `<script
type="application/json">`, and Vega needs its expression interpreter.
"""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threadwise import audience
from threadwise.errors import ThreadwiseError
from threadwise.web.access import Access
from threadwise.web.failures import as_http, refusal
from threadwise.web.login import LOGIN, OPEN_PATHS, ask_to_sign_in, can_sign_in
from threadwise.web.origins import READING, check_is_local, check_origin, is_for_programs, path_of
from threadwise.web.sessions import Sessions

MOST_BODY_BYTES = 5_000_000
WEBHOOKS = "/webhooks/"
# These are posted only because a text is too long for an address. They change and send nothing.
ONLY_ASKING = ("/ask", "/api/route", "/api/experts", "/api/similar", "/api/sort")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    # With `no-referrer`, browsers would send our own forms with `Origin: null`.
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Guard:
    def __init__(self, app: ASGIApp, sessions: Sessions | None) -> None:
        """A server with no token has no `sessions`."""
        self._app = app
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
                headers = MutableHeaders(scope=message)
                # Behind a proxy, a whole URL of the server's own making would lead out of TLS.
                if headers.get("location", "").startswith("http"):
                    headers["location"] = path_of(headers["location"])
            await send(message)

        request = Request(scope, receive)
        audience.current.set(audience.Audience.API if is_for_programs(request) else audience.Audience.PAGE)
        try:
            # A webhook proves itself by its signature, and may come through a tunnel under any name.
            is_admitted = scope["path"].startswith(WEBHOOKS) or self._admits(request)
            unread = [{"type": "http.request", "body": await _read_body(request)}]
            answer: ASGIApp = self._app if is_admitted else ask_to_sign_in
        except (HTTPException, ThreadwiseError) as error:
            answer, unread = refusal(request, as_http(error)), []
        except ClientDisconnect:
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await answer(scope, replay, send_secured)

    def _admits(self, request: Request) -> bool:
        """False if a browser must sign in first. Any other refusal is raised."""
        if self._sessions is None:
            check_is_local(request)
        check_origin(request)
        access = request.state.access = self._sessions.grant(request) if self._sessions else Access.FULL
        path = request.scope["path"]
        if access is Access.FULL or path in OPEN_PATHS:
            return True
        if access is Access.READ_ONLY:
            if request.method in READING or (request.method == "POST" and path in ONLY_ASKING):
                return True
            raise HTTPException(403, "This token is read-only, so nothing was changed or sent.")
        if can_sign_in(request):
            return False
        raise HTTPException(
            401,
            f"This server needs its token. Send `Authorization: Bearer TOKEN`, or sign in at {LOGIN}.",
            {"WWW-Authenticate": "Bearer"},
        )


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= MOST_BODY_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BODY_BYTES:
                break
        else:
            return bytes(body)
    raise HTTPException(413, f"The request is over {MOST_BODY_BYTES // 10**6} MB. Send less at a time.")
