"""Working through many posts a run at a time, on every core, with few runs in memory."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from numpy.typing import NDArray

from threadwise.text.spool import let_go

Made = TypeVar("Made")

POSTS_AT_ONCE = 20_000
_MOST_THREADS = 8


def runs_of(count: int) -> Iterator[slice]:
    return (slice(first, min(first + POSTS_AT_ONCE, count)) for first in range(0, count, POSTS_AT_ONCE))


def in_runs(work: Callable[[slice], Made], count: int, *read: NDArray[Any]) -> Iterator[Made]:
    """What `work` gives for each run of `count` rows, in order. It reads the large arrays `read`."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    running: deque[Future[Made]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for run in runs_of(count):
            running.append(pool.submit(work, run))
            if len(running) > threads:
                yield running.popleft().result()
                let_go(*read)
        while running:
            yield running.popleft().result()
    let_go(*read)
