"""Working out, as a large community's fit ends, what its daily commands would otherwise wait for."""

import gc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from threadwise.derived.census import CENSUS
from threadwise.derived.question_topics import QUESTION_TOPICS
from threadwise.derived.questions import QUESTIONS, UNACCEPTED
from threadwise.derived.registry import Registry
from threadwise.errors import ThreadwiseError
from threadwise.services.health import HealthReports
from threadwise.services.queue import Queues
from threadwise.services.reviews import Reviews

# With fewer posts than this, the first command works it out in a second or two.
LEAST_POSTS = 200_000
_UNMARKED_SHOWN = 20


@dataclass(frozen=True)
class Preparing:
    derived: Registry
    queues: Queues
    reports: HealthReports
    reviews: Reviews

    def prepare(self) -> None:
        """Each step leaves what it worked out in the registry, which saves it."""
        derived = self.derived
        steps: list[Callable[[], object]] = [
            lambda: derived.get(CENSUS),
            lambda: list(map(derived.get, (QUESTIONS, UNACCEPTED))),
            lambda: derived.get(QUESTION_TOPICS),
            self.reports.health,
            self.queues.queue,
            lambda: self.reviews.unmarked_solutions(_UNMARKED_SHOWN),
        ]
        for step in steps:
            # With the fit's leavings and one another's, the steps would need more memory than the fit did.
            derived.release()
            gc.collect()
            # The fit stands, and the command will say what is wrong.
            with suppress(ThreadwiseError):
                derived.read(step)
