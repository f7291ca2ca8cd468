"""The one polite HTTP client: paced for each host, patient with a busy server, and bounded in every way."""

import json
import logging
import math
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any
from urllib.parse import urljoin

import httpx2

from threadwise.errors import ThreadwiseError
from threadwise.retrying import retried

# The name that a robots.txt addresses.
ROBOT_NAME = "Threadwise"
USER_AGENT = f"{ROBOT_NAME}/{version('threadwise')} (imports a community's posts)"
RATE_VARIABLE = "THREADWISE_REQUESTS_PER_SECOND"
MAX_BYTES = 64 * 2**20
MAX_REDIRECTS = 8
MAX_ATTEMPTS = 5
MAX_WAIT_SECONDS = 300
# A server on this computer is the user's own, so it is asked faster.
_DEFAULT_RATE, _LOOPBACK_RATE = 1.0, 50.0
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_PASSING_FAILURES = (httpx2.TimeoutException, httpx2.NetworkError, httpx2.RemoteProtocolError)
_QUERY_KEY = re.compile(r"(?<=[?&]key=)[^&\s]+")

Params = Mapping[str, Any]
MayFollow = Callable[[str], bool]


class FetchError(ThreadwiseError):
    """One address could not be fetched. `response` is the server's refusal, if it gave one."""

    def __init__(self, message: str, response: "Response | None" = None) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status if response else None


class RateLimitError(ThreadwiseError):
    """The server wants no more requests for now. Not a FetchError, so that no loop skips on to the next."""


class _PassingError(Exception):
    """A failure that the next attempt may not meet."""


@dataclass(frozen=True)
class Response:
    """`url` is where the redirects ended, and `charset` what the Content-Type header names."""

    url: str
    status: int
    headers: Mapping[str, str]
    content: bytes
    charset: str | None = None

    @property
    def text(self) -> str:
        content_type = {"content-type": self.headers.get("content-type", "")}
        return httpx2.Response(200, content=self.content, headers=content_type).text

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError):
            raise FetchError(f"{self.url} did not answer with JSON. Check the address.") from None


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


