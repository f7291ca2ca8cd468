"""The users who may be asked, on what terms, and who else is worth inviting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from types import EllipsisType
from typing import Any

import polars as pl

from threadwise.derived.questions import OUTLINES
from threadwise.derived.registry import Registry
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.outreach.addresses import checked, masked
from threadwise.outreach.availability import DEFAULT_LIMIT
from threadwise.outreach.choosing import GONE_DAYS
from threadwise.outreach.proposals import DAYS_READ, proposals
from threadwise.outreach.subjects import about_any
from threadwise.posts import TIME, TimeLike, to_time
from threadwise.services.activity import Activities
from threadwise.services.asks import Asks
from threadwise.services.categories import Categories
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.store.database import Store
from threadwise.store.roster import Member, Role
from threadwise.text.typed import tidied

HIGHEST_LIMIT = 1_000
MOST_SUBJECTS, LONGEST_SUBJECT = 50, 200
_ROSTER = pl.Schema(
    {
        "user": pl.String(),
        "role": pl.String(),
        "weekly_limit": pl.Int64(),
        "subjects": pl.List(pl.String),
        "away_until": TIME,
        "address": pl.String(),
        **dict.fromkeys(("asked", "answered", "ignored", "room"), pl.Int64()),
        "absence": pl.String(),
    }
)


@dataclass(frozen=True)
class Rosters:
    store: Store
    derived: Registry
    clock: Clock
    labels: Labels
    categories: Categories
    activities: Activities
    asks: Asks

    def roster(self, user: str | int | None = None, *, at: TimeLike | None = None) -> pl.DataFrame:
        """The roster, or one user's row: `user`, `name`, `role`, `weekly_limit`, `subjects`, `away_until`.

        Also their `address`, masked, and their week: how often they were `asked`, how many more they
        `answered`, how many asks they have `ignored` in a row, their `room` for more, and any `absence`.
        """
        availability = self.asks.availability(self.clock.queue_end(1, at), self.clock.real(at), DEFAULT_LIMIT)
        wanted = None if user is None else self.store.users.find(str(user))
        rows = []
        for id, member in availability.members.items():
            if wanted in (None, id):
                week = availability.week(id)
                terms = member.role and member.role.value, member.weekly_limit, list(member.subjects)
                reach = member.away_until, member.address and masked(member.address)
                load = week.asked, week.answered, week.ignored, week.room, week.absence and week.absence.value
                rows.append((id, *terms, *reach, *load))
        roster = self.labels.with_names(pl.DataFrame(rows, _ROSTER, orient="row"))
        return roster.sort("role", pl.coalesce("name", "user").str.to_lowercase(), nulls_last=True)

    def set_roster(
        self,
        user: str | int,
        *,
        role: str | EllipsisType | None = ...,
        weekly_limit: int | EllipsisType | None = ...,
        subjects: Sequence[str] | EllipsisType | None = ...,
        away_until: TimeLike | EllipsisType | None = ...,
        address: str | EllipsisType | None = ...,
    ) -> str:
        """Change what is given of a user's terms, and return their id. None clears one.

        Setting an `address` records that they agreed to be messaged there.
        """
        found = self.store.users.find(str(user))
        changes: dict[str, Any] = {}
        if role is not ...:
            changes["role"] = _role(role) if role else None
        if weekly_limit is not ...:
            changes["weekly_limit"] = _limit(weekly_limit)
        if subjects is not ...:
            had = self.store.roster.members().get(found, Member()).subjects
            changes["subjects"] = self._subjects([subjects] if isinstance(subjects, str) else subjects, had)
        if away_until is not ...:
            changes["away_until"] = self.clock.real(to_time(away_until)) if away_until else None
        if address is not ...:
            changes["address"] = checked(address, local=True) if address else None
        with self.store.transaction():
            found = self.store.users.find(found)
            member = replace(self.store.roster.members().get(found, Member()), **changes)
            self.store.roster.remove(found) if member == Member() else self.store.roster.set(found, member)
        return found

    def remove_from_roster(self, user: str | int) -> str:
        """Erase a user's terms and address, and return their id. `exclude` stops them being suggested."""
        with self.store.transaction():
            found = self.store.users.find(str(user))
            if not self.store.roster.remove(found):
                raise NotFoundError(f"User {found} is not on the roster.")
        return found

    def roster_proposals(self, *, at: TimeLike | None = None) -> pl.DataFrame:
        """Who carries the load, and who is worth inviting, among those who have no role yet.

        `user`, `name`, the `role` proposed, their `answers` in 180 days, that `share` of all, their
        `last_answer`, and the `topics` that they answer most in, with their `labels`.
        """
        now, members = self.clock.now(at), self.store.roster.members()

        def read() -> pl.DataFrame:
            return self.labels.with_topics(self.activities.answers_in(now, DAYS_READ))

        answers = self.derived.memo(("answers to propose by", now, self.categories.left_out()), read)
        around = set(answers.filter(pl.col("posted") > now - timedelta(GONE_DAYS))["user"])
        around -= {*self.store.users.excluded(), *self.store.roster.suspended(self.clock.real(at))}
        core = [user for user, member in members.items() if member.role is Role.core]
        settled = [user for user, member in members.items() if member.role]
        found = proposals(answers, core, around).filter(~pl.col("user").is_in(settled))
        label = pl.element().replace_strict(self.labels.topic_labels(), default=None, return_dtype=pl.String)
        return self.labels.with_names(found.with_columns(labels=pl.col("topics").list.eval(label)))

    def idle_subjects(self) -> list[str]:
        """The subjects on the roster that no thread is about any more, as after a topic was renamed."""
        members = self.store.roster.members().values()
        return self._unmatched(sorted({subject for member in members for subject in member.subjects}))

    def _subjects(self, given: Sequence[str] | None, had: Sequence[str]) -> tuple[str, ...]:
        subjects = tuple(
            {subject.lower(): subject for subject in map(tidied, given or ()) if subject}.values()
        )
        if len(subjects) > MOST_SUBJECTS or any(len(subject) > LONGEST_SUBJECT for subject in subjects):
            raise ThreadwiseError(
                f"Give up to {MOST_SUBJECTS} subjects, of up to {LONGEST_SUBJECT} characters."
            )
        if unknown := self._unmatched([subject for subject in subjects if subject not in had]):
            raise NotFoundError(
                f"No thread is about {unknown[0]!r}. A subject is a category, a tag, a topic's label, "
                "or words that titles use."
            )
        return subjects

    def _unmatched(self, subjects: Sequence[str]) -> list[str]:
        if not subjects:
            return []
        threads = self.labels.with_labels(self.labels.with_topics(self.derived.get(OUTLINES), "id"))
        return [subject for subject in subjects if not threads.select(about_any([subject]).any()).item()]


def _role(name: str) -> Role:
    try:
        return Role(name.strip().lower())
    except ValueError:
        raise ThreadwiseError(f"{name!r} is not a role. Choose {' or '.join(Role)}.") from None


def _limit(limit: int | None) -> int | None:
    if limit is not None and limit not in range(HIGHEST_LIMIT + 1):
        raise ThreadwiseError(f"A weekly limit is a whole number from 0 to {HIGHEST_LIMIT:,}.")
    return limit
