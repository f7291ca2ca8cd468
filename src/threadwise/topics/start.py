"""Where a fresh chain starts.

A long post all but never leaves its topic, so from a random start some topics swell and others starve.
Clustering whole threads first, with every thread given equal weight, starts them distinct and of useful size.
"""

import numpy as np
from scipy.sparse import csr_array

from threadwise.topics.clusters import (
    MOST_THREADS,
    Clusters,
    Sums,
    ThreadSample,
    centres_of,
    halved,
    lengths_of,
    merging_losses,
    settle,
)
from threadwise.topics.corpus import Corpus

_REPAIRS = 20
_TRIES_BUDGET = 300_000


def clustered_topics(corpus: Corpus, topics: int, random: np.random.Generator) -> Clusters:
    """Each post's thread's cluster, by spherical k-means on TF-IDF of words and tags."""
    threads = corpus.numbers("thread")
    sample = ThreadSample.of(corpus, threads, random.permutation(threads.max() + 1) < MOST_THREADS)
    vectors = sample.vectors
    # The smaller the community, the more luck matters, and the less another try costs.
    tries = [_cluster(vectors, topics, random) for _ in range(min(_TRIES_BUDGET // (vectors.nnz + 1) + 1, 8))]
    best = max(tries, key=lambda tried: np.linalg.norm(centres_of(vectors, tried, topics), axis=0).sum())
    clusters = np.empty(len(sample.chosen), np.int64)
    clusters[sample.chosen] = best
    clusters[~sample.chosen] = sample.nearest(centres_of(vectors, best, topics), ~sample.chosen)
    return clusters[threads]


def _cluster(vectors: csr_array, topics: int, random: np.random.Generator) -> Clusters:
    """K-means cannot undo one subject in two clusters beside two subjects in one, so try that directly."""
    sums, split_sums = Sums(vectors, topics), Sums(vectors, topics + 1)
    clusters = settle(vectors, random.permutation(vectors.shape[0]) % topics, topics, 20, random, sums)
    refused: set[int] = set()
    for _ in range(_REPAIRS if topics > 2 else 0):
        lengths = lengths_of(sums.of(clusters))
        loosest_first = np.argsort(lengths - np.bincount(clusters, minlength=topics))
        if not (untried := [topic for topic in loosest_first if topic not in refused]):
            break
        split, members = clusters.copy(), np.flatnonzero(clusters == untried[0])
        halves, gain = halved(vectors[members], random)
        split[members[halves == 1]] = topics
        losses = merging_losses(split_sums.of(split))
        losses[untried[0], topics] = losses[topics, untried[0]] = np.inf
        if gain > losses.min():
            kept, freed = sorted(np.unravel_index(losses.argmin(), losses.shape))
            split[split == freed] = kept
            split[split == topics] = freed
            clusters = settle(vectors, split, topics, 2, random, sums)
            refused -= {kept, freed}
        else:
            refused.add(untried[0])
    return clusters
