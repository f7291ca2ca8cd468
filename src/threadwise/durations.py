"""Lengths of time as people type them."""

import re
from datetime import timedelta

from threadwise.errors import ThreadwiseError

DurationLike = str | timedelta

_SECONDS_IN = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}
_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)")


def parse_duration(text: DurationLike) -> timedelta:
    """Only zero needs no unit."""
    if isinstance(text, timedelta):
        return text
    if text.strip() == "0":
        return timedelta()
    if not (match := _DURATION.fullmatch(text.strip().lower())):
        raise ThreadwiseError(f"{text!r} is not a length of time. Give its unit, as in 90s, 10m, 6h or 1d.")
    return timedelta(seconds=float(match[1]) * _SECONDS_IN[match[2][0]])
