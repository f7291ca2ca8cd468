"""Who could answer each open question, and why. Both are kept, so that a post costs little routing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

import polars as pl

from threadwise import progress
from threadwise.derived.registry import Registry
from threadwise.derived.routed import ROUTED, Moment, Routed
from threadwise.derived.router import ROUTER
from threadwise.posts import in_threads
from threadwise.routing.live.adviser import Adviser, Candidate
from threadwise.routing.protocol import Question, questions_of
from threadwise.routing.reasons import Reason, ReasonKind
from threadwise.services.labels import Labels
from threadwise.store.database import Store

Key = TypeVar("Key")
Found = TypeVar("Found")
_CANDIDATES, _QUESTIONS_AT_ONCE = 40, 256
# So few questions are routed again faster than anyone would notice.
ALWAYS_EXACT = 10


@dataclass(frozen=True)
class Candidates:
    """Unless it must be `exact`, what was found up to an hour before `now` serves: see `derived.routed`."""

    store: Store
    derived: Registry
    labels: Labels

    def of(
        self, threads: pl.DataFrame, now: datetime, also: Collection[str], *, exact: bool = False
    ) -> dict[str, list[Candidate]]:
        """For each `thread`, the likeliest users and those in `also`, but none of its `repliers`."""
        excluded, also = frozenset(self.store.users.excluded()), frozenset(also)
        ids, exact = threads["thread"].to_list(), exact or threads.height <= ALWAYS_EXACT

        def fill(routed: Routed) -> Routed:
            moment = Moment(now, routed.changes)
            is_comparable = (routed.excluded, routed.also) == (excluded, also)
            known = _serving(routed.candidates, moment) if is_comparable else {}
            stale = [id for id in ids if id not in known or (exact and known[id][0] != moment)]
            if not stale:
                return routed
            found = self._routed(threads.filter(pl.col("thread").is_in(stale)), now, excluded, also)
            known |= {id: (moment, some) for id, some in found.items()}
            return replace(
                routed, excluded=excluded, also=also, candidates=known, unsaved=routed.unsaved + len(stale)
            )

        known = self.derived.extend(ROUTED, fill).candidates
        return {id: known[id][1] for id in ids}

    def reasons(
        self, chosen: Mapping[str, Sequence[Candidate]], now: datetime, *, exact: bool = False
    ) -> dict[tuple[str, str], list[Reason]]:
        """By question and user."""
        pairs = [(id, one.user) for id, some in chosen.items() for one in some]
        exact = exact or len(chosen) <= ALWAYS_EXACT

        def fill(routed: Routed) -> Routed:
            moment, wanted = Moment(now, routed.changes), dict[str, list[str]]()
            known = _serving(routed.reasons, moment)
            for id, user in pairs:
                if (id, user) not in known or (exact and known[id, user][0] != moment):
                    wanted.setdefault(id, []).append(user)
            if not wanted:
                return routed
            adviser = Adviser(self.derived.get(ROUTER), now)
            for ids, questions in self._batches(wanted):
                for id, whys in zip(ids, adviser.reasons(questions, [wanted[id] for id in ids]), strict=True):
                    known |= {(id, user): (moment, why) for user, why in whys.items()}
            return replace(routed, reasons=known, unsaved=routed.unsaved + len(wanted))

        known = self.derived.extend(ROUTED, fill).reasons
        return {pair: _as_of(now, *known[pair]) for pair in pairs}

    def _routed(
        self, threads: pl.DataFrame, now: datetime, excluded: Collection[str], also: Collection[str]
    ) -> dict[str, list[Candidate]]:
        repliers = dict(threads["thread", "repliers"].iter_rows())
        adviser, found = Adviser(self.derived.get(ROUTER), now), dict[str, list[Candidate]]()
        with progress.task("Finding who can answer", len(repliers)) as advance:
            for ids, questions in self._batches(repliers):
                skips = [{*excluded, *repliers[id]} for id in ids]
                found.update(zip(ids, adviser.candidates(questions, _CANDIDATES, skips, also), strict=True))
                advance(len(ids))
        bots = self.labels.bots_among({one.user for some in found.values() for one in some})
        return {id: [one for one in some if one.user not in bots] for id, some in found.items()}

    def _batches(self, ids: Collection[str]) -> Iterator[tuple[list[str], list[Question]]]:
        for posts in in_threads(self.store.get(ids)).iter_slices(_QUESTIONS_AT_ONCE):
            yield posts["id"].to_list(), list(questions_of(posts))


def _serving(kept: dict[Key, tuple[Moment, Found]], moment: Moment) -> dict[Key, tuple[Moment, Found]]:
    return {key: entry for key, entry in kept.items() if entry[0].serves(moment)}


def _as_of(now: datetime, counted: Moment, reasons: list[Reason]) -> list[Reason]:
    """The two reasons that speak of the present are told as of `now`."""
    if now == counted.now:
        return reasons
    passed, dates = (now - counted.now) / timedelta(1), (now.date() - counted.now.date()).days

    def told(why: Reason) -> Reason:
        if why.kind is ReasonKind.usually_online:
            return replace(why, at=now)
        if why.kind is not ReasonKind.last_posted or why.value is None:
            return why
        if why.count is None:
            return replace(why, value=why.value + passed)
        return replace(why, count=why.count + dates, value=why.value + dates)

    return list(map(told, reasons))
