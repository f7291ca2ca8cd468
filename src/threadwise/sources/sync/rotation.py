"""Fetching stored threads again in turn, since an edit or a deletion seldom shows in any list."""

import math
import time
from collections.abc import Container, Iterator, Mapping

from threadwise.sources.protocol import Cursor

# Most edits come soon after the post, so every sync fetches this many of the newest threads.
NEWEST = 20
# Of the others it fetches the share that completes a round in this time, within these bounds.
ROUND_SECONDS = 30 * 86400
FEWEST, MOST = 30, 1_000


class Rotation:
    """It goes through the threads from the newest to the oldest, and then starts again."""

    def __init__(self, cursor: Cursor | None) -> None:
        saved = (cursor or {}).get("rotation", {"time": time.time() if cursor else None, "place": None})
        # There is no time until the first import has got to its end.
        self._time: float | None = saved["time"]
        self._place: tuple[float, str] | None = saved["place"] and tuple(saved["place"])

    @property
    def has_begun(self) -> bool:
        return self._time is not None

    def saved(self) -> Cursor:
        """What to add to the cursor."""
        return {"rotation": {"time": self._time, "place": self._place}}

    def due(
        self, active: Mapping[str, float], fresh: Container[str], limit: float = math.inf
    ) -> Iterator[str]:
        """The threads to fetch, given when each was last `active` and which are `fresh` from this run.

        A thread's turn is over once the next is asked for.
        """
        last, self._time = self._time, time.time()
        if last is None:
            return
        order = sorted(((when, id) for id, when in active.items()), reverse=True)
        split = int(min(NEWEST, limit / 2))
        newest = [id for _, id in order[:split] if id not in fresh]
        others = [(when, id) for when, id in order[split:] if id not in fresh]
        start = sum(self._place is not None and place >= self._place for place in others)
        share = math.ceil(len(order) * (self._time - last) / ROUND_SECONDS)
        turns = int(min(max(share, FEWEST), MOST, limit - len(newest)))
        yield from newest
        for place in (others[start:] + others[:start])[:turns]:
            yield place[1]
            self._place = place
