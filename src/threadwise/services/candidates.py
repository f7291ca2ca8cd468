"""Who could answer each open question, and why. Both are kept, so that a mark costs no routing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise import progress
from threadwise.derived.registry import Registry
from threadwise.derived.router import ROUTER
from threadwise.posts import in_threads
from threadwise.routing.live.adviser import Adviser, Candidate
from threadwise.routing.protocol import Question, questions_of
from threadwise.routing.reasons import Reason
from threadwise.services.labels import Labels
from threadwise.store.database import Store

_CANDIDATES = 40


@dataclass(frozen=True)
class Candidates:
    store: Store
    derived: Registry
    labels: Labels

    def of(self, threads: pl.DataFrame, now: datetime, also: Collection[str]) -> dict[str, list[Candidate]]:
        """For each `thread`, the likeliest users and those in `also`, but none of its `repliers`."""
        excluded, also = frozenset(self.store.users.excluded()), frozenset(also)
        known: dict[str, list[Candidate]] = self.derived.memo(("candidates", now, excluded, also), dict)
        repliers = {id: some for id, some in threads["thread", "repliers"].iter_rows() if id not in known}
        if not repliers:
            return known
        adviser, found = Adviser(self.derived.get(ROUTER), now), {}
        with progress.task("Finding who can answer", len(repliers)) as advance:
            for id, question in self._questions(repliers):
                found[id] = adviser.candidates(question, _CANDIDATES, {*excluded, *repliers[id]}, also)
                advance(1)
        bots = self.labels.bots_among(one.user for some in found.values() for one in some)
        known |= {id: [one for one in some if one.user not in bots] for id, some in found.items()}
        return known

    def reasons(
        self, chosen: Mapping[str, Sequence[Candidate]], now: datetime
    ) -> dict[tuple[str, str], list[Reason]]:
        """By question and user."""
        known: dict[tuple[str, str], list[Reason]] = self.derived.memo(("reasons", now), dict)
        wanted = {
            id: users
            for id, some in chosen.items()
            if (users := [one.user for one in some if (id, one.user) not in known])
        }
        if wanted:
            adviser = Adviser(self.derived.get(ROUTER), now)
            for id, question in self._questions(wanted):
                known |= {(id, user): why for user, why in adviser.reasons(question, wanted[id]).items()}
        return known

    def _questions(self, ids: Collection[str]) -> Iterator[tuple[str, Question]]:
        return ((str(one.id), one) for one in questions_of(in_threads(self.store.get(ids))))
