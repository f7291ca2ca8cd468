"""What a server answered, and whether to ask again."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx2

from threadwise.errors import ThreadwiseError

_PASSING_STATUSES = (408, 500, 502, 503, 504)


class FetchError(ThreadwiseError):
    """One address could not be fetched. `response` is the server's refusal, if it gave one."""

    def __init__(self, message: str, response: "Response | None" = None) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status if response else None


class RateLimitError(ThreadwiseError):
    """The server wants no more requests for now. Not a FetchError, so that no loop skips on to the next."""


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

    def fields(self) -> dict[str, Any]:
        """The JSON object that it holds, or an empty one. A refusal may come from a proxy, as anything."""
        with suppress(FetchError):
            if isinstance(found := self.json(), dict):
                return found
        return {}


class Setback(NamedTuple):
    """An answer that the next attempt may better, after `wait` seconds if the server names any."""

    wait: float | None = None
    is_rate_limit: bool = False


def usual_setback(response: Response) -> Setback | None:
    asked = asked_wait(response) if response.status >= 400 else None
    if response.status == 429 or (response.status == 403 and asked is not None):
        return Setback(asked, is_rate_limit=True)
    return Setback(asked) if response.status in _PASSING_STATUSES else None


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
    with suppress(KeyError, TypeError, ValueError):
        return float(response.fields()["extras"]["wait_seconds"])
    return None
