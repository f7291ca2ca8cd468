"""How well questions get answered in a recent window, against the window before."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.period import Period
from threadwise.posts import TIME
from threadwise.store.rows import to_milliseconds

# A window widens until it has this many questions. Below the least, a figure is left empty.
ENOUGH, LEAST, _LEAST_TIMED = 20, 10, 5
_WIDTHS = (30, 90, 180, 365)
# Standard errors. Chance alone passes this about once in 160 tries, and a report makes some dozens.
BEYOND_NOISE = 2.5
LEAST_GAP = 0.1
# The first few questions are strays if a silence follows, in which thirty would usually have been asked.
_LEAST_SILENCE, _SILENT_PACES = timedelta(14), 3
# A group's window, or the one before it.
_CELL = ["group", "is_before"]
_SPAN = pl.Schema({"window": pl.Int64(), "is_before": pl.Boolean(), "since": TIME, "until": TIME})
_EVERYONE = pl.Schema(dict.fromkeys(("window", "days", "all_questions", "all_answered"), pl.Int64()))


class FindingKind(StrEnum):
    too_few = auto()
    one_person = auto()
    # Questions rose, and answers did not keep up.
    outgrown = auto()
    # Fewer questions were answered than in the window before, or than in the rest of the community.
    slipping = auto()
    underserved = auto()


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    # For `one_person`, their answers of all answers. Otherwise the unanswered of all questions.
    count: int
    of: int
    # The ids of the threads that `count` counts.
    threads: list[str]
    # What that is set against: the unanswered of all questions in the window before or, for `underserved`,
    # in the rest of the community.
    other_count: int | None = None
    other_of: int | None = None

    def __getitem__(self, name: str) -> Any:
        """As the findings in a frame are read."""
        return getattr(self, name)


@dataclass(frozen=True)
class Vitals:
    """A figure is None where there are too few to tell. Each `_before` is of the window before."""

    # The window, which is wider than the one asked for if that was thin.
    days: int
    questions: int
    answered: int
    share_answered: float | None
    # To the first real answer, among the questions that got one.
    median_wait: float | None
    answers: int
    answerers: int
    # The fewest users who gave half the answers.
    bus_factor: int | None
    top_user: str | None
    top_share: float | None
    questions_before: int | None
    answered_before: int | None
    share_answered_before: float | None
    median_wait_before: float | None
    answers_before: int | None
    answerers_before: int | None
    bus_factor_before: int | None
    facts: list[Finding]
    # The same in words.
    findings: list[str]


def widths(days: int) -> list[int]:
    return [days, *(width for width in _WIDTHS if width > days)]


def in_window(column: str, end: datetime, days: int) -> pl.Expr:
    return Period.ending(end, days).holds(column)


def covers(oldest: datetime, now: datetime, days: int) -> bool:
    """Whether history reaches back about this far. A window that it only partly fills would look quiet."""
    return now - oldest >= timedelta(days) * 0.97


def start_of_history(asked: pl.Series) -> datetime | None:
    """From the questions' times, in order. Strays from before an export's first day would pass for growth."""
    if len(asked) < ENOUGH + LEAST:
        return None
    times = asked.to_physical().to_numpy()
    paces = times[LEAST:] - times[:-LEAST]
    pace = timedelta(milliseconds=int(np.partition(paces, len(paces) // 2)[len(paces) // 2]))
    silence = max(_LEAST_SILENCE, _SILENT_PACES * pace)
    first = asked.head(max(LEAST, len(asked) // 100) + 1)
    start: datetime = first.filter((first.diff() > silence).fill_null(True))[-1]
    return start


@dataclass(frozen=True)
class Examination:
    # Of an `Activity`, without the threads that ask nothing. Both have the columns that they are grouped by.
    questions: pl.DataFrame
    answers: pl.DataFrame
    oldest: datetime
    now: datetime
    # What waits are counted in.
    unit: timedelta

    @property
    def wait_unit(self) -> str:
        return "days" if self.unit == timedelta(1) else "hours"

    def vitals(self, groupings: Sequence[str], days: int) -> dict[str, pl.DataFrame]:
        """By each of these columns: its values, with the figures of `Vitals`. "all" makes one group."""
        periods = [Period.ending(self.now, width) for width in self._widths(days)]
        windows = [(period, period.before()) for period in periods]
        tables = self._compared({by: self._widened(by, periods) for by in groupings}, windows)
        is_active = pl.col("questions") + pl.col("answers") > 0
        return {by: table if by == "all" else table.filter(is_active) for by, table in tables.items()}

    def widens(self, groupings: Sequence[str], days: int, beyond: int) -> bool:
        """Whether `vitals` would give any group a window of more days than `beyond`."""
        periods = [Period.ending(self.now, width) for width in self._widths(days)]
        last = widths(days).index(beyond)
        active = (
            self.questions.filter(periods[-1].holds("asked")),
            self.answers.filter(periods[-1].holds("posted")),
        )
        for by in groupings:
            thin = self._widened(by, periods[: last + 2]).filter(pl.col("window") > last)[by]
            if len(thin) and (by == "all" or any(rows[by].is_in(thin.implode()).any() for rows in active)):
                return True
        return False

    def over(self, by: str, period: Period, earlier: Period) -> pl.DataFrame:
        """As `vitals`, for exactly this period, which ends `now`."""
        return self._compared({by: self._widened(by, [period])}, [(period, earlier)])[by]

    def _widths(self, days: int) -> list[int]:
        """Up to the first that reaches back beyond the start of history."""
        within = [width for width in widths(days) if self.now - timedelta(width) >= self.oldest]
        return widths(days)[: len(within) + 1]

    def _widened(self, by: str, periods: list[Period]) -> pl.DataFrame:
        """Each group, and its `window`: the place of the first period with enough questions, or the last."""
        is_thin = [period.holds("asked").sum() < ENOUGH for period in periods[:-1]]
        window = pl.sum_horizontal(pl.lit(0, pl.Int64), *is_thin).alias("window")
        if by == "all":
            return self.questions.select(window, all=True)
        return self.questions.lazy().drop_nulls(by).group_by(by).agg(window).collect()

    def _compared(
        self, groups: dict[str, pl.DataFrame], windows: list[tuple[Period, Period]]
    ) -> dict[str, pl.DataFrame]:
        """Every group is counted in one query, since most of a query's cost is the same for any number."""
        spans, everyone = [], []
        for place, (period, earlier) in enumerate(windows):
            spans.append((place, False, period.since, period.until))
            if covers(self.oldest, self.now, period.days + earlier.days):
                spans.append((place, True, earlier.since, earlier.until))
            answered = self.questions["first_answer"][places_of(self._asked, period)]
            everyone.append((place, period.days, len(answered), answered.count()))
        starts = list(accumulate((some.height for some in groups.values()), initial=0))
        times = pl.DataFrame(spans, _SPAN, orient="row")
        cells = {
            by: some.with_row_index("group", start).join(times, on="window")
            for (by, some), start in zip(groups.items(), starts, strict=False)
        }
        figures = self._figures(cells)
        table = (
            figures.lazy()
            .filter(~pl.col("is_before"))
            .join(figures.lazy().filter("is_before"), on="group", how="left", suffix="_before")
            .join(pl.LazyFrame(everyone, _EVERYONE, orient="row"), on="window")
            .sort("group")
            .with_columns(facts=_findings())
            .select(name for name in Vitals.__dataclass_fields__ if name != "findings")
            .collect()
        )
        return {
            by: table.slice(start, some.height).insert_column(0, some[by])
            for (by, some), start in zip(groups.items(), starts, strict=False)
        }

    @cached_property
    def _asked(self) -> NDArray[np.int64]:
        return self.questions["asked"].to_physical().to_numpy()

    def _figures(self, cells: dict[str, pl.DataFrame]) -> pl.DataFrame:
        """A window as it stood at its own end, or the earlier one would gain by its late answers."""

        def within(rows: pl.DataFrame, time: str, *columns: str) -> pl.LazyFrame:
            return pl.concat(
                rows.lazy()
                .filter(pl.col(time) >= pl.lit(some["since"].min(), TIME))
                .join(some.lazy(), on=by)
                .filter(pl.col(time).is_between("since", "until", "left"))
                .select(*_CELL, "thread", *columns)
                for by, some in cells.items()
            )

        answers = within(self.answers, "posted", "user").collect().lazy()
        answered = (pl.col("first_answer") < pl.col("until")).fill_null(False)
        wait = (pl.col("first_answer") - pl.col("asked")) / self.unit
        received, given = pl.col("received"), pl.col("given")
        demand = (
            within(self.questions, "asked", "asked", "first_answer", "replies", "until")
            .join(answers.group_by(*_CELL, "thread").len("received"), on=[*_CELL, "thread"], how="left")
            .with_columns(
                received.fill_null(0),
                answered=answered,
                wait=pl.when(answered, pl.col("replies") > 0).then(wait),
            )
            .group_by(_CELL)
            .agg(
                questions=pl.len(),
                answered=pl.sum("answered"),
                unanswered=pl.col("thread").filter(~pl.col("answered")).sort(),
                timed=pl.count("wait"),
                median_wait=pl.median("wait"),
                received=received.mean(),
                received_variance=received.var() / pl.len(),
            )
        )
        supply = (
            answers.group_by(*_CELL, "user")
            .agg("thread", given=pl.len())
            .sort("given", "user", descending=[True, False])
            .group_by(_CELL)
            .agg(
                answers=given.sum(),
                answerers=pl.len(),
                bus_factor=(2 * given.cum_sum() < given.sum()).sum().cast(pl.Int64) + 1,
                top_user=pl.col("user").first(),
                top_threads=pl.col("thread").first(),
                top_share=given.first() / given.sum(),
            )
        )
        can_tell = pl.col("questions") >= LEAST
        return (
            pl.concat(some.lazy().select(*_CELL, "window") for some in cells.values())
            .join(demand, on=_CELL, how="left")
            .join(supply, on=_CELL, how="left")
            .with_columns(pl.col("questions", "answered", "answers", "answerers").fill_null(0).cast(pl.Int64))
            .with_columns(
                pl.when(can_tell, pl.col("timed") >= _LEAST_TIMED).then("median_wait"),
                pl.when(pl.col("answers") >= LEAST).then(pl.col("bus_factor", "top_user", "top_share")),
                pl.col("top_threads").list.sort(),
                share_answered=pl.when(can_tell).then(pl.col("answered") / pl.col("questions")),
            )
            .collect()
        )


