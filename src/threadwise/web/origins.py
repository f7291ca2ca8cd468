"""Where a request came from, and where it may be sent on to."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import Request

from threadwise.web.access import TOKEN_VARIABLE, is_loopback

READING = ("GET", "HEAD")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::\d+)?", re.IGNORECASE)
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


def local_path(address: str) -> str:
    """The address if it is a path on this server, and otherwise the home page."""
    return address if _LOCAL_PATH.fullmatch(address) else "/"


def path_of(url: str) -> str:
    return local_path(re.sub(r"^https?://[^/]*", "", url))


def own_address(request: Request) -> str:
    return f"{request.scope['raw_path'].decode('latin-1')}?{request.url.query}".removesuffix("?")


def referring_page(request: Request) -> str:
    """The page that a form was sent from."""
    return path_of(request.headers.get("referer", ""))


def is_for_programs(request: Request) -> bool:
    return request.scope["path"].split("/")[1:2] in (["api"], ["webhooks"])


def wants_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def check_is_local(request: Request) -> None:
    """Another site can point its own name at loopback, and a proxy can bring the world there."""
    host = _HOST.fullmatch(request.headers.get("host", ""))
    # Unless told to, nginx adds no header and asks for 127.0.0.1. This way of asking is all that shows it.
    is_nginx = request.scope["http_version"] == "1.0" and request.headers.get("connection") == "close"
    is_proxied = is_nginx or any(name in request.headers for name in _PROXY_HEADERS)
    if is_proxied or not host or not is_loopback(host[1] or host[2]):
        raise HTTPException(
            403,
            "This server answers only to localhost. To reach it by another name or through a proxy, "
            f"start it with {TOKEN_VARIABLE} set.",
        )


def check_origin(request: Request) -> None:
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    # A proxy may rewrite Host, so the browser's own word comes first.
    is_ours = site == "same-origin" or (
        site is None and origin is not None and origin.partition("://")[2] == request.headers.get("host")
    )
    is_from_program = origin is None and site is None and is_for_programs(request)
    # Another site may link to a page, but not load one as an image or a script.
    is_visit = request.headers.get("sec-fetch-mode", "navigate") == "navigate" or site in (None, "none")
    is_link = origin is None and request.method in READING and is_visit
    if not (is_ours or is_link or is_from_program):
        raise HTTPException(403, "This request did not come from one of this server's own pages.")
