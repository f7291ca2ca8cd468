"""How much more each user may be asked this week, and in what order users are turned to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum, auto

import polars as pl

from threadwise.outreach.outcomes import ignored_in_a_row
from threadwise.store.database import Store
from threadwise.store.roster import Member, Role

WEEK = timedelta(7)
DEFAULT_LIMIT = 3
# Ignored asks are held against someone for this long.
REMEMBERED = timedelta(90)
# After ignoring so many asks in a row, someone is asked once in so long.
SLOWED = {6: 2 * WEEK, 3: WEEK}
_NOBODY_SPECIAL = Member()


class Turn(IntEnum):
    """Who is asked first. The gaps make sparing one user of a later turn worth more than any earlier swap."""

    volunteer = 0
    anyone = 1
    # They have had their share of this week, counting what they answered unasked.
    busy = 3
    core = 7


class Absence(StrEnum):
    excluded = auto()
    suspended = auto()
    away = auto()


def absences(store: Store, clock: datetime) -> dict[str, Absence]:
    """The users who may not be asked at all just now, each with the most lasting reason."""
    members = store.roster.members()
    away = [user for user, one in members.items() if one.away_until and one.away_until > clock]
    return (
        dict.fromkeys(away, Absence.away)
        | dict.fromkeys(store.roster.suspended(clock), Absence.suspended)
        | dict.fromkeys(store.users.excluded(), Absence.excluded)
    )


@dataclass(frozen=True)
class Week:
    role: Role | None
    limit: int
    asked: int
    # Questions that they answered this week, apart from those counted in `asked`.
    answered: int
    ignored: int
    absence: Absence | None
    # How many more asks they may get.
    room: int

    @property
    def turn(self) -> Turn:
        if self.role is Role.core:
            return Turn.core
        if self.asked + self.answered >= self.limit:
            return Turn.busy
        return Turn.volunteer if self.role is Role.volunteer else Turn.anyone


class Availability:
    def __init__(
        self,
        members: Mapping[str, Member],
        asks: pl.DataFrame,
        answers: pl.DataFrame,
        *,
        absences: Mapping[str, Absence],
        clock: datetime,
        default_limit: int,
    ) -> None:
        """`asks` are the `outcomes` of those `REMEMBERED`, and `answers` an `Activity`'s of the last week."""
        self.members, self._clock, self._default_limit = members, clock, default_limit
        this_week = asks.filter(pl.col("made") > clock - WEEK)
        self.asked = Counter[str](this_week["user"])
        unasked = answers.join(this_week, left_on=["thread", "user"], right_on=["id", "user"], how="anti")
        self._answered = Counter[str](unasked["user"])
        self._ignored = ignored_in_a_row(asks)
        self._last_asked: dict[str, datetime] = dict(asks.group_by("user").agg(pl.max("made")).iter_rows())
        self._absences = absences

    def member(self, user: str) -> Member:
        return self.members.get(user, _NOBODY_SPECIAL)

    def week(self, user: str) -> Week:
        member, asked, answered = self.member(user), self.asked[user], self._answered[user]
        # A limit that someone chose is a promise. The default one only moves the busy to the back.
        if member.weekly_limit is None:
            limit, room = self._default_limit, self._default_limit - asked
        else:
            limit, room = member.weekly_limit, member.weekly_limit - asked - answered
        ignored, absence = self._ignored[user], self._absences.get(user)
        if pause := next((pause for count, pause in SLOWED.items() if ignored >= count), None):
            room = min(room, int(self._last_asked[user] <= self._clock - pause))
        return Week(member.role, limit, asked, answered, ignored, absence, 0 if absence else max(room, 0))
