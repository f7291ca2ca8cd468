"""When each host may next be asked."""

import math
import os
import time
from contextlib import suppress

import httpx2

from threadwise.errors import ThreadwiseError
from threadwise.sources.http.addresses import LOOPBACK_HOSTS, parse_url
from threadwise.sources.http.responses import RateLimitError

RATE_VARIABLE = "THREADWISE_REQUESTS_PER_SECOND"
MAX_WAIT_SECONDS = 300
# A server on this computer is the user's own, so it is asked faster.
_DEFAULT_RATE, _LOOPBACK_RATE = 1.0, 50.0


class Pace:
    def __init__(self, interval: float | None) -> None:
        self._interval = _configured_interval() if interval is None else interval
        self._intervals: dict[bytes, float] = {}
        self._last_asked: dict[bytes, float] = {}
        self._paused_until: dict[bytes, float] = {}

    def slow_down(self, url: str, interval: float) -> None:
        """Leave at least this many seconds between requests to this host, as a crawl delay asks."""
        target = parse_url(url)
        self._intervals[target.netloc] = max(interval, self.interval_of(target))

    def pause(self, url: str, seconds: float) -> None:
        """Ask nothing of this host for so long."""
        host = parse_url(url).netloc
        self._paused_until[host] = max(self._paused_until.get(host, 0), time.monotonic() + seconds)

    def interval_of(self, target: httpx2.URL) -> float:
        usual = 1 / (_LOOPBACK_RATE if target.host in LOOPBACK_HOSTS else _DEFAULT_RATE)
        return self._intervals.get(target.netloc, usual if self._interval is None else self._interval)

    def wait_turn(self, target: httpx2.URL) -> None:
        host = target.netloc
        due = self._last_asked.get(host, -math.inf) + self.interval_of(target)
        wait = max(due, self._paused_until.get(host, -math.inf)) - time.monotonic()
        if wait > MAX_WAIT_SECONDS:
            raise RateLimitError(
                f"{target.host} asks for a pause of {wait / 60:.0f} minutes. "
                "Run the command again after that: an import goes on from where it stopped."
            )
        time.sleep(max(wait, 0))
        self._last_asked[host] = time.monotonic()


def _configured_interval() -> float | None:
    if not (rate := os.environ.get(RATE_VARIABLE)):
        return None
    with suppress(ValueError):
        if float(rate) > 0:
            return 1 / float(rate)
    raise ThreadwiseError(f"{RATE_VARIABLE} is {rate!r}. Set it to a number above 0, such as 0.5.")
