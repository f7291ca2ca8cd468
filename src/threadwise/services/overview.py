"""A community's main findings, gathered for the dashboard's first page and for the report."""

from dataclasses import dataclass

import polars as pl

from threadwise.insights.health import FindingKind, has_finding
from threadwise.present.findings import FINDINGS
from threadwise.services.accuracy import Accuracy, KeptAccuracy
from threadwise.services.health import Health, HealthReports
from threadwise.services.labels import Labels
from threadwise.services.queue import Queue, Queues
from threadwise.services.recurring import RecurringQuestions
from threadwise.services.trends import RECENT_DAYS, Outlook, Trends
from threadwise.store.database import Store

UNANSWERED = (FindingKind.outgrown, FindingKind.slipping, FindingKind.underserved)


@dataclass(frozen=True)
class Overview:
    queue: Queue
    health: Health
    # The name of `health.overall.top_user`.
    top_name: str | None
    # Of the last year or, if no topic has moved in it, of the whole history. None before a fit.
    outlook: Outlook | None
    # Rows of the health report's topics: those that rest on one person, the most lopsided first.
    one_person: pl.DataFrame
    # Rows of its topics and categories where questions go unanswered, with only those `findings`.
    struggling: pl.DataFrame
    # Rows of `recurring`: what is suddenly being asked.
    bursts: pl.DataFrame


@dataclass(frozen=True)
class Report:
    overview: Overview
    # Of the whole history. None before a fit.
    outlook: Outlook | None
    accuracy: Accuracy | None


@dataclass(frozen=True)
class Overviews:
    store: Store
    labels: Labels
    queues: Queues
    reports: HealthReports
    trends: Trends
    kept: KeptAccuracy
    recurring: RecurringQuestions

    def overview(self) -> Overview:
        """What needs attention now, and which topics are on the move."""
        health, outlook = self.reports.health(), None
        if self.labels.topic_model():
            outlook = self.trends.topic_outlook(RECENT_DAYS)
            if outlook.days and not outlook.topics["trend"].count():
                outlook = self.trends.topic_outlook()
        one_person = health.topics.filter(has_finding(FindingKind.one_person))
        is_about_questions = pl.element().struct.field("kind").is_in([kind.value for kind in UNANSWERED])
        groups = pl.concat([health.categories, health.topics], how="diagonal_relaxed")
        struggling = groups.filter(has_finding(*UNANSWERED)).with_columns(
            pl.col("facts").list.filter(is_about_questions)
        )
        return Overview(
            self.queues.queue(),
            health,
            self.store.users.names([top]).get(top) if (top := health.overall.top_user) else None,
            outlook,
            one_person.sort("top_share", descending=True, maintain_order=True),
            struggling.with_columns(FINDINGS),
            self.recurring.current_bursts(),
        )

    def report(self) -> Report:
        """The main findings. `threadwise.web.pages.report.write_report` makes a file of them."""
        overview = self.overview()
        return Report(overview, overview.outlook and self.trends.topic_outlook(), self.kept.accuracy())
