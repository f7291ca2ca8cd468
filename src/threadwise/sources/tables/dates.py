"""A column of dates, in whichever way it spells them, as UTC times."""

from datetime import UTC, datetime, timedelta

import polars as pl

from threadwise.posts import TIME
from threadwise.sources.tables.cells import CellError, as_text, require_all
from threadwise.sources.tables.local_dates import from_words, plainly, with_days_in_figures
from threadwise.sources.tables.options import DATE_ORDERS, TableOptions

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for spelling in (month, month[:3], month[:4])
}
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"(?<gap>[-/., ]+)(?<second>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"[-/., ]+(?<third>\d{4}|\d{1,2})\.?"
    r"(?:(?:t|,? |,? at |_)(?<hour>\d{1,2})[:.](?<minute>\d\d)"
    r"(?:[:.](?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?"
    r" ?(?:(?<half>[ap])\.?m\.?)?)?"
    r" ?(?<zone>z|(?:utc|gmt)?(?:(?<sign>[+-])(?<zone_hours>\d{1,2}):?(?<zone_minutes>\d\d)?)?)"
    r"(?: utc| \(.*\))?$"
)
_SPREADSHEET_DAYS_AT_EPOCH = 25_569
_BUDDHIST_ERA = 543
_UNREADABLE = "is not a date. Write it as 2024-03-31 or 2024-03-31T14:30:00Z."


def read_dates(cells: pl.Series, options: TableOptions) -> pl.Series:
    zone = options.timezone or "UTC"
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        times = cells.dt.convert_time_zone("UTC").cast(TIME)
    elif cells.dtype == pl.Datetime:
        times = pl.select(in_utc(pl.lit(cells), zone)).to_series()
    elif cells.dtype == pl.Date:
        times = cells.cast(TIME)
    else:
        times = _from_text(as_text(cells), options.date_order, zone)
    # One post in the far future would become "now" for the whole community.
    years = times.dt.year()
    unlikely = ((years < 1970) | (years > datetime.now(UTC).year + 20)).arg_true()
    if len(unlikely):
        raise CellError(unlikely[0], "is before 1970 or far in the future. Correct it, or leave it empty.")
    return times


def _from_text(cells: pl.Series, order: str | None, zone: str) -> pl.Series:
    exported = cells.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%:z", time_unit="ms", time_zone="UTC", strict=False)
    if exported.null_count() == cells.null_count():
        return exported
    text = (
        cells.str.to_lowercase()
        .str.replace_all(r"\s+", " ")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)(\d\dz?)$", "$1-$2-$3 $4:$5:$6")
    )
    text = text.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "$1-$2-$3")
    numbers = _from_numbers(text, zone)
    parts = _parts(text)
    for rewrite in (plainly, with_days_in_figures):
        if len(others := (_is_foreign(parts) & text.is_not_null() & numbers.is_null()).arg_true()):
            text = text.scatter(others, rewrite(text[others]).fill_null(text[others]))
            parts = _parts(text)
    times = _in_likely_order(parts, order, zone).fill_null(numbers)
    # Cells that fit the pattern but are no date, such as 31/02/2020, get no second opinion.
    if len(others := (times.is_null() & cells.is_not_null() & _is_foreign(parts)).arg_true()):
        times = times.scatter(others, from_words(cells[others], zone))
    return require_all(cells, times, _UNREADABLE)


def _parts(text: pl.Series) -> pl.DataFrame:
    return text.str.extract_groups(_PARTS).struct.unnest()


def _is_foreign(parts: pl.DataFrame) -> pl.Series:
    names = pl.col("first", "second")
    is_unknown = names.is_null() | (names.str.contains("^[a-z]") & ~names.is_in(list(_MONTH_NUMBERS)))
    return parts.select(pl.any_horizontal(is_unknown)).to_series()


