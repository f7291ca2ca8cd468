"""When a question is worth an ask: the wait, the least chance, and the holdout."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.durations import DurationLike, parse_duration
from threadwise.errors import ThreadwiseError
from threadwise.outreach.choosing import LEAST_CHANCE
from threadwise.outreach.holdout import entrants
from threadwise.outreach.waiting import QUESTIONS_READ, TIME_GIVEN, UNLEARNED, usual_wait, waiting_since
from threadwise.posts import TimeLike
from threadwise.services.activity import Activities
from threadwise.services.categories import Categories
from threadwise.services.clock import Clock
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store
from threadwise.store.terms import Holdout

AUTO = "auto"
_LONGEST_WAIT = timedelta(10)
_SHARES = 0.05, 0.5


@dataclass(frozen=True)
class AskingTerms:
    # How long a question is left to be answered unasked.
    wait_hours: float
    # `default` while there are too few answers to learn from. A `holdout` keeps the wait that it began with.
    wait_from: Literal["learned", "default", "set", "holdout"]
    least_chance: float
    # The share of questions that is held out, which is 0 without a holdout.
    holdout: float


@dataclass(frozen=True)
class Terms:
    store: Store
    derived: Registry
    clock: Clock
    statuses: Statuses
    categories: Categories
    activities: Activities

    def asking_terms(self, *, at: TimeLike | None = None) -> AskingTerms:
        """How long a question waits before an ask, the least chance worth an ask, and the holdout."""
        chance, running = self.store.terms.least_chance(), self.running_holdout(self.clock.real(at))
        chance, hour = LEAST_CHANCE if chance is None else chance, timedelta(hours=1)
        share = running.share if running else 0.0
        if (wait := self.store.terms.wait()) is not None:
            return AskingTerms(wait / hour, "set", chance, share)
        if running:
            return AskingTerms(running.wait / hour, "holdout", chance, share)
        learned = self._learned_wait(self.clock.now(at))
        return AskingTerms((learned or UNLEARNED) / hour, "learned" if learned else "default", chance, share)

    def set_asking_terms(
        self,
        *,
        wait: DurationLike | None = None,
        least_chance: float | str | None = None,
        holdout: float | str | None = None,
        at: TimeLike | None = None,
    ) -> AskingTerms:
        """Change those that are given. `"auto"` gives the first two their defaults, and 0 ends a holdout.

        A wait is written as `"12h"`, and a chance or share as `0.2` or `"20%"`.
        """
        terms, clock = self.store.terms, self.clock.real(at)
        learned = self._learned_wait(self.clock.now(at)) or UNLEARNED
        with self.store.transaction():
            if wait is not None:
                terms.set_wait(None if _is_auto(wait) else _checked_wait(wait))
            if least_chance is not None:
                terms.set_least_chance(None if _is_auto(least_chance) else _share(least_chance, "chance"))
            running = self.running_holdout(clock)
            share = (running.share if running else 0) if holdout is None else _checked_holdout(holdout)
            if (length := terms.wait()) is None:
                length = running.wait if running and wait is None else learned
            if not share:
                terms.end_holdout(clock)
            elif not running or (running.share, running.wait) != (share, length):
                terms.start_holdout(clock, share, length)
        return self.asking_terms(at=at)

    def scheduled(self, threads: pl.DataFrame, wait_hours: float, now: datetime) -> pl.DataFrame:
        """An `Activity`'s threads, with `private`, `held_out`, when to `ask_from`, and if that is `due`."""
        turns = self.statuses.turns(threads["thread"], now)
        threads = threads.join(waiting_since(turns), on="thread", maintain_order="left")
        held = self.entrants(threads, turns, now).filter("held_out", pl.col("released") > now)
        released = pl.col("released")
        return (
            threads.join(held["thread", "released"], on="thread", how="left", maintain_order="left")
            .with_columns(
                private=pl.col("thread").is_in(self.store.private_among(threads["thread"])),
                held_out=released.is_not_null(),
                ask_from=pl.max_horizontal(pl.col("since") + timedelta(hours=wait_hours), released),
            )
            .with_columns(due=pl.col("ask_from") <= now)
        )

    def entrants(self, threads: pl.DataFrame, turns: pl.DataFrame, now: datetime) -> pl.DataFrame:
        """Those that take part in a holdout. No message may name a private thread, so none of those does."""
        public = threads.filter(~pl.col("thread").is_in(self.store.private_among(threads["thread"])))
        return entrants(public, turns, self.store.terms.holdouts(), self.store.terms.lots, now)

    def running_holdout(self, clock: datetime) -> Holdout | None:
        begun = [one for one in self.store.terms.holdouts() if one.started <= clock]
        return next((one for one in begun if one.ended is None or one.ended > clock), None)

    def _learned_wait(self, now: datetime) -> timedelta | None:
        """It is learned once a day, so that a question does not fall due and then undue again."""
        day = now.replace(hour=0, minute=0, second=0, microsecond=0)

        def learn() -> timedelta | None:
            questions = self.derived.get(QUESTIONS)
            old_enough = questions["id"][: questions["created"].search_sorted(day - TIME_GIVEN)]
            return usual_wait(self.activities.of(old_enough.tail(QUESTIONS_READ), day).threads)

        return self.derived.memo(("wait", day, self.categories.left_out()), learn)


def _is_auto(value: object) -> bool:
    return str(value).strip().lower() == AUTO


def _checked_wait(wait: DurationLike) -> timedelta:
    if not timedelta() <= (length := parse_duration(wait)) <= _LONGEST_WAIT:
        raise ThreadwiseError(f"The wait must be from 0 to {_LONGEST_WAIT.days} days.")
    return length


def _checked_holdout(holdout: float | str) -> float:
    least, most = _SHARES
    if (share := _share(holdout, "share")) and not least <= share <= most:
        raise ThreadwiseError(f"A holdout takes from {least:.0%} to {most:.0%} of questions, or 0 to end it.")
    return share


def _share(value: float | str, noun: str) -> float:
    text = str(value).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ThreadwiseError(f"{text!r} is not a {noun}. Give one from 0 to 1, as in 0.2 or 20%.")
    return share
