"""Plain classes that do the work behind `Community`. Each is handed what it needs."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadwise.services import (  # noqa: F401
        accuracy,
        arranging,
        backtests,
        backups,
        categories,
        clock,
        exporting,
        faq,
        fitting,
        health,
        impact,
        ingest,
        marking,
        more_people,
        notifying,
        outbox,
        overview,
        people,
        posting,
        privacy,
        profiles,
        queue,
        recurring,
        reports,
        reviews,
        roster,
        routing,
        sample,
        search,
        similar,
        similar_evaluation,
        solutions,
        sorting,
        standings,
        status_evaluation,
        statuses,
        summary,
        terms,
        thread_pages,
        threads,
        topics,
        trends,
    )
else:

    def __getattr__(name: str) -> object:
        # A command uses a few services, and importing them all would double its start-up.
        if find_spec(f"{__name__}.{name}") is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
