"""A fit's work, done by Dask workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
from distributed import Client, Future, KilledWorker

from threadwise.cluster.worker_shard import Changes, StaleShardError, WorkerShard
from threadwise.cluster.workers import WORKER_SECONDS, ready_workers
from threadwise.errors import ThreadwiseError
from threadwise.retrying import retried
from threadwise.text.spool import let_go
from threadwise.topics.chain import Executor, Moves
from threadwise.topics.ttea_chain import TteaChain

Given = TypeVar("Given")
Made = TypeVar("Made")

# How a lost worker shows, whether it held an input, ran a task or was being sent something.
_LOST = (CancelledError, KilledWorker, OSError, StaleShardError)
_ATTEMPTS = 5
_SHARDS_AT_ONCE = 16
# Seconds between looks at whether the workers are still there.
_PATIENCE = 5


class DaskMachines:
    """Any worker may be lost at any time: this machine can always give its work to the others."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._workers = ready_workers(client)

    def map(self, function: Callable[[Given], Made], items: Iterable[Given]) -> Iterator[Made]:
        running: deque[tuple[Given, Future[Made] | None]] = deque()

        def start(item: Given) -> "Future[Made]":
            sent = self._send(item, list(self._workers))
            future: Future[Made] = self._client.submit(_apply, function, sent, pure=False)
            return future

        def finish() -> Made:
            item, future = running.popleft()
            with suppress(*_LOST):
                if future is not None:
                    return self._result(future)
            return self._retried(lambda: self._result(start(item)), first=self._look_again)

        for item in items:
            running.append((item, None))
            with suppress(*_LOST):
                running[-1] = item, start(item)
            if len(running) > 2 * sum(self._workers.values()):
                yield finish()
        while running:
            yield finish()

    @contextmanager
    def executor(self, chain: TteaChain) -> Iterator[Executor]:
        dealt: list[tuple[str, Future[WorkerShard]]] = []
        sent = chain.counts.items.copy()

        def deal() -> None:
            """Give each worker's thread an equal run of the shards, as they stand before this sweep."""
            dealt.clear()
            self._look_again()
            sent[:] = chain.counts.items
            threads = [worker for worker, count in self._workers.items() for _ in range(count)]
            for worker, run in zip(threads, np.array_split(chain.shards, len(threads)), strict=True):
                if len(run):
                    shard = WorkerShard(
                        chain.shard(int(run[0, 0]), int(run[-1, 1])), chain.counts, chain.sweeps - 1
                    )
                    dealt.append((worker, self._send(shard, [worker])))
                    let_go(chain.bags.items)

        def sweep(key: np.uint64) -> list[Moves]:
            changes = Changes.since(sent, chain.counts)
            # To each by itself: a broadcast has workers fetch from one another, and so from a dead one.
            copies = {worker: self._send(changes, [worker]) for worker in dict(dealt)}
            tasks = [
                self._client.submit(
                    _sweep,
                    held,
                    copies[worker],
                    chain.sweeps,
                    key,
                    workers=[worker],
                    allow_other_workers=True,
                    pure=False,
                )
                for worker, held in dealt
            ]
            return [self._result(task) for task in tasks]

        def execute(key: np.uint64) -> Iterator[Moves]:
            """A few shards' moves at a time, since counting them reads those posts' words."""
            moves = np.concatenate(self._retried(partial(sweep, key), None if dealt else deal, then=deal))
            chain.topics[moves[:, 0]] = moves[:, 2]
            firsts = [first for first, _ in chain.shards[::_SHARDS_AT_ONCE]]
            for some in np.split(moves, moves[:, 0].searchsorted(firsts)):
                yield some
                let_go(chain.bags.items)

        yield execute

    def _send(self, value: Any, workers: list[str]) -> "Future[Any]":
        """Put a value on one of these workers. The scheduler would try a dead one for half a minute."""
        if not (workers := list(self._client.nthreads().keys() & workers)):
            raise ConnectionError("a worker has gone")
        try:
            (future,) = self._client.scatter([_Whole(value)], workers=workers, hash=False, timeout=_PATIENCE)
        except KeyError as error:
            raise ConnectionError(f"the worker at {error} has gone") from error
        return future  # type: ignore[no-any-return]

    def _result(self, future: "Future[Made]") -> Made:
        """A task whose input went with a worker may never run, so the wait ends once any worker has gone."""
        while not future.done():
            with suppress(TimeoutError):
                return future.result(timeout=_PATIENCE)
            if self._client.status != "running" or self._workers.keys() - self._client.nthreads().keys():
                raise ConnectionError("a worker has gone")
        return future.result(timeout=WORKER_SECONDS)

    def _look_again(self) -> None:
        self._workers = ready_workers(self._client)

    def _retried(
        self,
        work: Callable[[], Made],
        first: Callable[[], None] | None,
        then: Callable[[], None] | None = None,
    ) -> Made:
        def attempt(number: int) -> Made:
            if prepare := first if number == 1 else then or first:
                prepare()
            return work()

        def may_pass(error: BaseException) -> bool:
            return isinstance(error, _LOST) and self._client.status == "running"

        try:
            return retried(attempt, when=may_pass, attempts=_ATTEMPTS)
        except _LOST as error:
            raise ThreadwiseError(
                f"The cluster failed ({error}). The previous models are still in use. Check its "
                "scheduler and its workers' memory, then run the command again to resume."
            ) from error


class _Whole:
    """Keeps Dask from taking a tuple apart, or a frame for a collection."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _apply(function: Callable[[Any], Made], item: _Whole) -> Made:
    return function(item.value)


def _sweep(shard: _Whole, changes: _Whole, sweep: int, key: np.uint64) -> Moves:
    moves: Moves = shard.value.sweep(changes.value, sweep, key)
    return moves
