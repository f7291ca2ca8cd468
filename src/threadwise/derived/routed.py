"""Who could answer each open question, and why, kept for a while so that one new post routes one question.

A question's users are found again when its thread changes, and after any deletion. The reasons for a user are
counted again when a thread of theirs changes. Otherwise both stand for `KEPT_FOR`, or `KEPT_THROUGH` changes.
"""

from collections.abc import Iterable, Sized
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice

import polars as pl

from threadwise.derived.bots import bots_among
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.router import ROUTER
from threadwise.routing.live.adviser import Candidate
from threadwise.routing.reasons import REASON, Reason, ReasonKind
from threadwise.state import State
from threadwise.store.database import Changes
from threadwise.store.rows import from_milliseconds, nested, to_milliseconds

KEPT_FOR, KEPT_THROUGH = timedelta(hours=1), 500
_LEAST_WORTH_SAVING = 100
_EXACT_TIME = pl.Datetime("us", "UTC")
_CANDIDATE = {"user": pl.String, "chance": pl.Float64, "last_active": pl.Int64, "has_answered": pl.Boolean}


@dataclass(frozen=True)
class Moment:
    now: datetime
    # How many changed threads had been taken in.
    changes: int

    def serves(self, later: "Moment") -> bool:
        return self.now <= later.now <= self.now + KEPT_FOR and later.changes - self.changes <= KEPT_THROUGH


@dataclass
class Routed:
    # Who was excluded, and who was considered for every question. Other users would mean other candidates.
    excluded: frozenset[str] = frozenset()
    also: frozenset[str] = frozenset()
    # By question, and by question and user.
    candidates: dict[str, tuple[Moment, list[Candidate]]] = field(default_factory=dict)
    reasons: dict[tuple[str, str], tuple[Moment, list[Reason]]] = field(default_factory=dict)
    changes: int = 0
    unsaved: int = 0


class _Routed(Kind[Routed]):
    name = "routed"
    needs = (ROUTER,)

    def build(self, derived: Derived) -> Routed:
        return Routed()

    def take_in(self, derived: Derived, value: Routed, changes: Changes) -> Routed | None:
        if changes.deleted or len(changes.threads) > KEPT_THROUGH or not value.candidates:
            return None
        store, threads, changed = derived.store, set(changes.threads), set(changes.posts["id"])
        posts = store.threads(threads, ["author", "created"]).drop_nulls().sort("created")
        posted: dict[str, datetime] = dict(posts.iter_rows())
        posters = {one.user for _, some in value.candidates.values() for one in some if one.last_active}
        gone = store.users.without_posts(posters) | bots_among(store, posts["author"])

        def now_active(one: Candidate) -> Candidate:
            return one._replace(last_active=max(posted[one.user], one.last_active or posted[one.user]))

        candidates = {
            id: (moment, [now_active(one) if one.user in posted else one for one in some])
            for id, (moment, some) in value.candidates.items()
            if id not in threads and not (gone and any(one.user in gone for one in some))
        }
        reasons = {
            (id, user): (moment, whys)
            for (id, user), (moment, whys) in value.reasons.items()
            if id in candidates and user not in posted and all(changed.isdisjoint(why.posts) for why in whys)
        }
        return replace(value, candidates=candidates, reasons=reasons, changes=value.changes + len(threads))

    def is_worth_saving(self, value: Routed) -> bool:
        if is_due := value.unsaved >= _LEAST_WORTH_SAVING:
            value.unsaved = 0
        return is_due

    def to_state(self, value: Routed) -> State:
        everyone = [one for _, some in value.candidates.values() for one in some]
        times = {time: time and to_milliseconds(time) for time in {one.last_active for one in everyone}}
        columns = [
            [one.user for one in everyone],
            [one.chance for one in everyone],
            [times[one.last_active] for one in everyone],
            [one.has_answered for one in everyone],
        ]
        whys = [why for _, some in value.reasons.values() for why in some]
        return {
            "excluded": sorted(value.excluded),
            "also": sorted(value.also),
            "changes": value.changes,
            "questions": _heads(((id, ""), *kept) for id, kept in value.candidates.items()),
            "candidates": pl.DataFrame(columns, pl.Schema(_CANDIDATE), orient="col"),
            "pairs": _heads((pair, *kept) for pair, kept in value.reasons.items()),
            "reasons": nested("", map(Reason.as_row, whys), pl.Struct(REASON)).struct.unnest(),
        }

    def from_state(self, derived: Derived, state: State) -> Routed:
        users, chances, active, answered = (column.to_list() for column in state["candidates"])
        times = {time: from_milliseconds(time) for time in set(active)}
        everyone = map(Candidate, users, chances, map(times.get, active), answered)
        whys = (
            Reason(ReasonKind(kind), count, of, value, days, subject, tuple(posts), at)
            for kind, count, of, value, days, subject, posts, at in state["reasons"].iter_rows()
        )
        return Routed(
            frozenset(state["excluded"]),
            frozenset(state["also"]),
            {
                id: (Moment(now, changes), list(islice(everyone, count)))
                for id, _, now, changes, count in state["questions"].iter_rows()
            },
            {
                (id, user): (Moment(now, changes), list(islice(whys, count)))
                for id, user, now, changes, count in state["pairs"].iter_rows()
            },
            state["changes"],
        )


ROUTED = _Routed()


def _heads(entries: Iterable[tuple[tuple[str, str], Moment, Sized]]) -> pl.DataFrame:
    """Each entry's key, its moment, and how many rows of the other table are its own."""
    schema = {
        "id": pl.String(),
        "user": pl.String(),
        "now": _EXACT_TIME,
        "changes": pl.Int64(),
        "rows": pl.Int64(),
    }
    rows = [(*key, moment.now, moment.changes, len(some)) for key, moment, some in entries]
    return pl.DataFrame(rows, pl.Schema(schema), orient="row")
