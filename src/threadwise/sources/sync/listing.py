"""Reading a service's lists a page at a time, and remembering which parts are still unread."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from threadwise.sources.http import FetchError
from threadwise.sources.protocol import Cursor
from threadwise.sources.sync.threads import readable

# Accepting an answer or deleting a thread does not move it up its list, so a sync looks back this far.
LOOK_BACK_SECONDS = 7 * 86400
MAX_FAILURES_IN_A_ROW = 5


class Listed(NamedTuple):
    """A thread as a list shows it. `active` is in epoch seconds.

    `state` changes when the thread does. It is None where a list only tells that the thread exists.
    """

    id: str
    active: float
    state: str | None
    group: int | None = None
    # What else the list says of it, for the service's own use.
    row: Any = None
    is_private: bool = False


class Page(NamedTuple):
    # The threads on it that are wanted.
    threads: Sequence[Listed]
    # The activity of every row, wanted or not, that is in its place by time, as a pinned one is not.
    times: Sequence[float]
    # JSON from which the list can be taken up after this page, or None if it is the last.
    place: Any
    # Why the service shows no more of the list, though there may be more.
    problem: str | None = None


class ThreadList(NamedTuple):
    # The pages from a place on, or from the top for None, with the latest activity first.
    pages: Callable[[Any], Iterator[Page]]
    # Whether its threads come with their states. If not, there is nothing to look back for.
    has_states: bool = True


class Listing:
    """One run through the lists.

    For each, `progress` holds the newest activity seen (`top`) and the `gaps` below that which an earlier
    run left unread. A gap is a place in the list, and the time that it must be read back to.
    """

    def __init__(self, site: str, lists: Mapping[str, ThreadList], progress: Cursor) -> None:
        self._site, self._lists = site, lists
        self.progress = {name: progress.get(name, {"top": None, "gaps": []}) for name in lists}
        self.failures: list[str] = []
        # A thread that was active after this time, and that no list has shown, has left the lists.
        self.covered = -math.inf

    def count_as_read(self, up_to: float) -> None:
        """All that was active before this time has come by another way."""
        self.progress.update({name: {"top": min(up_to, time.time()), "gaps": []} for name in self._lists})

    def pages(self, floor: Callable[[], float] = lambda: -math.inf) -> Iterator[Page]:
        """A page counts as read once the next is asked for. Nothing below `floor()` is wanted."""
        for name, thread_list in self._lists.items():
            known = self.progress[name]
            for gap in [[None, known["top"]], *known["gaps"]]:
                is_top, reached = gap[0] is None, math.inf
                try:
                    for page in self._walk(thread_list, known, gap, floor):
                        is_end = page.place is None and not page.problem
                        reached = -math.inf if is_end else page.times[-1] if page.times else reached
                        yield page
                except FetchError as error:
                    self.failures.append(str(error))
                if is_top and thread_list.has_states:
                    self.covered = max(self.covered, reached)
                if len(self.failures) == MAX_FAILURES_IN_A_ROW:
                    self.covered = math.inf
                    return

    def _walk(
        self, thread_list: ThreadList, known: Cursor, gap: list[Any], floor: Callable[[], float]
    ) -> Iterator[Page]:
        place, bottom = gap
        horizon = -math.inf if bottom is None else bottom - LOOK_BACK_SECONDS * thread_list.has_states
        with readable(f"A list of {self._site}"):
            for page in thread_list.pages(place):
                yield page
                if gap[0] is None and page.times:
                    known["top"] = min(max(page.times), time.time())
                    known["gaps"].insert(0, gap)
                elif gap[0] is None:
                    continue
                if page.place is None or (page.times and page.times[-1] < max(horizon, floor())):
                    break
                gap[0] = page.place
        known["gaps"] = [other for other in known["gaps"] if other is not gap]
