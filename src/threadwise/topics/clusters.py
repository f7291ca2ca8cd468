"""Whole threads as TF-IDF directions, and spherical k-means on them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from threadwise.topics.corpus import Corpus

Clusters = NDArray[np.int64]
# (words then tags, clusters): the sum of each cluster's vectors.
Centres = NDArray[np.float32]

MOST_THREADS = 30_000
_CHUNK_POSTS = 100_000


@dataclass(frozen=True)
class ThreadSample:
    """`vectors` has a unit row for each `chosen` thread. `threads` gives each post's thread."""

    corpus: Corpus
    threads: NDArray[np.int32]
    chosen: NDArray[np.bool_]
    idf: NDArray[np.float32]
    vectors: csr_array

    @classmethod
    def of(cls, corpus: Corpus, threads: NDArray[np.int32], chosen: NDArray[np.bool_]) -> "ThreadSample":
        counts = _thread_counts(corpus, threads, chosen)
        spread = np.bincount(counts.indices, minlength=counts.shape[1])
        idf = np.log((counts.shape[0] + 1) / spread.clip(1)).astype(np.float32)
        return cls(corpus, threads, chosen, idf, _unit_vectors(counts, idf))

    def nearest(self, centres: Centres, wanted: NDArray[np.bool_]) -> Clusters:
        """The cluster of each `wanted` thread, whether or not it is in the sample."""
        lengths = np.linalg.norm(centres, axis=0)
        directions, found = centres / lengths.clip(1e-9), [np.empty(0, np.int64)]
        chunks = np.cumsum(np.bincount(self.threads) * wanted) // _CHUNK_POSTS
        for chunk in np.unique(chunks[wanted]):
            counts = _thread_counts(self.corpus, self.threads, wanted & (chunks == chunk))
            found.append((_unit_vectors(counts, self.idf) @ directions - (lengths == 0)).argmax(axis=1))
        return np.concatenate(found)


def centres_of(vectors: csr_array, clusters: Clusters, count: int) -> Centres:
    cells = vectors.indices * np.int64(count) + np.repeat(clusters, np.diff(vectors.indptr))
    return np.bincount(cells, vectors.data, vectors.shape[1] * count).astype(np.float32).reshape(-1, count)


def likeness_to(vectors: csr_array, centres: Centres, clusters: Clusters) -> NDArray[np.float32]:
    """(threads, clusters) cosines. A thread is left out of its centre, or its rare words would hold it."""
    rows, lengths = np.arange(vectors.shape[0]), np.linalg.norm(centres, axis=0).clip(1e-9)
    likeness: NDArray[np.float32] = vectors @ centres
    own = likeness[rows, clusters]
    likeness /= lengths
    likeness[rows, clusters] = (own - 1) / np.sqrt((lengths[clusters] ** 2 - 2 * own + 1).clip(1e-3))
    return likeness


def merging_losses(centres: Centres) -> NDArray[np.float64]:
    """What merging each pair would cost. A centre's length is the sum of its threads' likeness to it."""
    lengths = np.linalg.norm(centres, axis=0)
    squares = lengths**2
    merged = np.sqrt(squares[:, None] + squares + 2 * centres.T @ centres)
    return np.asarray(lengths[:, None] + lengths - merged + np.diag(np.full(len(lengths), np.inf)))


def halved(vectors: csr_array, random: np.random.Generator) -> tuple[Clusters, float]:
    """These threads as clusters 0 and 1, and how much better that fits than one."""
    halves = settle(vectors, random.permutation(vectors.shape[0]) % 2, 2, 8, random)
    centres = centres_of(vectors, halves, 2)
    return halves, float(np.linalg.norm(centres, axis=0).sum() - np.linalg.norm(centres.sum(axis=1)))


def settle(
    vectors: csr_array, clusters: Clusters, count: int, rounds: int, random: np.random.Generator
) -> Clusters:
    for _ in range(rounds):
        likeness = likeness_to(vectors, centres_of(vectors, clusters, count), clusters)
        # Only some move at once: all together, the threads of a small community just swap places.
        moves = (likeness.max(axis=1) > 0) & (random.random(len(clusters)) < 0.8)
        clusters = np.where(moves, likeness.argmax(axis=1), clusters)
        _refill(clusters, count, random)
    return clusters


def _refill(clusters: Clusters, count: int, random: np.random.Generator) -> None:
    """Give each nearly empty cluster half of the largest."""
    for starved in np.flatnonzero(np.bincount(clusters, minlength=count) < len(clusters) / count / 8):
        members = np.flatnonzero(clusters == np.bincount(clusters).argmax())
        clusters[random.permutation(members)[: len(members) // 2]] = starved


def _thread_counts(corpus: Corpus, threads: NDArray[np.int32], chosen: NDArray[np.bool_]) -> csr_array:
    """(chosen threads, words then tags)."""
    posts = np.flatnonzero(chosen[threads])
    rows = (np.cumsum(chosen, dtype=np.int32) - 1)[threads[posts]]
    words, tags = corpus.words.take(posts), corpus.tags.take(posts)
    first_tag = len(corpus.encoder.vocabulary)
    places = (
        rows[np.concatenate([words.owners, tags.owners])],
        np.concatenate([words.items, tags.items + first_tag]),
    )
    shape = int(chosen.sum()), first_tag + len(corpus.encoder.tags)
    return csr_array((np.ones(len(places[0]), np.float32), places), shape)


def _unit_vectors(counts: csr_array, idf: NDArray[np.float32]) -> csr_array:
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return csr_array((weights, counts.indices, counts.indptr), counts.shape)
