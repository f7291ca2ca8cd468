"""Others who could be asked about a question, beyond those that the queue chose."""

from dataclasses import dataclass

import polars as pl

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.outreach.availability import DEFAULT_LIMIT
from threadwise.outreach.choosing import has_offered
from threadwise.present.queue import not_due
from threadwise.present.reasons import reason_text
from threadwise.services.activity import Activities
from threadwise.services.asks import Asks
from threadwise.services.candidates import Candidates
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.services.terms import Terms
from threadwise.store.database import Store

_COLUMNS = pl.Schema(
    {"user": pl.String(), "chance": pl.Float64(), "reasons": pl.List(pl.String), "role": pl.String()}
    | dict.fromkeys(("asked", "answered", "limit", "room"), pl.Int64())
)


@dataclass(frozen=True)
class MorePeople:
    store: Store
    clock: Clock
    labels: Labels
    activities: Activities
    terms: Terms
    asks: Asks
    candidates: Candidates

    def more_people(
        self, question: str | int, *, n: int = 6, max_per_user: int = DEFAULT_LIMIT
    ) -> pl.DataFrame:
        """The `n` likeliest users for a question, and as many who offered to help, however full their week.

        Nobody is listed who is away or was asked about it, and a question that is held out is refused.
        The columns are `user`, `name`, `chance`, `reasons`, `role`, their week as in the queue's `load`, and
        their `room` for more.
        """
        if (id := self.store.thread_id(str(question))) is None:
            raise NotFoundError(f"No question has the id {str(question)!r}.")
        now = self.clock.queue_end(1, None)
        thread = self.activities.of(pl.Series([id]), now).threads
        if (held := self.terms.scheduled(thread, 0, now).filter("held_out")).height:
            raise ThreadwiseError(f"This question is {not_due(held['ask_from'][0], True, now)}.")
        availability = self.asks.availability(now, self.clock.real(), max_per_user)
        offered = [user for user, member in availability.members.items() if has_offered(member)]
        asked = set(self.store.decisions.marks().filter(id=id)["user"])
        found = self.candidates.of(thread, now, offered).get(id, [])
        found = [one for one in found if one.user not in asked and not availability.week(one.user).absence]
        # The router also ranks users who have only asked.
        found = [one for one in found if one.has_answered or one.user in offered]
        found = found[:n] + [one for one in found[n:] if one.user in offered][:n]
        reasons, rows = self.candidates.reasons({id: found}, now), []
        for one in found:
            week, why = availability.week(one.user), list(map(reason_text, reasons[id, one.user]))
            role = week.role and week.role.value
            rows.append((one.user, one.chance, why, role, week.asked, week.answered, week.limit, week.room))
        return self.labels.with_names(pl.DataFrame(rows, _COLUMNS, orient="row"))
