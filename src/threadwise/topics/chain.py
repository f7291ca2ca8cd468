"""A Gibbs chain with one topic a post: its state, how a sweep is shared out, and when to stop."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from threadwise import progress
from threadwise.text.bags import Ids
from threadwise.text.spool import let_go
from threadwise.topics.kernels.bag_terms import Counts, PostBags, apply_moves, count_posts
from threadwise.topics.kernels.compiler import kernel
from threadwise.topics.kernels.draws import sweep_key
from threadwise.topics.kernels.runs import runs_of
from threadwise.topics.settings import TopicSettings

Moves = NDArray[np.int32]
# A model's kernel: (bags, counts, topics, first post, stop, key, at_once) to the moves that it made.
Redraw = Callable[[PostBags, Counts, NDArray[np.int32], int, int, np.uint64, bool], Moves]
# Runs a sweep of every shard under this key, wherever they are kept, and gives their moves.
Executor = Callable[[np.uint64], Iterable[Moves]]

_SHARD_ITEMS = 250_000
_MOST_SHARDS = 256
# A large chain's log-likelihood is steady, and cheap beside a sweep, so it is looked at more often.
_CHECK_EVERY, _CHECK_LARGE_EVERY, _LARGE_ITEMS = 10, 2, 20_000_000
# Converged: since the last check, a sweep gained less than this in log-likelihood for each item.
_TOLERANCE = 2e-5


class Chain:
    """Posts must be in order of `users`, where -1 is no author."""

    def __init__(
        self, bags: PostBags, counts: Counts, users: Ids, topics: Ids, redraw: Redraw, seed: int
    ) -> None:
        self.bags, self.counts, self.redraw, self.seed = bags, counts, redraw, seed
        self.topics = topics.astype(np.int32)
        self.shards = _shards(bags, users)
        self.sweeps = 0
        for run in runs_of(len(topics)):
            count_posts(PostBags(bags.starts[run], bags.items), counts, self.topics[run])
            let_go(bags.items)

    def run(self, settings: TopicSettings, threads: int | None = None) -> None:
        with self.threads(threads) as executor:
            for _ in self.stages(settings, executor):
                pass

    def stages(self, settings: TopicSettings, executor: Executor) -> Iterator[None]:
        """Make the paper's fixed number of exact sweeps, or sharded ones until they converge.

        It pauses every few sweeps, at points from which `topics` and `sweeps` are enough to resume.
        """
        is_exact = settings.preset == "paper"
        is_large = len(self.bags.items) > _LARGE_ITEMS
        every = _CHECK_LARGE_EVERY if is_large else _CHECK_EVERY
        best = self.log_likelihood() if self.sweeps or is_large else -np.inf
        with progress.task("Fitting topics", settings.most_sweeps - self.sweeps) as advance:
            while self.sweeps < settings.most_sweeps:
                self.sweep_exactly() if is_exact else self.sweep(executor)
                advance(1)
                if self.sweeps % every:
                    continue
                if not is_exact:
                    previous, best = best, self.log_likelihood()
                    if best - previous < _TOLERANCE * every * len(self.bags.items):
                        return
                yield

    def sweep(self, executor: Executor) -> None:
        """Redraw every post against frozen shared counts, then merge the moves."""
        for moves in executor(self._next_key()):
            apply_moves(self.bags, self.counts, moves)

    def sweep_exactly(self) -> None:
        self.redraw(self.bags, self.counts, self.topics, 0, len(self.topics), self._next_key(), True)

    @contextmanager
    def threads(self, count: int | None = None) -> Iterator[Executor]:
        """An executor on this machine. The calling thread works too, which saves waking it for each shard."""
        helpers = min(count or os.cpu_count() or 1, len(self.shards)) - 1

        def work(waiting: Iterator[tuple[int, int]], key: np.uint64) -> list[Moves]:
            return [self.redraw(self.bags, self.counts, self.topics, *shard, key, False) for shard in waiting]

        def execute(key: np.uint64) -> list[Moves]:
            waiting = iter(self.shards)
            others = [pool.submit(work, waiting, key) for _ in range(helpers)]
            return work(waiting, key) + [moves for other in others for moves in other.result()]

        with ThreadPoolExecutor(max(helpers, 1)) as pool:
            yield execute

    def log_likelihood(self) -> float:
        """Of all the bags given their topics, but for a constant."""
        return _log_likelihood(self.counts)

    def _next_key(self) -> np.uint64:
        self.sweeps += 1
        return sweep_key(self.seed, self.sweeps)


@kernel
def _log_likelihood(counts: Counts) -> float:
    total = 0.0
    for item in range(len(counts.items)):
        prior = np.float64(counts.item_priors[item])
        unused = math.lgamma(prior)
        for count in counts.items[item]:
            total += math.lgamma(count + prior) - unused if count else 0
    for bag in range(len(counts.totals)):
        if counts.total_priors[bag] > 0:
            for count in counts.totals[bag]:
                total -= math.lgamma(count + np.float64(counts.total_priors[bag]))
    return total


def _shards(bags: PostBags, users: Ids) -> list[tuple[int, int]]:
    """Runs of whole users with about equal work. Posts with no author may be cut anywhere."""
    cuts = np.flatnonzero((np.diff(users, prepend=-2) != 0) | (users < 0))
    count = min(2 * (len(bags.items) // _SHARD_ITEMS + 1), _MOST_SHARDS)
    shares = np.arange(count) * len(bags.items) / count
    chosen = cuts[np.searchsorted(bags.starts[cuts, 0], shares).clip(max=len(cuts) - 1)]
    return list(pairwise([*np.unique(chosen).tolist(), len(users)]))
