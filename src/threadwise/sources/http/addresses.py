"""Web addresses, and the sites that they are on."""

from contextlib import suppress

import httpx2

from threadwise.sources.http.responses import FetchError

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


def parse_url(url: str) -> httpx2.URL:
    """A web address without its fragment, or any user name and password in it."""
    with suppress(httpx2.InvalidURL, ValueError):
        parsed = httpx2.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            return parsed.copy_with(username=None, password=None, fragment=None)
    raise FetchError(
        f"{url.rpartition('@')[2]!r} is not a web address. Write it as https://forum.example.org."
    )


def site_name(url: str) -> str:
    """The host and any port of an address, without `www.`."""
    return parse_url(url).netloc.decode().removeprefix("www.")


def same_site(one: str, other: str) -> bool:
    """Whether two addresses share a host and port, give or take `www.` and https."""
    return site_name(one) == site_name(other)