def _in_likely_order(parts: pl.DataFrame, order: str | None, zone: str) -> pl.Series:
    """The times under the one order of day, month and year that fits the whole column."""
    is_open = pl.col("first").str.contains(r"^\d\d?$") & pl.col("second").str.contains(r"^\d")
    gaps = parts.filter(is_open)["gap"].unique().to_list()
    if order or gaps in ([], ["."]):
        return _assemble(parts, order or "dmy", zone)
    # Korean writes 24. 3. 1. with the year first, and Czech 1. 3. 24 with the day.
    orders = DATE_ORDERS if "-" in gaps else DATE_ORDERS[::2] if gaps == [". "] else DATE_ORDERS[:2]
    readings = [_assemble(parts, order, zone) for order in orders]
    fewest = min(reading.null_count() for reading in readings)
    best, *rivals = [reading for reading in readings if reading.null_count() == fewest]
    for rival in rivals:
        if len(doubtful := (best != rival).arg_true()):
            one, other = best[doubtful[0]], rival[doubtful[0]]
            raise CellError(
                doubtful[0],
                f"could be {one:%d %B %Y} or {other:%d %B %Y}, and no other date settles it. "
                f"Give --date-order {' or '.join(orders)}.",
            )
    return best


def _assemble(parts: pl.DataFrame, order: str, zone: str) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    year_first = pl.col("first").str.contains(r"^\d{4}$") | pl.lit(order == "ymd")
    month_first = number("first").is_null() | (pl.lit(order == "mdy") & number("second").is_not_null())
    year = pl.when(year_first).then(number("first")).otherwise(number("third"))
    year = pl.when(year < 70).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    year = pl.when(year.is_between(2513, 2700)).then(year - _BUDDHIST_ERA).otherwise(year)
    month = pl.when(~year_first & month_first).then("first").otherwise("second")
    month = month.replace_strict(_MONTH_NUMBERS, default=month.cast(pl.Int64, strict=False))
    day = pl.when(year_first).then("third").when(month_first).then("second").otherwise("first")
    hour = number("hour").fill_null(0)
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    clock = [pl.col(name).fill_null("0") for name in ("minute", "seconds", "fraction")]
    local = pl.format("{}-{}-{} {}:{}:{}.{}", year, month, day, hour, *clock).str.to_datetime(
        "%Y-%m-%d %H:%M:%S%.f", time_unit="ms", strict=False
    )
    minutes = number("zone_hours").fill_null(0) * 60 + number("zone_minutes").fill_null(0)
    offset = pl.duration(
        minutes=pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes), time_unit="ms"
    )
    # A bare date stays a bare date, whatever the zone.
    is_local = (pl.col("zone") == "") & pl.col("hour").is_not_null()
    time = pl.when(is_local).then(in_utc(local, zone)).otherwise((local - offset).cast(TIME))
    return parts.lazy().select(time).collect().to_series()


def in_utc(local: pl.Expr, zone: str) -> pl.Expr:
    """Of an hour that the clocks repeat, the first is taken. One that they skip is read as winter time."""

    def zoned(times: pl.Expr) -> pl.Expr:
        return times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")

    return pl.coalesce(zoned(local), zoned(local + timedelta(hours=1))).dt.convert_time_zone("UTC").cast(TIME)


def _from_numbers(text: pl.Series, zone: str) -> pl.Series:
    """A spreadsheet's day numbers, or seconds to nanoseconds since 1970. Their ranges don't overlap."""
    number = pl.lit(text).str.replace(",", ".").cast(pl.Float64, strict=False)
    days = ((number - _SPREADSHEET_DAYS_AT_EPOCH) * 86_400).round() * 1000
    local = pl.when(number.is_between(30_000, 70_000)).then(days).cast(pl.Int64).cast(pl.Datetime("ms"))
    since_epoch = [
        pl.when(number.is_between(3e8 * per_second, 5e9 * per_second))
        .then((number / per_second * 1000).round())
        .cast(pl.Int64)
        .cast(TIME)
        for per_second in (1, 1e3, 1e6, 1e9)
    ]
    return pl.select(pl.coalesce(in_utc(local, zone), *since_epoch)).to_series()
