"""Sweeps of real text on one and two Dask workers, beside threads, and the bytes that a sweep sends.

uv run --extra cluster python benchmarks/cluster.py [COPIES]

No real community here is large enough to need a cluster, so it takes copies of one, each with its own users.
"""

import pickle
import sys
import timeit
from statistics import median

import numpy as np
import polars as pl
from real_data import real_posts

from threadwise.cluster.connection import connect
from threadwise.cluster.worker_shard import Changes
from threadwise.posts import in_threads
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import prepare, start_chain
from threadwise.topics.settings import TopicSettings

SWEEPS = 40


def seconds_a_sweep(chain, executor) -> float:
    # The first sweep deals out the shards and loads the kernels.
    chain.sweep(executor)
    return median(timeit.repeat(lambda: chain.sweep(executor), number=1, repeat=SWEEPS))


def main(copies: int) -> None:
    one = real_posts("onstartups")
    each = [one.with_columns(pl.col("id", "parent_id", "author") + f"-{copy}") for copy in range(copies)]
    corpus, posts = Corpus.learn(in_threads(pl.concat(each))), copies * one.height
    corpus, settings = prepare(corpus, TopicSettings())
    start = 0, start_chain(corpus, settings)[0].topics
    seconds, results = {}, []
    for count in (1, 2):
        chain = start_chain(corpus, settings, start)[0]
        with chain.threads(count) as executor:
            seconds["thread", count] = seconds_a_sweep(chain, executor)
        results.append(chain.topics)
        chain = start_chain(corpus, settings, start)[0]
        with connect(f"local:{count}") as machines, machines.executor(chain) as executor:
            seconds["worker", count] = seconds_a_sweep(chain, executor)
        results.append(chain.topics.copy())

    items, distinct = len(chain.bags.items), len(chain.counts.items)
    print(f"{posts:,} posts, {items:,} words, tags and times, {distinct:,} of them distinct")
    for (kind, count), taken in sorted(seconds.items()):
        ratio = seconds[kind, 1] / taken
        print(f"  {count} {kind}{'s' * (count > 1):2}{taken * 1000:7.0f} ms a sweep {ratio:6.2f} times one")
    alike = all(np.array_equal(results[0], other) for other in results)
    print(f"  the four chains are {'identical' if alike else 'DIFFERENT'}")
    sent, before = chain.counts.items.copy(), chain.topics.copy()
    with chain.threads() as executor:
        chain.sweep(executor)
    moved, changes = int((chain.topics != before).sum()), len(pickle.dumps(Changes.since(sent, chain.counts)))
    held = len(pickle.dumps(chain.shard(0, len(before))))
    print(
        f"  {moved:,} posts moved: {moved * 12 / 1e6:.2f} MB from all workers, {changes / 1e6:.2f} MB to each"
    )
    print(f"  all shards together: {held / 1e6:,.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 25)
