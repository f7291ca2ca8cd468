"""What a backup leaves for the first sync of its forum, which then fetches only what has changed."""

from contextlib import suppress
from typing import NamedTuple

from threadwise.sources.discourse.payloads import question_id
from threadwise.sources.http import FetchError
from threadwise.sources.protocol import Cursor
from threadwise.sources.sync.known_threads import TAKEN_ON_TRUST
from threadwise.sources.sync.listing import LOOK_BACK_SECONDS
from threadwise.sources.sync.threads import Service, read_thread

WITNESSES = 5
# No list gives a thread this state, so it is fetched.
_TO_BE_FETCHED = "?"


class Handover(NamedTuple):
    """Times are in epoch seconds."""

    # The number, last activity and category of each thread.
    threads: list[int]
    active: list[int]
    categories: list[int | None]
    # Whether each category that was read is restricted.
    restricted: dict[str, bool]
    newest: int
    include_private: bool
    # Some public threads, and when each was asked.
    witnesses: list[tuple[int, int]]

    def is_of(self, service: Service) -> bool:
        """A forum may have moved, and not every backup names its address, so a thread is compared."""
        for number, asked in self.witnesses:
            with suppress(FetchError):
                for post in read_thread(service, question_id(number)).posts:
                    if post.parent_id is None:
                        return int(post.created.timestamp()) == asked
        return False

    def states(self, earlier: Cursor, *, are_all_listed: bool) -> Cursor:
        """As a sync keeps them, over its `earlier` ones. A thread with a state is expected in the lists."""

        def state(active: int) -> str:
            return TAKEN_ON_TRUST if active < self.newest - LOOK_BACK_SECONDS else _TO_BE_FETCHED

        # One that the backup should have had and lacks was private then, so the backup has taken it out.
        lacking = {
            id: [old[0], _TO_BE_FETCHED, *old[2:]] for id, old in earlier.items() if old[0] <= self.newest
        }
        return (
            earlier
            | lacking
            | {
                question_id(number): [active, state(active) if are_all_listed else None, category]
                for number, active, category in zip(self.threads, self.active, self.categories, strict=True)
            }
        )
