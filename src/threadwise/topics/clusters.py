"""Whole threads as TF-IDF directions, and spherical k-means on them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from threadwise.text.bags import Bags
from threadwise.topics.corpus import Corpus, first_rows
from threadwise.topics.kernels.compiler import kernel
from threadwise.topics.kernels.runs import in_runs

Clusters = NDArray[np.int64]
# (words then tags, clusters): the sum of each cluster's vectors.
Centres = NDArray[np.float32]

MOST_THREADS = 30_000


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
        lengths, corpus = np.linalg.norm(centres, axis=0), self.corpus
        directions = np.ascontiguousarray(centres / lengths.clip(1e-9) * self.idf[:, None], np.float32)
        bags = corpus.words.starts, corpus.words.items, corpus.tags.starts, corpus.tags.items
        # Oldest first, so that each run reads one part of the words.
        posts, firsts = np.flatnonzero(wanted[self.threads]), first_rows(self.threads)
        keys = np.sort(firsts[self.threads[posts]] << 32 | posts)
        starts, posts = np.flatnonzero(np.diff(keys >> 32, prepend=-1, append=-1)), keys & 0xFFFFFFFF

        def nearest_in(run: slice) -> Clusters:
            some = starts[run.start : run.stop + 1]
            return _nearest(some, posts, *bags, len(corpus.encoder.vocabulary), directions, lengths > 0)

        found = np.zeros(len(wanted), np.int64)
        if len(posts):
            parts = list(in_runs(nearest_in, len(starts) - 1, corpus.words.items))
            found[self.threads[posts[starts[:-1]]]] = np.concatenate(parts)
        return found[wanted]


@kernel
def _nearest(
    starts: NDArray[np.int64],
    posts: NDArray[np.int64],
    word_starts: NDArray[np.int64],
    words: NDArray[np.int32],
    tag_starts: NDArray[np.int64],
    tags: NDArray[np.int32],
    first_tag: int,
    directions: Centres,
    is_used: NDArray[np.bool_],
) -> Clusters:
    """For each thread, whose `posts` begin at `starts`, the used direction that its terms lie most along."""
    found, along = np.zeros(len(starts) - 1, np.int64), np.empty(directions.shape[1], np.float32)
    counts, terms = np.zeros(len(directions), np.int32), np.empty(len(directions) + 1, np.int64)
    for thread in range(len(found)):
        size = 0
        for post in posts[starts[thread] : starts[thread + 1]]:
            for edges, items, shift in ((word_starts, words, 0), (tag_starts, tags, first_tag)):
                for place in range(edges[post], edges[post + 1]):
                    terms[size] = term = items[place] + shift
                    size += counts[term] == 0
                    counts[term] += 1
        along.fill(0)
        for term in terms[:size]:
            weight = np.float32(1 + np.log(counts[term]) if counts[term] > 1 else 1)
            for cluster in range(len(along)):
                along[cluster] += weight * directions[term, cluster]
            counts[term] = 0
        best = -1.0
        for cluster in range(len(along)):
            if is_used[cluster] and along[cluster] > best:
                found[thread], best = cluster, along[cluster]
    return found


def centres_of(vectors: csr_array, clusters: Clusters, count: int) -> Centres:
    return Sums(vectors, count).of(clusters)


class Sums:
    """Between one clustering and the next, only the threads that moved are added up again."""

    def __init__(self, vectors: csr_array, count: int) -> None:
        self._rows = vectors.indptr, vectors.indices, vectors.data
        self._sums, self._clusters = np.zeros((vectors.shape[1], count)), np.full(vectors.shape[0], -1)

    def of(self, clusters: Clusters) -> Centres:
        _move_rows(*self._rows, self._clusters, clusters, self._sums)
        return self._sums.astype(np.float32)


@kernel
def _move_rows(
    starts: NDArray[np.int32],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    old: Clusters,
    new: Clusters,
    sums: NDArray[np.float64],
) -> None:
    for row in range(len(new)):
        if old[row] != new[row]:
            for place in range(starts[row], starts[row + 1]):
                sums[columns[place], new[row]] += values[place]
                if old[row] >= 0:
                    sums[columns[place], old[row]] -= values[place]
            old[row] = new[row]


def lengths_of(centres: Centres) -> NDArray[np.float32]:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", centres, centres)))


def likeness_to(vectors: csr_array, centres: Centres, clusters: Clusters) -> NDArray[np.float32]:
    """(threads, clusters) cosines. A thread is left out of its centre, or its rare words would hold it."""
    rows, lengths = np.arange(vectors.shape[0]), lengths_of(centres).clip(1e-9)
    likeness: NDArray[np.float32] = vectors @ centres
    own = likeness[rows, clusters]
    likeness /= lengths
    likeness[rows, clusters] = (own - 1) / np.sqrt((lengths[clusters] ** 2 - 2 * own + 1).clip(1e-3))
    return likeness


def merging_losses(centres: Centres) -> NDArray[np.float64]:
    """What merging each pair would cost. A centre's length is the sum of its threads' likeness to it."""
    lengths = lengths_of(centres)
    squares = lengths**2
    merged = np.sqrt(squares[:, None] + squares + 2 * centres.T @ centres)
    return np.asarray(lengths[:, None] + lengths - merged + np.diag(np.full(len(lengths), np.inf)))


def halved(vectors: csr_array, random: np.random.Generator) -> tuple[Clusters, float]:
    """These threads as clusters 0 and 1, and how much better that fits than one."""
    halves = settle(vectors, random.permutation(vectors.shape[0]) % 2, 2, 8, random)
    centres = centres_of(vectors, halves, 2)
    return halves, float(np.linalg.norm(centres, axis=0).sum() - np.linalg.norm(centres.sum(axis=1)))


def settle(
    vectors: csr_array,
    clusters: Clusters,
    count: int,
    rounds: int,
    random: np.random.Generator,
    sums: Sums | None = None,
) -> Clusters:
    sums = sums or Sums(vectors, count)
    for _ in range(rounds):
        likeness = likeness_to(vectors, sums.of(clusters), clusters)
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
    owners = rows[np.concatenate([words.owners, tags.owners])]
    shape = int(chosen.sum()), first_tag + len(corpus.encoder.tags)
    terms, counts = Bags.from_pairs(
        owners, np.concatenate([words.items, tags.items + first_tag]), shape[0]
    ).distinct()
    return csr_array((counts.astype(np.float32), terms.items, terms.starts.astype(np.int32)), shape)


def _unit_vectors(counts: csr_array, idf: NDArray[np.float32]) -> csr_array:
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return csr_array((weights, counts.indices, counts.indptr), counts.shape)