class Client:
    """`interval` is the least time between two requests to one host; `timeout` the longest silence."""

    def __init__(self, *, interval: float | None = None, timeout: float = 30) -> None:
        self._interval = _configured_interval() if interval is None else interval
        self._timeout = timeout
        self._intervals: dict[bytes, float] = {}
        self._last_asked: dict[bytes, float] = {}
        self._paused_until: dict[bytes, float] = {}
        self._reached: set[bytes] = set()
        self._keys: dict[tuple[str, bytes], tuple[Mapping[str, str], str | None]] = {}

    def __del__(self) -> None:
        if "_session" in vars(self):
            self._session.close()

    def authorise(self, url: str, headers: Mapping[str, str], *, query_key: str | None = None) -> None:
        """Send these headers, and any `key` parameter, to this scheme, host and port, and nowhere else."""
        target = parse_url(url)
        if target.scheme != "https" and target.host not in _LOOPBACK_HOSTS:
            raise ThreadwiseError(f"A key is never sent unencrypted. Use https for {target.host}.")
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ThreadwiseError(
                f"The key for {target.host} holds a character that no key has. Copy it again."
            )
        self._keys[target.scheme, target.netloc] = headers, query_key

    def slow_down(self, url: str, interval: float) -> None:
        """Leave at least this many seconds between requests to this host, as a crawl delay asks."""
        target = parse_url(url)
        self._intervals[target.netloc] = max(interval, self._interval_of(target))

    def pause(self, url: str, seconds: float) -> None:
        """Ask nothing of this host for so long."""
        host = parse_url(url).netloc
        self._paused_until[host] = max(self._paused_until.get(host, 0), time.monotonic() + seconds)

    def get(self, url: str, params: Params | None = None, *, may_follow: MayFollow | None = None) -> Response:
        """A 2xx response, or FetchError. Redirects stay on the site unless `may_follow` decides instead."""
        target = parse_url(url).copy_merge_params(params) if params else parse_url(url)
        for _ in range(MAX_REDIRECTS + 1):
            response = self._ask(target, None)
            if response.status not in (301, 302, 303, 307, 308) or "location" not in response.headers:
                return _accepted(response)
            target = _redirect_target(response)
            if self._keys.get((target.scheme, target.netloc), ({}, None))[1]:
                target = target.copy_remove_param("key")
            if not (may_follow(str(target)) if may_follow else same_site(url, str(target))):
                raise FetchError(
                    f"{response.url} leads to {self.without_keys(str(target))}, which was not followed. "
                    "If the community has moved there, use that address.",
                    response,
                )
        raise FetchError(f"{parse_url(url)} redirects more than {MAX_REDIRECTS} times. Check the address.")

    def post(self, url: str, payload: Params) -> Response:
        """Send JSON. It may be sent again after a failure, so it must be a query that changes nothing."""
        return _accepted(self._ask(parse_url(url), payload))

    @cached_property
    def _session(self) -> httpx2.Client:
        return httpx2.Client(headers={"User-Agent": USER_AGENT}, timeout=self._timeout)

    def _interval_of(self, target: httpx2.URL) -> float:
        usual = 1 / (_LOOPBACK_RATE if target.host in _LOOPBACK_HOSTS else _DEFAULT_RATE)
        return self._intervals.get(target.netloc, usual if self._interval is None else self._interval)

    def _wait_turn(self, target: httpx2.URL) -> None:
        host = target.netloc
        due = self._last_asked.get(host, -math.inf) + self._interval_of(target)
        wait = max(due, self._paused_until.get(host, -math.inf)) - time.monotonic()
        if wait > MAX_WAIT_SECONDS:
            raise RateLimitError(
                f"{target.host} asks for a pause of {wait / 60:.0f} minutes. "
                "Run the command again after that: an import goes on from where it stopped."
            )
        time.sleep(max(wait, 0))
        self._last_asked[host] = time.monotonic()

    def _ask(self, target: httpx2.URL, payload: Params | None) -> Response:
        return retried(
            partial(self._attempt, target, payload), when=lambda error: isinstance(error, _PassingError)
        )

    def _attempt(self, target: httpx2.URL, payload: Params | None, attempt: int) -> Response:
        self._wait_turn(target)
        wait = self._interval_of(target) * 2**attempt
        try:
            response = self._send(target, payload)
        except httpx2.HTTPError as error:
            # A host that has never taken a connection is most likely mistyped.
            is_absent = isinstance(error, httpx2.ConnectError) and target.netloc not in self._reached
            if attempt >= (2 if is_absent else MAX_ATTEMPTS) or not isinstance(error, _PASSING_FAILURES):
                cause = self.without_keys(str(error) or type(error).__name__).rstrip(".")
                raise FetchError(
                    f"{target} could not be fetched: {cause}. Check the address and the connection."
                ) from None
        else:
            self._reached.add(target.netloc)
            asked = asked_wait(response) if response.status >= 400 else None
            limited = response.status == 429 or (response.status == 403 and asked is not None)
            if limited and attempt == MAX_ATTEMPTS:
                raise RateLimitError(
                    f"{target.host} keeps answering that there are too many requests. "
                    f"Try again later, or lower {RATE_VARIABLE}."
                )
            if attempt == MAX_ATTEMPTS or not (limited or response.status in _PASSING_STATUSES):
                return response
            wait = wait if asked is None else asked
        self.pause(str(target), wait)
        raise _PassingError

    def _send(self, target: httpx2.URL, payload: Params | None) -> Response:
        method = "GET" if payload is None else "POST"
        headers, query_key = self._keys.get((target.scheme, target.netloc), ({}, None))
        address = target.copy_set_param("key", query_key) if query_key else target
        # The time-out restarts with every byte, so a trickle needs a limit of its own.
        deadline = time.monotonic() + 10 * self._timeout
        content = bytearray()
        with self._session.stream(method, address, json=payload, headers=headers) as stream:
            for chunk in stream.iter_bytes():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise FetchError(
                        f"{target} is larger than {MAX_BYTES >> 20} MB. Save it and import the file."
                    )
                if time.monotonic() > deadline:
                    raise FetchError(f"{target} answers too slowly. Try again later.")
        return Response(
            str(target), stream.status_code, stream.headers, bytes(content), stream.charset_encoding
        )

    def without_keys(self, message: str) -> str:
        """A server's own words, made safe to show: some repeat the key that they refuse."""
        for headers, query_key in self._keys.values():
            for value in filter(None, [*headers.values(), query_key]):
                message = message.replace(value.removeprefix("Bearer "), "[key]")
        return _QUERY_KEY.sub("[key]", message)


def _hide_query_key(record: logging.LogRecord) -> bool:
    record.msg, record.args = _QUERY_KEY.sub("[key]", record.getMessage()), None
    return True


# httpx2 logs every address that it asks for.
logging.getLogger("httpx2").addFilter(_hide_query_key)


def _configured_interval() -> float | None:
    if not (rate := os.environ.get(RATE_VARIABLE)):
        return None
    with suppress(ValueError):
        if float(rate) > 0:
            return 1 / float(rate)
    raise ThreadwiseError(f"{RATE_VARIABLE} is {rate!r}. Set it to a number above 0, such as 0.5.")


def _redirect_target(response: Response) -> httpx2.URL:
    try:
        return parse_url(urljoin(response.url, response.headers["location"]))
    except (ValueError, FetchError):
        raise FetchError(f"{response.url} redirects to something that is no web address.", response) from None


def _accepted(response: Response) -> Response:
    if 200 <= response.status < 300:
        return response
    reason = httpx2.codes.get_reason_phrase(response.status)
    raise FetchError(f"{response.url} answered {response.status} {reason}".strip() + ".", response)


def asked_wait(response: Response) -> float | None:
    """The seconds that a refusal asks for: by Retry-After, GitHub's reset time or Discourse's JSON."""
    retry_after = response.headers.get("retry-after", "").strip()
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    if response.headers.get("x-ratelimit-remaining") == "0":
        with suppress(KeyError, ValueError):
            return float(response.headers["x-ratelimit-reset"]) - time.time()
    with suppress(FetchError, KeyError, TypeError, ValueError):
        return float(response.json()["extras"]["wait_seconds"])
    return None
