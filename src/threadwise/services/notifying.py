"""Showing the messages that are due, and sending each at most once."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.router import ROUTER
from threadwise.errors import ThreadwiseError
from threadwise.insights.marks import REST_DAYS
from threadwise.outreach.addresses import channel, checked, masked
from threadwise.outreach.delivery.outlets import NotSentError, Outlet, UnsureError
from threadwise.outreach.delivery.timing import Hold, Timetable
from threadwise.posts import TimeLike
from threadwise.present import outbox as wording
from threadwise.present.words import ago
from threadwise.services.clock import Clock
from threadwise.services.drafting import Draft, Drafting, Written
from threadwise.services.labels import Labels
from threadwise.services.outbox import Outboxes
from threadwise.store.database import Store
from threadwise.store.outbox import State

if TYPE_CHECKING:
    from threadwise.outreach.addressing import Outlets

TEAM_VARIABLE = "THREADWISE_TEAM_URL"
_STALE = timedelta(days=2)
_MESSAGES = pl.Schema(
    {"number": pl.Int64(), "user": pl.String(), "address": pl.String(), "questions": pl.List(pl.String)}
    | dict.fromkeys(("state", "why", "subject", "text"), pl.String())
)


@dataclass(frozen=True)
class Notified:
    # Its `number` in the outbox, user (null for a team), name, masked address, the ids of its questions,
    # state, `why` it was not sent, subject and text. The state is `held` for a later run; or, when only
    # showing, `ready` or `blocked`; or, when sending, `sent`, `failed`, `unsure` or `dropped`.
    messages: pl.DataFrame
    notes: list[str]

    @property
    def went_wrong(self) -> bool:
        return self.messages["state"].is_in([State.failed.value, State.unsure.value]).any()


@dataclass(frozen=True)
class _Run:
    send: bool
    at: TimeLike | None
    outlets: "Outlets"
    # None where nothing is held.
    timetable: Timetable | None


@dataclass(frozen=True)
class Notifying:
    store: Store
    derived: Registry
    clock: Clock
    labels: Labels
    drafting: Drafting
    outboxes: Outboxes

    def notify(
        self,
        *,
        send: bool = False,
        to: str | Sequence[str] = (),
        now: bool = False,
        every: timedelta | None = None,
        at: TimeLike | None = None,
    ) -> Notified:
        """The messages that are due: a digest for each user who has an address, and one for each team `to`.

        Nothing is sent or recorded without `send`. Each gets one a day, at an hour when they are usually
        about, unless it is to go `now`. `every` is how often a timer calls this.
        """
        teams, outbox = team_addresses(to), self.store.outbox
        self.store.require_newest()
        with self.outboxes.turn() if send else nullcontext():
            clock = self.clock.real(at)
            run = self._run(send, at, None if now else Timetable(clock, outbox.runs(), every))
            if send:
                outbox.note_run(clock)
            notes = self._notes()
            rows = self._handled(list(self._repeats()), run)
            # Someone who cannot be reached must not keep questions from those who can.
            unreached = {entry.user for entry in outbox.entries(State.failed)}
            addresses = {
                user: one for user, one in self.drafting.addresses().items() if user not in unreached
            }
            if addresses:
                drafts, unserved = self.derived.read(lambda: self.drafting.drafts(addresses, at))
                shown = {id for row in rows if row["state"] == "ready" for id in row["questions"]}
                rows += self._handled([draft.without(shown) for draft in drafts], run)
                if left := set(unserved).difference(*(row["questions"] for row in rows)):
                    is_fitted = self.derived.models().get(ROUTER.name) is not None
                    notes.append(wording.nobody_for(len(left), is_fitted=is_fitted))
            failed = {entry.team: entry for entry in outbox.entries(State.failed)}
            rows += self._handled(
                [Draft(None, one, {}, failed.get(outbox.team_of(one))) for one in teams], run
            )
        return self._notified(rows, notes)

    def send_again(self, number: int, *, to: str | Sequence[str] = ()) -> Notified:
        """Send a message that failed or is unsure, less the questions that no longer need it.

        It goes to the user's present address. A team's is not stored, so it must be among `to`.
        """
        outbox, teams = self.store.outbox, team_addresses(to)
        with self.outboxes.turn():
            entry = self.outboxes.unresolved(number)
            if entry.user:
                address = self.drafting.addresses().get(entry.user)
            else:
                address = next((one for one in teams if outbox.team_of(one) == entry.team), None)
            if address is None:
                fix = (
                    "Its user no longer has an address."
                    if entry.user
                    else f"Put its team's URL in {TEAM_VARIABLE}."
                )
                raise ThreadwiseError(f"Message {number} has nowhere to go. {fix}")
            draft = Draft(entry.user, address, entry.questions, entry)
            return self._notified(self._handled([draft], self._run(True, None, None)), [])

    def _run(self, send: bool, at: TimeLike | None, timetable: Timetable | None) -> _Run:
        from threadwise.outreach.addressing import Outlets

        return _Run(send, at, Outlets(self.store), timetable)

    def _repeats(self) -> Iterator[Draft]:
        addresses = self.drafting.addresses()
        for entry in reversed(self.store.outbox.entries(State.failed)):
            if entry.user:
                yield Draft(entry.user, addresses.get(entry.user, entry.address), entry.questions, entry)

    def _handled(self, drafts: list[Draft], run: _Run) -> list[dict[str, Any]]:
        # All are judged first, since someone's several whispers are one day's message.
        holds = [self._hold(draft, run) for draft in drafts]
        rows = (self._handle(draft, hold, run) for draft, hold in zip(drafts, holds, strict=True))
        return list(filter(None, rows))

    def _hold(self, draft: Draft, run: _Run) -> Hold | None:
        if run.timetable is None:
            return None
        last = self.store.outbox.last_written(draft.user, self._team(draft))
        return run.timetable.hold(self.drafting.hours(draft.user, run.timetable.now), last)

    def _handle(self, draft: Draft, hold: Hold | None, run: _Run) -> dict[str, Any] | None:
        store, outlet, fault = self.store, None, None
        try:
            outlet = run.outlets.to(draft.address, draft.user, next(iter(draft.questions), None))
        except NotSentError as error:
            fault = str(error)
        while True:
            change, written = self.derived.read(
                lambda: (store.last_change(), self.drafting.written(draft, outlet, run.at))
            )
            if written is None:
                return self._drop(draft) if run.send else None
            if hold:
                return _row(draft, written, "held", wording.HOLDS[hold])
            if not run.send:
                return _row(draft, written, "blocked" if fault else "ready", fault)
            if number := self._claim(draft, written, change, run.at):
                state, why = _attempt(outlet, written) if outlet else (State.failed, fault)
                store.outbox.finish(number, state, why)
                return _row(draft, written, state.value, why) | {"number": number}

    def _claim(self, draft: Draft, written: Written, change: int, at: TimeLike | None) -> int | None:
        """Record the message and its asks. None if a post or a decision has outdated it since `change`."""
        store, user, earlier = self.store, draft.user, draft.earlier
        with store.transaction():
            is_wanted = not user or {*written.questions} <= {*self.drafting.still_wanted(user, draft, at)}
            if not is_wanted or self._touches(written, change):
                return None
            made = self.clock.real(at)
            until = made + timedelta(REST_DAYS)
            if user:
                store.decisions.ask([(id, user) for id in written.questions], made, until)
            if earlier and earlier.state is State.unsure:
                store.outbox.finish(earlier.number, State.settled)
            number = earlier.number if earlier and earlier.state is State.failed else None
            reader = user, self._team(draft), masked(draft.address)
            return store.outbox.claim(number, *reader, written.questions, made, until)

    def _touches(self, written: Written, change: int) -> bool:
        return not set(written.questions).isdisjoint(self.store.changes(change).threads)

    def _drop(self, draft: Draft) -> dict[str, Any] | None:
        if (earlier := draft.earlier) is None:
            return None
        self.store.outbox.finish(
            earlier.number, State.dropped if earlier.state is State.failed else State.settled
        )
        return _row(draft, None, State.dropped.value, wording.OVERTAKEN) | {"address": earlier.address}

    def _team(self, draft: Draft) -> str | None:
        return None if draft.user else self.store.outbox.team_of(draft.address)

    def _notes(self) -> list[str]:
        notes = [] if self.drafting.addresses() else [wording.NO_ADDRESSES]
        if unsure := self.outboxes.messages_in_doubt():
            notes.append(wording.in_doubt(unsure))
        known_until = self.store.sources.last_synced() or self.store.require_newest()
        if self.clock.real() - max(known_until, self.store.require_newest()) > _STALE:
            notes.append(wording.stale(ago(known_until)))
        return notes

    def _notified(self, rows: list[dict[str, Any]], notes: list[str]) -> Notified:
        return Notified(self.labels.with_names(pl.DataFrame(rows, _MESSAGES)), notes)


def team_addresses(to: str | Sequence[str]) -> list[str]:
    """Those that are given, or else the environment's."""
    given = [to] if isinstance(to, str) else to or os.environ.get(TEAM_VARIABLE, "").split()
    if any(channel(address.strip()) not in ("url", "mail") for address in given):
        raise ThreadwiseError("A team's address is a webhook's or Apprise's URL, or a mail address.")
    return list(dict.fromkeys(checked(address, local=True) for address in given))


def _attempt(outlet: Outlet, written: Written) -> tuple[State, str | None]:
    try:
        outlet.send(*written.letter)
    except NotSentError as error:
        return State.failed, str(error)
    except UnsureError as error:
        return State.unsure, str(error)
    return State.sent, None


def _row(draft: Draft, written: Written | None, state: str, why: str | None) -> dict[str, Any]:
    return {
        "number": draft.earlier and draft.earlier.number,
        "user": draft.user,
        "address": masked(draft.address),
        "questions": list((written or draft).questions),
        "state": state,
        "why": why,
        **(written.letter._asdict() if written else {}),
    }
