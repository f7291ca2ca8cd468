"""How well questions get answered in a recent window, against the window before."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Any

import polars as pl

from threadwise.insights.activity import had_an_answer
from threadwise.period import Period

# A window widens until it has this many questions. Below the least, a figure is left empty.
ENOUGH, LEAST, _LEAST_TIMED = 20, 10, 5
_WIDTHS = (30, 90, 180, 365)
# Standard errors. Chance alone passes this about once in 160 tries, and a report makes some dozens.
BEYOND_NOISE = 2.5
LEAST_GAP = 0.1
# The first few questions are strays if a silence follows, in which thirty would usually have been asked.
_LEAST_SILENCE, _SILENT_PACES = timedelta(14), 3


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
    pace = asked.diff(LEAST).drop_nulls().sort()
    silence = max(_LEAST_SILENCE, _SILENT_PACES * pace[len(pace) // 2])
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

    def vitals(self, by: str, days: int) -> pl.DataFrame:
        """Each group's value of the column `by`, and the figures of `Vitals`. "all" makes one group."""
        thin, rows = self._groups(by), []
        for width in widths(days):
            period = Period.ending(self.now, width)
            compared = self._compared(by, thin, period, period.before())
            is_done = (pl.col("questions") >= ENOUGH) | (width == widths(days)[-1])
            is_done |= self.now - timedelta(width) < self.oldest
            rows.append(compared.filter(is_done))
            if (thin := compared.filter(~is_done).select(by)).is_empty():
                break
        return pl.concat(rows).filter((pl.col("questions") + pl.col("answers") > 0) | (by == "all"))

    def over(self, by: str, period: Period, earlier: Period) -> pl.DataFrame:
        """As `vitals`, for exactly this period, which ends `now`."""
        return self._compared(by, self._groups(by), period, earlier)

    def _groups(self, by: str) -> pl.DataFrame:
        return pl.DataFrame({by: [True]}) if by == "all" else self.questions.select(by).drop_nulls().unique()

    def _compared(self, by: str, groups: pl.DataFrame, period: Period, earlier: Period) -> pl.DataFrame:
        before = self._window(by, groups, earlier)
        if not covers(self.oldest, self.now, period.days + earlier.days):
            before = before.clear()
        everyone = self.questions.filter(period.holds("asked"))
        return (
            self._window(by, groups, period)
            .join(before, on=by, how="left", suffix="_before")
            .with_columns(days=pl.lit(period.days, pl.Int64))
            .with_columns(facts=_findings(everyone.height, everyone["first_answer"].count()))
            .select(by, *(name for name in Vitals.__dataclass_fields__ if name != "findings"))
        )

    def _window(self, by: str, groups: pl.DataFrame, period: Period) -> pl.DataFrame:
        """A window as it stood at its own end, or the earlier one would gain by its late answers."""
        answers = self.answers.lazy().filter(period.holds("posted"))
        answered = had_an_answer(period.last)
        waits = ((pl.col("first_answer") - pl.col("asked")) / self.unit).filter(
            answered & (pl.col("replies") > 0)
        )
        received = pl.col("received").fill_null(0)
        demand = (
            self.questions.lazy()
            .filter(period.holds("asked"))
            .join(answers.group_by("thread").len("received"), on="thread", how="left")
            .group_by(by)
            .agg(
                questions=pl.len(),
                answered=answered.sum(),
                unanswered=pl.col("thread").filter(~answered).sort(),
                median_wait=pl.when(waits.len() >= _LEAST_TIMED).then(waits.median()),
                received=received.mean(),
                received_variance=received.var() / pl.len(),
            )
        )
        given = pl.col("given")
        supply = (
            answers.group_by(by, "user")
            .agg(pl.col("thread").sort(), given=pl.len())
            .sort("given", "user", descending=[True, False])
            .group_by(by)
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
            groups.lazy()
            .join(demand, on=by, how="left")
            .join(supply, on=by, how="left")
            .with_columns(pl.col("questions", "answered", "answers", "answerers").fill_null(0).cast(pl.Int64))
            .with_columns(
                pl.when(can_tell).then("median_wait"),
                pl.when(pl.col("answers") >= LEAST).then(pl.col("bus_factor", "top_user", "top_share")),
                share_answered=pl.when(can_tell).then(pl.col("answered") / pl.col("questions")),
            )
            .collect()
        )


def errors_below(count: pl.Expr, of: pl.Expr, other_count: pl.Expr, other_of: pl.Expr) -> pl.Expr:
    """By how many standard errors one share is below another."""
    pooled, thinness = (count + other_count) / (of + other_of), 1 / of + 1 / other_of
    # Yates's correction, without which two or three unanswered questions would pass for a pattern.
    gap = other_count / other_of - count / of - thinness / 2
    return (gap / (pooled * (1 - pooled) * thinness).sqrt()).fill_nan(0)


def _findings(all_questions: int, all_answered: int) -> pl.Expr:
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
    rest = all_answered - answered, all_questions - questions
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
