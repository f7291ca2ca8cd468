"""How far a job's process is, which it tells the server in lines of JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from threadwise.progress import Advance

_SECONDS_APART = 1


@dataclass(frozen=True)
class Progress:
    doing: str
    # From 0 to 1.
    share: float
    # None until there is a pace to go by, and once the work has proved larger than it seemed.
    seconds_left: int | None


@contextmanager
def printing(description: str, total: int | None) -> Iterator[Advance]:
    """A `progress.Reporter` for work of a known size."""
    done = 0
    # The first steps are those of an earlier run, so the pace is taken from the second count on.
    counts: list[tuple[float, int]] = []
    printed = float("-inf")

    def advance(steps: int) -> None:
        nonlocal done, printed
        done, now = done + steps, monotonic()
        if not total or not steps:
            return
        counts.extend([(now, done)][: 2 - len(counts)])
        since, done_then = counts[-1]
        if now - printed >= _SECONDS_APART:
            left = (
                round((now - since) * (total - done) / (done - done_then))
                if done_then < done < total
                else None
            )
            print(json.dumps(vars(Progress(description, min(done / total, 0.99), left))), flush=True)
            printed = now

    yield advance
