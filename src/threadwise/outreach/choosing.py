"""Who to ask about each question: volunteers first, the busy and the core team last."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

import polars as pl

from threadwise.outreach.assignment import assign
from threadwise.outreach.availability import Availability, Turn, Week
from threadwise.outreach.subjects import about_any
from threadwise.routing.live.adviser import Candidate
from threadwise.store.roster import Member, Role

# Nobody is suggested who has not posted for this long, unless they volunteered.
GONE_DAYS = 90
LEAST_CHANCE = 0.005
# A question that has someone gets another only at this many times the least chance.
FURTHER_TIMES = 10
# A question that this many were asked about in vain is for the manager to settle.
MOST_ASKS = 3
# One step of `Turn` outweighs any difference between two chances.
_TURN_WEIGHT, _SMALLEST_CHANCE = 1e-10, 1e-9


class Shortfall(Enum):
    """Why a question has nobody to ask."""

    full_weeks = auto()
    unlikely = auto()
    nobody_left = auto()
    asked_enough = auto()


@dataclass(frozen=True)
class Choice:
    # By question, the first choice first.
    users: dict[str, list[Candidate]]
    shortfalls: Counter[Shortfall]


def has_offered(member: Member) -> bool:
    """Such a user is considered for every question, however little they have posted lately."""
    return member.role is Role.volunteer or member.address is not None


def choose(
    questions: pl.DataFrame,
    candidates: Mapping[str, Sequence[Candidate]],
    availability: Availability,
    *,
    now: datetime,
    least_chance: float,
    each: int,
    among: Collection[str] | None = None,
    keep: Mapping[str, Collection[str]] | None = None,
) -> Choice:
    """Up to `each` users for `questions`, which have `id`, `already_asked` and what `about_any` reads.

    A question keeps those of its users in `keep` who may still be asked. The others share what room is left.
    """
    is_spent = questions["already_asked"].list.len() >= MOST_ASKS
    questions = questions.filter(~is_spent)
    users = {one.user for id in questions["id"] for one in candidates.get(id, ())}
    weeks = {user: availability.week(user) for user in users if among is None or user in among}
    subjects = {user: some for user in weeks if (some := availability.member(user).subjects)}
    theirs = {user: set(questions.filter(about_any(some))["id"]) for user, some in subjects.items()}

    def may_ask(one: Candidate, question: str) -> bool:
        if one.user not in weeks or weeks[one.user].absence:
            return False
        if one.user in theirs and question not in theirs[one.user]:
            return False
        # The router also ranks users who have only asked.
        is_around = one.last_active is not None and now - one.last_active <= timedelta(GONE_DAYS)
        return (is_around and one.has_answered) or has_offered(availability.member(one.user))

    possible = [
        [one for one in candidates.get(id, ()) if one.user not in asked and may_ask(one, id)]
        for id, asked in questions["id", "already_asked"].iter_rows()
    ]
    likely = [[one for one in some if one.chance >= least_chance] for some in possible]
    kept = [(keep or {}).get(id, ()) for id in questions["id"]]
    chosen = _share_out(likely, weeks, each, FURTHER_TIMES * least_chance, kept)
    shortfalls = Counter(
        Shortfall.full_weeks if some else Shortfall.unlikely if anyone else Shortfall.nobody_left
        for anyone, some, taken in zip(possible, likely, chosen, strict=True)
        if not taken
    )
    shortfalls += Counter({Shortfall.asked_enough: int(is_spent.sum())})
    return Choice(dict(zip(questions["id"], chosen, strict=True)), shortfalls)


def _share_out(
    likely: list[list[Candidate]],
    weeks: Mapping[str, Week],
    each: int,
    least_further: float,
    keep: list[Collection[str]],
) -> list[list[Candidate]]:
    turns = {user: week.turn for user, week in weeks.items()}

    def worths(some: Iterable[Candidate]) -> dict[str, float]:
        return {one.user: max(one.chance, _SMALLEST_CHANCE) * _TURN_WEIGHT ** turns[one.user] for one in some}

    room = {user: week.room for user, week in weeks.items()}
    kept = []
    for some, users in zip(likely, keep, strict=True):
        possible = {one.user for one in some}
        kept.append([user for user in users if user in possible and room[user] > 0][:each])
        room.update({user: room[user] - 1 for user in kept[-1]})
    open_ = [[] if users else some for some, users in zip(likely, kept, strict=True)]
    further = [
        worths(one for one in some if one.chance >= least_further and turns[one.user] < Turn.busy)
        for some in open_
    ]
    assigned = assign(list(map(worths, open_)), room, each, further)
    chosen = [users or new for users, new in zip(kept, assigned, strict=True)]
    return [
        sorted((one for one in some if one.user in taken), key=lambda one: turns[one.user])
        for some, taken in zip(likely, chosen, strict=True)
    ]
