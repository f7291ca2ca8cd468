"""Sending requests: redirects, retries, keys and limits of size."""

import logging
import re
import time
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any
from urllib.parse import urljoin

import httpx2

from threadwise.errors import ThreadwiseError
from threadwise.retrying import retried
from threadwise.sources.http.addresses import LOOPBACK_HOSTS, parse_url, same_site
from threadwise.sources.http.pacing import RATE_VARIABLE, Pace
from threadwise.sources.http.responses import FetchError, RateLimitError, Response, Setback, usual_setback

# The name that a robots.txt addresses.
ROBOT_NAME = "Threadwise"
USER_AGENT = f"{ROBOT_NAME}/{version('threadwise')} (imports a community's posts)"
MAX_BYTES = 64 * 2**20
MAX_REDIRECTS = 8
MAX_ATTEMPTS = 5
_PASSING_FAILURES = (httpx2.TimeoutException, httpx2.NetworkError, httpx2.RemoteProtocolError)
_QUERY_KEY = re.compile(r"(?<=[?&]key=)[^&\s]+")

Params = Mapping[str, Any]
MayFollow = Callable[[str], bool]
# Finds a setback that a service tells of in its own way, given the response and the attempt's number.
Judge = Callable[[Response, int], Setback | None]


class _PassingError(Exception):
    """A failure that the next attempt may not meet."""


class UnansweredError(FetchError):
    """A request may have been acted on, though no whole answer came."""


class Client:
    """`interval` is the least time between two requests to one host; `timeout` the longest silence."""

    def __init__(self, *, interval: float | None = None, timeout: float = 30) -> None:
        self.pace = Pace(interval)
        self._timeout = timeout
        self._reached: set[bytes] = set()
        self._keys: dict[tuple[str, bytes], tuple[Mapping[str, str], str | None]] = {}

    def __del__(self) -> None:
        if "_session" in vars(self):
            self._session.close()

    def authorise(self, url: str, headers: Mapping[str, str], *, query_key: str | None = None) -> None:
        """Send these headers, and any `key` parameter, to this scheme, host and port, and nowhere else."""
        target = parse_url(url)
        if target.scheme != "https" and target.host not in LOOPBACK_HOSTS:
            raise ThreadwiseError(f"A key is never sent unencrypted. Use https for {target.host}.")
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ThreadwiseError(
                f"The key for {target.host} holds a character that no key has. Copy it again."
            )
        self._keys[target.scheme, target.netloc] = headers, query_key

    def anonymous(self) -> "Client":
        """One that keeps the same pace, and sends no key or cookie of this one's."""
        other = Client(timeout=self._timeout)
        other.pace = self.pace
        return other

    def get(
        self,
        url: str,
        params: Params | None = None,
        *,
        may_follow: MayFollow | None = None,
        judge: Judge | None = None,
    ) -> Response:
        """A 2xx response, or FetchError. Redirects stay on the site unless `may_follow` decides instead."""
        target = parse_url(url).copy_merge_params(params) if params else parse_url(url)
        for _ in range(MAX_REDIRECTS + 1):
            response = self._ask(target, None, judge)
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

    def post(self, url: str, payload: Callable[[int], Params], *, judge: Judge | None = None) -> Response:
        """Send the JSON that `payload` makes for each attempt. It must be a query that changes nothing."""
        return _accepted(self._ask(parse_url(url), payload, judge))

    def submit(self, url: str, *, form: Params | None = None, json: Params | None = None) -> Response:
        """Send a request that changes something, once, and give whatever it answers, a redirect included."""
        target = parse_url(url)
        self.pace.wait_turn(target)
        try:
            return self._send(target, json, form)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise FetchError(f"{target.host} could not be reached. Check the connection.") from None
        except (httpx2.HTTPError, FetchError):
            raise UnansweredError(f"{target.host} did not answer.") from None

    @cached_property
    def _session(self) -> httpx2.Client:
        return httpx2.Client(headers={"User-Agent": USER_AGENT}, timeout=self._timeout)

    def _ask(
        self, target: httpx2.URL, payload: Callable[[int], Params] | None, judge: Judge | None
    ) -> Response:
        attempt = partial(self._attempt, target, payload, judge)
        return retried(attempt, when=lambda error: isinstance(error, _PassingError), attempts=MAX_ATTEMPTS)

    def _attempt(
        self, target: httpx2.URL, payload: Callable[[int], Params] | None, judge: Judge | None, attempt: int
    ) -> Response:
        self.pace.wait_turn(target)
        wait = self.pace.interval_of(target) * 2**attempt
        try:
            response = self._send(target, payload(attempt) if payload else None)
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
            setback = (judge(response, attempt) if judge else None) or usual_setback(response)
            if setback and setback.is_rate_limit and attempt == MAX_ATTEMPTS:
                raise RateLimitError(
                    f"{target.host} keeps answering that there are too many requests. "
                    f"Try again later, or lower {RATE_VARIABLE}."
                )
            if not setback or attempt == MAX_ATTEMPTS:
                return response
            wait = wait if setback.wait is None else setback.wait
        # The wait is the host's, so that other requests keep to it too.
        self.pace.pause(str(target), wait)
        raise _PassingError

    def _send(self, target: httpx2.URL, payload: Params | None, form: Params | None = None) -> Response:
        method = "GET" if payload is None and form is None else "POST"
        headers, query_key = self._keys.get((target.scheme, target.netloc), ({}, None))
        address = target.copy_set_param("key", query_key) if query_key else target
        # The time-out restarts with every byte, so a trickle needs a limit of its own.
        deadline = time.monotonic() + 10 * self._timeout
        content = bytearray()
        with self._session.stream(method, address, json=payload, data=form, headers=headers) as stream:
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
