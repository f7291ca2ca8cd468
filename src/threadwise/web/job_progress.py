"""How far a job's process is, which it tells the server in lines of JSON."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from threadwise.progress import Advance

_SECONDS_APART, _SECONDS_FOR_A_PACE = 1, 5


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
    printed = -math.inf

    def advance(steps: int) -> None:
        nonlocal done, printed
        done, now = done + steps, monotonic()
        if not total or not steps:
            return
        if len(counts) < 2:
            counts.append((now, done))
        if now - printed >= _SECONDS_APART:
            seconds, made = now - counts[-1][0], done - counts[-1][1]
            has_pace = seconds >= _SECONDS_FOR_A_PACE and made > 0 and done < total
            left = round(seconds * (total - done) / made) if has_pace else None
            print(json.dumps(vars(Progress(description, min(done / total, 0.99), left))), flush=True)
            printed = now

    yield advance
