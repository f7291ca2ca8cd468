"""Dates as other locales write them, turned into the plain forms that `dates` reads."""

from collections.abc import Callable
from datetime import UTC, datetime

import polars as pl

from threadwise.posts import TIME

_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
_MORNING = r"a\.? ?m\.?|午前|上午|凌晨|早上|清晨|오전|π\.μ\.|ص|öö|sa|vorm\.|dop\.|de\."
_AFTERNOON = r"p\.? ?m\.?|午後|下午|中午|晚上|오후|μ\.μ\.|م|ös|ch|nachm\.|odp\.|du\."
_WEEKDAY = r"\([^\d()]{1,3}\)|[月火水木金土日]曜日|(?:星期|周|週)[一二三四五六日天]|[월화수목금토일]요일"
# In order, on text in lower case.
_REWRITES = (
    (r"\p{Cf}", ""),
    (r"[،，]", ","),
    (rf"{_WEEKDAY}|ค\.ศ\.|พ\.ศ\.", " "),
    (r"(\d) ?(?:[гр]\.|года?\b|m\. |d\.)|(\d)\. gada", "$1$2 "),
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", "$1-$2-$3 "),
    (r"(\d) ?(?:[時时시]|h) ?(\d\d?) ?(?:[分분]|min) ?(\d\d?) ?[秒초s]", "$1:$2:$3"),
    (r"(\d) ?(?:[時时点시] ?(\d\d?) ?[分분]|h ?(\d\d)(?: ?min)?)", "$1:$2$3"),
    (r":(\d)\b", ":0$1"),
    (r"(\d) ?(?:uhr|uur|hs?|hrs|น|ч|godz)\.?$", "$1"),
    (r"\s+", " "),
    (r" (?:um|à|a las?|às|alle(?: ore)?|ore|om|kl\.?|klo|o|в|о|v|pukul|lúc|[-–|@]) (\d\d?[:.]\d\d)", " $1"),
    (r" (\d\d?)\.(\d\d)\.(\d\d)$", " $1:$2:$3"),
    (rf"(?:^|([\d .]))(?:{_MORNING}) ?({_CLOCK})", "$1 $2 am"),
    (rf"(?:^|([\d .]))(?:{_AFTERNOON}) ?({_CLOCK})", "$1 $2 pm"),
    (rf"({_CLOCK}) ?(?:{_MORNING})( |$)", "$1 am$2"),
    (rf"({_CLOCK}) ?(?:{_AFTERNOON})( |$)", "$1 pm$2"),
    (rf"^ ?({_CLOCK}(?: [ap]m)?),? (.*\d)$", "$2 $1"),
    (r" *, *| +", " "),
    (r" mez$", " +01:00"),
    (r" mesz$", " +02:00"),
)
# dateparser takes several of Thai's short months for January.
_THAI_MONTHS = dict(
    zip(
        "ม.ค. ก.พ. มี.ค. เม.ย. พ.ค. มิ.ย. ก.ค. ส.ค. ก.ย. ต.ค. พ.ย. ธ.ค.".split(),  # noqa: SIM905
        "jan feb mar apr may jun jul aug sep oct nov dec".split(),  # noqa: SIM905
        strict=True,
    )
)
_DIGITS = {
    chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0x966, 0x9E6, 0xE50) for digit in range(10)
}


def plainly(cells: pl.Series) -> pl.Series:
    """Without the words and signs that a locale puts around the figures, and with the clock last."""
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_many(_DIGITS | _THAI_MONTHS)
    for pattern, plain in _REWRITES:
        text = text.str.replace_all(pattern, plain)
    return text.str.strip_chars()


def with_days_in_figures(cells: pl.Series) -> pl.Series:
    """ "1 mars 2024 15:05" as "2024-03-01 15:05". Each day is looked up once, however many times it has."""
    parts = cells.str.extract_groups(r"^(?<day>[^:]*?)(?<clock> \d\d?[:.]\d\d(?::\d\d)?(?: [ap]m)?)?$")
    days = _looked_up(parts.struct["day"], "UTC", lambda day: f"{day:%Y-%m-%d}", pl.String())
    return days + parts.struct["clock"].fill_null("")


def from_words(cells: pl.Series, zone: str) -> pl.Series:
    """Times with a named zone, and whatever else dateparser knows."""
    return _looked_up(cells, zone, lambda time: time.replace(tzinfo=UTC), TIME)


def _looked_up(
    cells: pl.Series, zone: str, shape: Callable[[datetime], object], kind: pl.DataType
) -> pl.Series:
    """Up to the first cell that is unreadable or not absolute."""
    from dateparser.date import DateDataParser

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "TIMEZONE": zone, "TO_TIMEZONE": "UTC"}
    parsers = [DateDataParser(settings=settings | {"DATE_ORDER": order}) for order in ("DMY", "MDY")]
    known = {}
    for cell in cells.drop_nulls().unique(maintain_order=True):
        # Both orders must agree, or it would be a guess.
        is_year_first = cell.startswith(("19", "20")) and cell[:4].isdigit()
        readings = {parser.get_date_data(cell[:100]).date_obj for parser in parsers[is_year_first:]}
        if len(readings) > 1 or (time := readings.pop()) is None:
            break
        known[cell] = shape(time)
    return pl.Series([known.get(cell) for cell in cells], dtype=kind)
