"""Dates as forums write them: in figures, in the words of many languages, or as "3 days ago".

The words come from dateparser's tables. Its own search is far too slow for every text on a page.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

# Read on every page, because many declare no language or the wrong one.
_LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "sv", "da", "tr", "cs", "uk", "zh", "ja"]
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}

_WORD = r"[^\W\d_]+"
_YEAR = r"(?:199\d|20\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|º)?"
_THEN_YEAR = rf"(?:[.,\s/-]+(?:de )?(?P<year>{_YEAR}|['’]?\d\d(?![:.]\d| ?[ap]m))(?!\d))?"
_LONE_YEAR = re.compile(rf"(?<![\w#]){_YEAR}\b")
_YEAR_FIRST = re.compile(rf"(?<!\d)({_YEAR}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_FIGURES = re.compile(rf"(?<![\w./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?({_YEAR}|\d\d)(?![\d/]|\.\d)")
_NAMED_MONTH = [
    re.compile(rf"(?<![\w:#]){_DAY}[.\s/-]*(?:de |of )?(?P<month>{_WORD}){_THEN_YEAR}"),
    re.compile(rf"\b(?P<month>{_WORD})[.\s/-]+{_DAY}(?![\d:]){_THEN_YEAR}"),
    re.compile(rf"\b(?P<month>{_WORD})[.,]? (?P<year>{_YEAR}|['’]\d\d)(?!\d)(?P<day>)"),
]
_CLOCK = re.compile(
    r"(?<![\d:])([012]?\d)(?:[:h]|\.(?=\d\d ?(?:[ap]m|uhr)))([0-5]\d)(?::([0-5]\d))? ?([ap]\.?m\b)?"
)
_AMOUNT = re.compile(rf"(?<![\d.,])(\d{{1,3}}|\b(?:an?|one|eine[mr]|une?|una|een)\b) ?({_WORD})")
_WORDS = re.compile(rf"{_WORD}(?:'{_WORD})?")
_DIGIT = re.compile(r"\d")
_IN_UTC = re.compile(r"\b(?:utc|gmt)\b(?! ?[+-])|\d:\d\dz")
_EPOCH = re.compile(r"(\d{9,10})(?:\d{3})?")


class Written(NamedTuple):
    """A date found in a text."""

    time: datetime
    # The other reading of a date such as 03/04/2020, of which `time` takes the day to come first.
    month_first: datetime | None = None
    # 3 with a time of day, 2 for a day, 1 for anything vaguer.
    precision: int = 2
    # Whether it was counted back from the time of reading.
    relative: bool = False
    # For figures with slashes or dashes: the order that they prove, "day" or "month" first.
    proves: str = ""
    # Whether it names its time zone, which is then UTC.
    zoned: bool = False
    # The reading of 20/03/04 that takes the year to come first.
    year_first: datetime | None = None


@dataclass
class _Words:
    months: dict[str, int] = field(default_factory=dict)
    weekdays: dict[str, int] = field(default_factory=dict)
    units: dict[str, int] = field(default_factory=dict)
    days_back: dict[str, int] = field(default_factory=dict)
    ago: set[str] = field(default_factory=lambda: {"her", "il", "há", "temu", "назад"})


@cache
def _words(language: str) -> _Words:
    words = _Words(units={"yrs": _SECONDS["year"], "mos": _SECONDS["month"]})
    for code in [*reversed(_LANGUAGES), language]:
        module = f"dateparser.data.date_translation_data.{code}"
        if not (code.isalpha() and find_spec(module)):
            continue
        table = import_module(module).info
        for into, names in ((words.months, _MONTHS), (words.weekdays, _WEEKDAYS)):
            for number, name in enumerate(names.split(), 1):
                into |= {word.lower(): number for word in table[name] if len(word) > 2}
        for unit, seconds in _SECONDS.items():
            words.units |= {word.lower(): seconds for word in table[unit]}
        for days in range(3):
            words.days_back |= dict.fromkeys(table["relative-type"].get(f"{days} day ago", []), days)
        words.ago |= {word.lower() for word in table.get("ago", [])}
    words.units["m"] = _SECONDS["minute"]
    return words


def machine_date(value: str) -> Written | None:
    """An ISO 8601 time or a Unix time, as attributes and schema.org give them."""
    value = value.strip()
    if epoch := _EPOCH.fullmatch(value):
        return Written(datetime.fromtimestamp(int(epoch[1]), UTC), precision=3, zoned=True)
    if not _YEAR_FIRST.match(value):
        return None
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        return None
    in_utc = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return Written(in_utc, precision=3 if len(value) > 10 else 2, zoned=time.tzinfo is not None)


class DateReader:
    """Finds dates in the short texts of one page, which was read at `now`. No zone means UTC."""

    def __init__(self, language: str, now: datetime) -> None:
        self._words = _words(re.split("[-_]", language.lower())[0])
        self._now = now

    def find(self, text: str, *, expected: bool = False) -> Written | None:
        """The date in a text. Where one is `expected`, forms as bare as "3d" and "Monday" count too."""
        text = text.lower()
        if _DIGIT.search(text):
            for written in self._calendar_dates(text):
                if written.time.year <= self._now.year + 1:
                    return _with_clock(written, text)._replace(zoned=_IN_UTC.search(text) is not None)
        elif len(text) > 30:
            return None
        return self._counted_back(text, expected)

    def _calendar_dates(self, text: str) -> Iterator[Written]:
        if (match := _YEAR_FIRST.search(text)) and (time := _day(*map(int, match.groups()))):
            yield Written(time)
        if (match := _FIGURES.search(text)) and (written := _from_figures(*match.groups())):
            yield written
        found = []
        for pattern in _NAMED_MONTH:
            start = 0
            while match := pattern.search(text, start):
                start = match.end("month")
                if match["month"] in self._words.months and (written := self._from_words(match, text)):
                    found.append(written)
                    break
        # "Mar 3 Apr 2020" is a Tuesday in April, so the fullest reading leads.
        yield from sorted(found, key=lambda written: (-written.precision, written.relative))

    def _from_words(self, match: re.Match[str], text: str) -> Written | None:
        month, day = self._words.months[match["month"]], int(match["day"] or 1)
        # The year may stand apart, as in "Apr 14 09:31:00 2020".
        if year := match["year"] or next(iter(_LONE_YEAR.findall(text)), None):
            time = _day(_full_year(year.lstrip("'’")), month, day)
            return Written(time, precision=2 if match["day"] else 1) if time else None
        days = (_day(self._now.year - back, month, day) for back in range(12))
        past = [time for time in days if time and time <= self._now + timedelta(days=1)]
        weekday = self._weekday(_WORDS.findall(text[: match.start()]))
        past = [time for time in past if time.isoweekday() == weekday] or past
        return Written(past[0], relative=True) if past else None

    def _weekday(self, words: list[str]) -> int | None:
        return next((self._words.weekdays[word] for word in words if word in self._words.weekdays), None)

    def _counted_back(self, text: str, expected: bool) -> Written | None:
        words = _WORDS.findall(text)
        if expected or "前" in text or not self._words.ago.isdisjoint(words):
            amounts = [
                (int(count) if count.isdecimal() else 1, unit)
                for count, word in _AMOUNT.findall(text)
                if (unit := self._words.units.get(word.removesuffix("前")))
            ]
            seconds = sum(count * unit for count, unit in amounts)
            if amounts and seconds < 40 * _SECONDS["year"]:
                time = (self._now - timedelta(seconds=seconds)).replace(second=0, microsecond=0)
                return Written(time, precision=1, relative=True)
        if not (expected or len(words) == 1 or _CLOCK.search(text)):
            return None
        back = next((self._words.days_back[word] for word in words if word in self._words.days_back), None)
        if back is None and (expected or _CLOCK.search(text)) and (weekday := self._weekday(words)):
            back = (self._now.isoweekday() - weekday) % 7 or 7
        if back is None:
            return None
        midnight = self._now.replace(hour=0, minute=0, second=0, microsecond=0)
        return _with_clock(Written(midnight - timedelta(days=back), relative=True), text)


def _day(year: int, month: int, day: int) -> datetime | None:
    try:
        return datetime(year, month, day, tzinfo=UTC)
    except ValueError:
        return None


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if year > 99 else year + (1900 if year >= 90 else 2000)


def _from_figures(first: str, separator: str, second: str, year: str) -> Written | None:
    if separator == "." and len(year) == 2 and len(second) == 1:
        return None  # A version number.
    day_first = _day(_full_year(year), int(second), int(first))
    month_first = _day(_full_year(year), int(first), int(second))
    year_first = _day(_full_year(first), int(second), int(year))
    if day_first and month_first:
        return Written(day_first, None if separator == "." else month_first, year_first=year_first)
    time = day_first or month_first
    return Written(time, proves="day" if day_first else "month", year_first=year_first) if time else None


def _with_clock(written: Written, text: str) -> Written:
    clock = _CLOCK.search(text)
    if not clock or int(clock[1]) > 23 or written.precision < 2:
        return written
    hour = int(clock[1]) % 12 + 12 * clock[4].startswith("p") if clock[4] else int(clock[1])
    since_midnight = timedelta(hours=hour, minutes=int(clock[2]), seconds=int(clock[3] or 0))
    return written._replace(
        time=written.time + since_midnight,
        month_first=written.month_first and written.month_first + since_midnight,
        year_first=written.year_first and written.year_first + since_midnight,
        precision=3,
    )
