"""Working out, as a large community's fit ends, what its daily commands would otherwise wait for."""

from contextlib import suppress
from dataclasses import dataclass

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
        """Each verb leaves what it needed in the registry, which saves it."""
        verbs = (
            self.reports.health,
            self.queues.queue,
            lambda: self.reviews.unmarked_solutions(_UNMARKED_SHOWN),
        )
        for verb in verbs:
            # The fit stands, and the command will say what is wrong.
            with suppress(ThreadwiseError):
                self.derived.read(verb)