def places_of(times: NDArray[np.int64], period: Period) -> slice:
    """Where a period lies among times as they are stored, in their order."""
    return slice(*times.searchsorted([to_milliseconds(period.since), to_milliseconds(period.until)]).tolist())


def errors_below(count: pl.Expr, of: pl.Expr, other_count: pl.Expr, other_of: pl.Expr) -> pl.Expr:
    """By how many standard errors one share is below another."""
    pooled, thinness = (count + other_count) / (of + other_of), 1 / of + 1 / other_of
    # Yates's correction, without which two or three unanswered questions would pass for a pattern.
    gap = other_count / other_of - count / of - thinness / 2
    return (gap / (pooled * (1 - pooled) * thinness).sqrt()).fill_nan(0)


@cache
def _findings() -> pl.Expr:
    column = pl.col
    questions, answered = column("questions"), column("answered")

    def answered_less_than(other_answered: pl.Expr, other_questions: pl.Expr) -> pl.Expr:
        gap = other_answered / other_questions - column("share_answered")
        errors = errors_below(answered, questions, other_answered, other_questions)
        return (other_questions >= LEAST) & (gap >= LEAST_GAP) & (errors >= BEYOND_NOISE)

    slipping = answered_less_than(column("answered_before"), column("questions_before"))
    thinner = column("received_before") - column("received")
    error = (column("received_variance") + column("received_variance_before")).sqrt()
    is_thinner = (thinner >= LEAST_GAP * column("received_before")) & (thinner > BEYOND_NOISE * error)
    grew = (column("questions_before") >= LEAST) & (questions >= (1 + LEAST_GAP) * column("questions_before"))
    # Fewer answers to each question do no harm while as many questions get one.
    fell = column("share_answered_before") - column("share_answered") >= LEAST_GAP
    outgrown = (grew & fell & (is_thinner | slipping)).fill_null(False)
    rest = column("all_answered") - answered, column("all_questions") - questions
    tests = {
        FindingKind.too_few: questions < LEAST,
        FindingKind.one_person: column("bus_factor") == 1,
        FindingKind.outgrown: outgrown,
        FindingKind.slipping: slipping & ~outgrown,
        FindingKind.underserved: answered_less_than(*rest),
    }
    before = column("answered_before"), column("questions_before")
    against = {FindingKind.outgrown: before, FindingKind.slipping: before, FindingKind.underserved: rest}
    nothing = (pl.lit(None, pl.Int64),) * 2
    return pl.concat_list(
        pl.when(test).then(_finding(kind, *against.get(kind, nothing))) for kind, test in tests.items()
    ).list.drop_nulls()


def _finding(kind: FindingKind, other_answered: pl.Expr, other_of: pl.Expr) -> pl.Expr:
    threads, whole = (
        ("top_threads", "answers") if kind is FindingKind.one_person else ("unanswered", "questions")
    )
    listed = pl.col(threads).fill_null([])
    return pl.struct(
        kind=pl.lit(kind.value),
        count=listed.list.len().cast(pl.Int64),
        of=whole,
        threads=listed,
        other_count=other_of - other_answered,
        other_of=other_of,
    )


def one_group(table: pl.DataFrame) -> Vitals:
    """From the table of "all", once it has `findings`."""
    figures = table.drop("all").row(0, named=True)
    facts = [Finding(**fact | {"kind": FindingKind(fact["kind"])}) for fact in figures.pop("facts")]
    return Vitals(**figures, facts=facts)


def has_finding(*kinds: FindingKind) -> pl.Expr:
    """On a frame with `facts`."""
    is_wanted = pl.element().struct.field("kind").is_in([kind.value for kind in kinds])
    return pl.col("facts").list.eval(is_wanted).list.any()
