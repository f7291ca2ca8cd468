"""A period of a community's life, set against the one before, for people who never open the dashboard."""

from dataclasses import dataclass, fields

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.insights.health import LEAST, Examination, one_group
from threadwise.insights.long_run import LongRun, answerers_in
from threadwise.insights.report import Figures
from threadwise.period import TICK, Period
from threadwise.posts import TimeLike
from threadwise.present.findings import FINDINGS, health_notes
from threadwise.present.report import opening_sentences
from threadwise.services.accuracy import Accuracy, KeptAccuracy
from threadwise.services.activity import Activities
from threadwise.services.anonymity import Disguise
from threadwise.services.categories import Categories
from threadwise.services.labels import Labels
from threadwise.services.long_run import LongRuns
from threadwise.services.naming import community_name
from threadwise.services.recurring import RecurringQuestions
from threadwise.services.report_periods import choose_periods
from threadwise.services.trends import Trends
from threadwise.store.database import Store
from threadwise.text.typed import tidied
from threadwise.threads.status import Status

LONGEST_TITLE = 200
_NO_NAME = "Community report"
_ANSWERERS, _RECURRING, _LEAST_ASKED = 6, 8, 2
_OF_A_GROUP = [
    name + end
    for name in ("questions", "answered", "share_answered", "median_wait")
    for end in ("", "_before")
]


@dataclass(frozen=True)
class Report(Figures):
    title: str
    # Five sentences on what changed.
    summary: list[str]
    # Users go by letters, and names are taken out of titles and labels.
    is_anonymous: bool
    # As the health report has it at the period's end.
    long_run: LongRun
    accuracy: Accuracy | None
    notes: list[str]


@dataclass(frozen=True)
class Reports:
    store: Store
    labels: Labels
    categories: Categories
    activities: Activities
    long_runs: LongRuns
    trends: Trends
    recurring: RecurringQuestions
    kept: KeptAccuracy

    def report(
        self,
        period: str | None = None,
        *,
        days: int | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        title: str | None = None,
        anonymous: bool = False,
    ) -> Report:
        """A period against the one before. `threadwise.web.pages.report.write_report` makes a file of it.

        `period` is such as "2024", "2024-Q3" or "2024-07", or "month", "quarter" or "year" for the last whole
        one. Without it, any two of `days`, `since` and `until` give the dates: by default, the last 90 days.
        """
        title = tidied(title or "")
        if len(title) > LONGEST_TITLE:
            raise ThreadwiseError(f"A report's title may have at most {LONGEST_TITLE} characters.")
        newest = self.store.require_newest()
        history = Period(self.store.oldest() or newest, newest + TICK)
        chosen, earlier = choose_periods(history, period, days, since, until)
        long_run, name = self.long_runs.up_to(chosen.last), community_name(self.store)
        name = _NO_NAME if name == "community" else name
        exam = self.activities.examination(chosen.last, (chosen.until - earlier.since).days + 1)
        figures = self._figures(exam, chosen, earlier, long_run.core)
        has_replies = exam.questions.is_empty() or bool(exam.questions["replies"].sum())
        left_out = list(self.categories.left_out())
        if anonymous:
            disguise = Disguise(self.store)
            figures, long_run = disguise.figures(figures), disguise.long_run(long_run)
            name, left_out = name if disguise.texts([name]) == [name] else _NO_NAME, disguise.texts(left_out)
        return Report(
            **{field.name: getattr(figures, field.name) for field in fields(figures)},
            title=title or name,
            summary=opening_sentences(figures, long_run),
            is_anonymous=anonymous,
            long_run=long_run,
            accuracy=self.kept.accuracy(),
            notes=health_notes(left_out, has_replies=has_replies, has_topics=True),
        )

    def _figures(self, exam: Examination, period: Period, earlier: Period, core: list[str]) -> Figures:
        overall = one_group(exam.over("all", period, earlier).with_columns(FINDINGS))
        is_compared = overall.questions_before is not None

        def groups(by: str) -> pl.DataFrame:
            table = exam.over(by, period, earlier).select(by, *_OF_A_GROUP, FINDINGS)
            table = table.filter(pl.col("questions") + pl.col("questions_before").fill_null(0) > 0)
            return table.sort("questions", "questions_before", by, descending=[True, True, False])

        now, before = answerers_in(exam, period), answerers_in(exam, earlier)
        before = before if is_compared else before.clear()
        busiest = {*now["user"].head(_ANSWERERS), *before["user"].head(_ANSWERERS // 2)}
        counted = ["answers", "share", *(["answers_before", "share_before"] if is_compared else [])]
        answerers = (
            now.join(before, on="user", how="full", suffix="_before", coalesce=True)
            .filter(pl.col("user").is_in(list(busiest)))
            .with_columns(pl.col(counted).fill_null(0), is_core=pl.col("user").is_in(core))
            .sort("answers", "answers_before", "user", descending=[True, True, False])
        )
        return Figures(
            period,
            earlier if is_compared else None,
            exam.wait_unit,
            overall,
            groups("category"),
            self.labels.with_labels(groups("topic")),
            self.labels.with_names(answerers),
            _share_of(core, now),
            _share_of(core, before),
            self._recurring(period, earlier if is_compared else None),
            self.trends.movers_over(period) if self.trends.has_model() else None,
        )

    def _recurring(self, period: Period, earlier: Period | None) -> pl.DataFrame:
        """Grouped over the years before too, since few questions come up three times in one quarter."""
        until = period.until if period.last < self.store.require_newest() else None
        found = self.recurring.found(None, until, bursts=False, n=None, wait=False, only_public=True)
        threads = found.select("label", "members").with_row_index().explode("members").unnest("members")
        is_now = period.holds("created")
        return (
            threads.group_by("index", "label")
            .agg(
                url=pl.col("url").filter(is_now).first(),
                asked=is_now.sum(),
                asked_before=earlier.holds("created").sum() if earlier else pl.lit(None, pl.UInt32),
                asked_ever=pl.len(),
                open=(is_now & (pl.col("status") == Status.open.value)).sum(),
            )
            .filter(pl.col("asked") >= _LEAST_ASKED)
            .sort("asked", "index", descending=[True, False])
            .drop("index")
            .head(_RECURRING)
        )


def _share_of(users: list[str], answerers: pl.DataFrame) -> float | None:
    answers = answerers["answers"]
    theirs = answers.filter(answerers["user"].is_in(users))
    return float(theirs.sum()) / float(answers.sum()) if answers.sum() >= LEAST else None
