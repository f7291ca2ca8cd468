"""What was sent, what was not, and whose turn it is to send."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import polars as pl
from filelock import FileLock, Timeout

from threadwise.errors import ThreadwiseError
from threadwise.posts import TIME
from threadwise.present.outbox import INTERRUPTED, STATES
from threadwise.services.labels import Labels
from threadwise.store.database import Store
from threadwise.store.outbox import Entry, State

_PATIENCE_SECONDS = 120
_ENTRIES = {
    "number": pl.Int64,
    "user": pl.String,
    "address": pl.String,
    "questions": pl.List(pl.String),
    "state": pl.String,
    "tried": TIME,
    "why": pl.String,
}


class StillSendingError(ThreadwiseError):
    pass


@dataclass(frozen=True)
class Outboxes:
    store: Store
    labels: Labels

    def outbox(self) -> pl.DataFrame:
        """Every message that was tried: first those that `failed` or are `unsure`, then the newest first.

        The columns are `number`, `user` (null for a team), `name`, the masked `address`, the ids of its
        `questions`, its `state`, when it was `tried`, and `why` it was not sent.
        """
        self._notice_interruptions()
        rows = [
            (one.number, one.user, one.address, list(one.questions), one.state.value, one.tried, one.failure)
            for one in self.store.outbox.entries()
        ]
        entries = pl.DataFrame(rows, _ENTRIES, orient="row")  # type: ignore[arg-type]
        is_over = ~pl.col("state").is_in([State.failed.value, State.unsure.value])
        return self.labels.with_names(entries.sort(is_over, maintain_order=True))

    def dismiss_message(self, number: int) -> None:
        """Leave a message that failed or is unsure as it is, and stop pointing it out."""
        with self.turn():
            entry = self.unresolved(number)
            self.store.outbox.finish(number, State.dropped if entry.state is State.failed else State.settled)

    def messages_in_doubt(self) -> int:
        """How many are `unsure`, and wait for a person to send them again or dismiss them."""
        self._notice_interruptions()
        return len(self.store.outbox.entries(State.unsure))

    def unresolved(self, number: int) -> Entry:
        entry = self.store.outbox.entry(number)
        if entry.state not in (State.failed, State.unsure):
            raise ThreadwiseError(
                f"Message {number} is {STATES[entry.state]}. This is only for one that failed or is unsure."
            )
        return entry

    @contextmanager
    def turn(self, patience: float = _PATIENCE_SECONDS) -> Iterator[None]:
        """Nobody else sends within this. The system frees the lock of a process that dies."""
        # Where there is no community, this says so before a folder is made for the lock.
        self.store.last_change()
        try:
            held = FileLock(self.store.folder / "sending.lock").acquire(patience)
        except Timeout:
            raise StillSendingError("Another command is sending. Try again when it has finished.") from None
        with held:
            for entry in self.store.outbox.entries(State.sending):
                self.store.outbox.finish(entry.number, State.unsure, INTERRUPTED)
            yield

    def _notice_interruptions(self) -> None:
        """A message that is being sent while nobody has the turn was cut short."""
        if self.store.outbox.entries(State.sending) and self.store.is_writable():
            with suppress(StillSendingError), self.turn(0):
                pass
