"""Numbers, times and names in words."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadwise.period import Period

_UNITS = (("year", 365.25), ("month", 30.44), ("day", 1), ("hour", 1 / 24), ("minute", 1 / 1440))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def replies(count: int) -> str:
    return counted(count, "reply", "replies")


def number(value: float) -> str:
    return f"{value:,.0f}"


def compact(count: float) -> str:
    """In four characters at most, for the top of a narrow column."""
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if count >= 0.9995 * size:
            return f"{count / size:.{1 if count < 9.95 * size else 0}f}{letter}"
    return f"{count:.0f}"


def percent(share: float, decimals: int = 0) -> str:
    """Never rounded to none or all."""
    step = 0.01 / 10**decimals
    if 0 < share < step / 2:
        return f"<{step:.{decimals}%}"
    return f">{1 - step:.{decimals}%}" if 1 - step / 2 <= share < 1 else f"{share:.{decimals}%}"


def points(gain: float) -> str:
    return f"{gain * 100:+.1f}".replace("-", "−")


def who(user: str | None, name: str | None = None) -> str:
    if user is None:
        return name or "Deleted user"
    return name or (f"User {user}" if user.isdigit() else user)


def who_exactly(user: str, name: str | None) -> str:
    """With the id, for where it is to be typed or must leave no doubt."""
    name = " ".join((name or "").split())
    return f"{name} [{user}]" if name and name != user else f"user {user}" if user.isdigit() else user


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def month(time: datetime) -> str:
    return f"{time:%b %Y}"


def moment(time: datetime) -> str:
    """The day, with the time unless that is midnight."""
    return f"{day(time)}, {time:%H:%M}".removesuffix(", 00:00")


def dates(period: "Period") -> str:
    """Its first and last day, with what they share said once: "3 Jan to 2 Apr 2024"."""
    first, last = period.since, max(period.since, period.last)
    if first.date() == last.date():
        return day(last)
    return f"{day(first).removesuffix(f' {last:%Y}')} to {day(last)}"


def span(days: float) -> str:
    for unit, length in _UNITS:
        if days >= (1 if unit == "day" else 2) * length:
            return counted(int(days / length), unit)
    return "a moment"


def ago(moment: datetime) -> str:
    """By the clock, not by the community's newest post."""
    days = (datetime.now(UTC) - moment) / timedelta(1)
    return f"{span(days)} ago" if days > -1 else "in the future"


def wait(length: float, unit: str, *, in_full: bool = False) -> str:
    """`unit` is that of `Health.wait_unit`."""
    if unit == "days":
        return "same day" if length < 1 else counted(round(length), "day")
    if length < 1:
        return counted(round(length * 60), "minute") if in_full else f"{length * 60:.0f} min"
    return f"{length:.1f} {'hours' if in_full else 'h'}" if length < 48 else f"{length / 24:.1f} days"


def waited(days: float) -> str:
    return "waiting under a day" if days < 1 else f"waiting {counted(int(days), 'day')}"


def status(name: str) -> str:
    return {"waiting": "waiting for the asker"}.get(name, name.replace("_", " "))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def excerpt(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def marked(text: str, spans: Iterable[Sequence[int]]) -> list[tuple[str, bool]]:
    """The text in pieces, and whether each is one of these spans, which are in order."""
    edges = pairwise([0, *chain.from_iterable(spans), len(text)])
    return [(text[start:end], place % 2 == 1) for place, (start, end) in enumerate(edges) if start < end]


def web_address(url: str | None) -> str | None:
    """Only these become links."""
    return url if url and url.lower().startswith(("http://", "https://")) else None
