"""The two clocks: the data's, which is the time of the newest post, and the real one."""

from datetime import UTC, datetime, timedelta

from threadwise.errors import ThreadwiseError
from threadwise.posts import TimeLike, to_time
from threadwise.store.database import Store
from threadwise.store.rows import as_stored_time

_LONGEST_DAYS = 36_500
# A community is being synced if a live site was heard from this lately.
_SYNCED_WITHIN = timedelta(days=30)


class Clock:
    def __init__(self, store: Store) -> None:
        self._store = store

    def now(self, at: TimeLike | None = None) -> datetime:
        """`at`, or else the time of the newest post, so that an old dump behaves like a live site."""
        return self._store.require_newest() if at is None else to_time(at)

    def real(self, at: TimeLike | None = None) -> datetime:
        """The time of what a person does. It is rounded as it is stored, so nothing done lies ahead of it."""
        return as_stored_time(datetime.now(UTC) if at is None else _believable(to_time(at)))

    def window_end(self, days: int, at: TimeLike | None) -> datetime:
        """`now`, as the end of a window of `days`."""
        if not 1 <= days <= _LONGEST_DAYS:
            raise ThreadwiseError(f"--days must be from 1 to {_LONGEST_DAYS:,}.")
        return _believable(self.now(at))

    def queue_end(self, days: int, at: TimeLike | None) -> datetime:
        """The same, but on a live site questions go on waiting while nobody posts."""
        end, real, synced = self.window_end(days, at), self.real(), self._store.sources.last_synced()
        if at is not None or synced is None or real - synced > _SYNCED_WITHIN:
            return end
        # To the minute, so that one result can serve for a while.
        return max(end, real.replace(second=0, microsecond=0))


def _believable(time: datetime) -> datetime:
    if not 1900 <= time.year < 9000:
        raise ThreadwiseError(f"No community has posts in the year {time.year}. Check the date.")
    return time
