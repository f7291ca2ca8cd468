"""What a manager does about a question: dismiss it, snooze it, or ask someone, by the real clock."""

from datetime import timedelta

import polars as pl

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.insights.marks import REST_DAYS
from threadwise.posts import TimeLike
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.services.queue import Queue
from threadwise.store.database import Store

_LONGEST_SNOOZE = 3_650


class Marking:
    def __init__(self, store: Store, clock: Clock, labels: Labels) -> None:
        self._store, self._clock, self._labels = store, clock, labels

    def dismiss(self, question: str | int) -> None:
        """Take a question off the queue for good."""
        self._store.decisions.set_aside(self._question(question), self._clock.real(), None)

    def snooze(self, question: str | int, days: int = 3, *, at: TimeLike | None = None) -> None:
        """Take a question off the queue for some days. It then returns, however long ago it was asked."""
        if not 1 <= days <= _LONGEST_SNOOZE:
            raise ThreadwiseError(f"A snooze lasts from 1 to {_LONGEST_SNOOZE:,} days.")
        made = self._clock.real(at)
        self._store.decisions.set_aside(self._question(question), made, made + timedelta(days))

    def mark_asked(
        self, question: str | int, user: str | int, *others: str | int, at: TimeLike | None = None
    ) -> None:
        """Record that users were asked. If it stays open, the question returns later with other users."""
        with self._store.transaction():
            id = self._question(question)
            self._ask([(id, self._store.users.find(str(one))) for one in (user, *others)], at)

    def unask(self, question: str | int, user: str | int) -> bool:
        """Take back the record of one ask, and say whether there was one."""
        return self._store.decisions.unask(self._question(question), self._store.users.find(str(user)))

    def mark_all_asked(self, queue: Queue, *, at: TimeLike | None = None) -> int:
        """`mark_asked` for every suggestion in `queue`, as after sending its digests. Says how many."""
        pairs = [(id, one["user"]) for id, users in queue.questions["id", "users"].rows() for one in users]
        with self._store.transaction():
            # One of them may have been forgotten since the queue was made.
            pairs = [(id, user) for id, user in pairs if self._store.users.has_posts(user)]
            self._ask(pairs, at)
        return len(pairs)

    def restore(self, question: str | int) -> bool:
        """Put a question back on the queue, and say whether anything had taken it off.

        It undoes a dismissal or a snooze, and keeps who was asked. With neither, it undoes the latest asks.
        """
        return self._store.decisions.restore(self._question(question))

    def queue_marks(self, *, at: TimeLike | None = None) -> pl.DataFrame:
        """What has been done, newest first: `id`, `title`, `mark`, `user`, `name`, `made` and `until`.

        `holds` says whether each still keeps its question off the queue.
        """
        marks = self._store.decisions.marks()
        marks = marks.with_columns(holds=(pl.col("until") > self._clock.real(at)).fill_null(True))
        titles = self._store.get(marks["id"], ["id", "title"])
        return self._labels.with_names(titles.join(marks, on="id", maintain_order="right"))

    def _ask(self, pairs: list[tuple[str, str]], at: TimeLike | None) -> None:
        made = self._clock.real(at)
        self._store.decisions.ask(pairs, made, made + timedelta(REST_DAYS))

    def _question(self, id: str | int) -> str:
        if (thread := self._store.thread_id(str(id))) is None:
            raise NotFoundError(
                f"No question has the id {str(id)!r}. `threadwise queue` lists the open ones."
            )
        return thread
