"""A community's main findings, gathered for the dashboard's first page."""

from dataclasses import dataclass

import polars as pl

from threadwise.insights.health import FindingKind, has_finding
from threadwise.present.findings import FINDINGS
from threadwise.services.health import Health, HealthReports
from threadwise.services.queue import Queue, Queues
from threadwise.services.recurring import RecurringQuestions
from threadwise.services.trends import Outlook, Trends

# As far back as rising and falling ever look.
_OUTLINED_DAYS = 3 * 365
UNANSWERED = (FindingKind.outgrown, FindingKind.slipping, FindingKind.underserved)


@dataclass(frozen=True)
class Overview:
    queue: Queue
    health: Health
    # Of the last three years. None before a fit.
    outlook: Outlook | None
    # Rows of the health report's topics: those that rest on one person, the most lopsided first.
    one_person: pl.DataFrame
    # Rows of its topics and categories where questions go unanswered, with only those `findings`.
    struggling: pl.DataFrame
    # Rows of `recurring`: what is suddenly being asked.
    bursts: pl.DataFrame


@dataclass(frozen=True)
class Overviews:
    queues: Queues
    reports: HealthReports
    trends: Trends
    recurring: RecurringQuestions

    def overview(self) -> Overview:
        """What needs attention now, and which topics are on the move."""
        health = self.reports.health()
        outlook = self.trends.topic_outlook(_OUTLINED_DAYS) if self.trends.has_model() else None
        one_person = health.topics.filter(has_finding(FindingKind.one_person))
        is_about_questions = pl.element().struct.field("kind").is_in([kind.value for kind in UNANSWERED])
        groups = pl.concat([health.categories, health.topics], how="diagonal_relaxed")
        struggling = groups.filter(has_finding(*UNANSWERED)).with_columns(
            pl.col("facts").list.filter(is_about_questions)
        )
        return Overview(
            self.queues.queue(),
            health,
            outlook,
            one_person.sort("top_share", descending=True, maintain_order=True),
            struggling.with_columns(FINDINGS),
            self.recurring.current_bursts(),
        )
