"""Where a refit's chain starts: from the topics that the last fit gave, with room for new subjects."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.posts import IS_QUESTION
from threadwise.topics.births import LEAST_THREADS, new_subject
from threadwise.topics.clusters import MOST_THREADS, ThreadSample, centres_of, halved, merging_losses
from threadwise.topics.corpus import Corpus, first_rows
from threadwise.topics.settings import MOST_TOPICS
from threadwise.topics.start import clustered_topics

# Besides those that are new to this fit, this part of the threads counts as recent.
_RECENT_SHARE = 0.15
_MOST_BIRTHS = 3
_LEAST_NEW_SAMPLED = 1_500
# The part of the earlier threads that new subjects and merges may move in one fit.
_MOST_MOVED = 0.03
# The part of the earlier questions, and of the replies, that the sampler may move besides.
_MOST_DRIFT, _FEW_POSTS = 0.015, 3
_SPLITS_TRIED = 4
# A cluster overlaps a topic if that topic has this part of the earlier posts that one would expect in it.
_LEAST_OVERLAP = 0.1


@dataclass(frozen=True)
class Earlier:
    """All that a refit takes from the last fit. Topics count from 0."""

    # Each post's `id` and `topic`.
    placements: pl.DataFrame
    # How many numbers have been given out, and which of them are no longer in use.
    numbers: int
    retired: Collection[int] = ()
    labels: Sequence[str] = ()
    # People have named, hidden or merged these, so the fit merges them into no other.
    pinned: Collection[int] = ()
    # Nor does it merge any other into these.
    hidden: Collection[int] = ()
    # No post has changed since.
    is_current: bool = False


@dataclass
class Start:
    """Topics from `Earlier.numbers` on are new."""

    topics: NDArray[np.int64]
    # The posts that are to stay where they start, unless their words clearly say otherwise.
    anchored: NDArray[np.bool_]
    # Each topic that is gone, with the one that took its posts.
    merged: dict[int, int] = field(default_factory=dict)
    # There is nothing new to learn from.
    is_final: bool = False


def continued_start(
    corpus: Corpus, earlier: Earlier, wanted: int, is_fixed: bool, random: np.random.Generator
) -> Start | None:
    """None if no post has a topic to go on from. `is_fixed` says that `wanted` topics were asked for."""
    placed = corpus.posts.select("id").join(earlier.placements, on="id", how="left", maintain_order="left")
    topics = placed["topic"].fill_null(-1).to_numpy().astype(np.int64)
    start = Start(topics, topics >= 0)
    if not start.anchored.any():
        return None
    if earlier.is_current and start.anchored.all():
        return replace(start, is_final=True)
    if 2 * start.anchored.sum() < len(corpus) and earlier.numbers + wanted <= MOST_TOPICS:
        return _outgrown(corpus, start, earlier.numbers, wanted, random)
    threads = _Threads(corpus, start, earlier, random)
    for _ in range(_MOST_BIRTHS):
        if not threads.add_subject(wanted, is_fixed):
            break
    while threads.count < wanted and threads.split():
        pass
    return start


def _outgrown(corpus: Corpus, start: Start, numbers: int, wanted: int, random: np.random.Generator) -> Start:
    """Where most posts are new, they are clustered afresh, and a cluster joins the topic that it overlaps."""
    from scipy.optimize import linear_sum_assignment

    clusters, known = clustered_topics(corpus, wanted, random), start.anchored
    shared = np.zeros((wanted, numbers))
    np.add.at(shared, (clusters[known], start.topics[known]), 1)
    shared[shared < _LEAST_OVERLAP * known.mean() * np.bincount(clusters, minlength=wanted)[:, None]] = 0
    rows, columns = linear_sum_assignment(shared, maximize=True)
    topic_of = numbers + np.arange(wanted)
    topic_of[rows] = np.where(shared[rows, columns] > 0, columns, topic_of[rows])
    return Start(np.where(known, start.topics, topic_of[clusters]), known)


def held_back(corpus: Corpus, start: Start, sampled: NDArray[np.int64], seed: int) -> NDArray[np.int64]:
    """The sampled topics, but with only a few anchored posts moved. A larger change takes several fits."""
    topics, random = sampled.copy(), np.random.default_rng(seed)
    is_question = corpus.posts.select(IS_QUESTION).to_series().to_numpy()
    for kind in (start.anchored & is_question, start.anchored & ~is_question):
        moved = random.permutation(np.flatnonzero(kind & (sampled != start.topics)))
        stay = moved[max(int(_MOST_DRIFT * kind.sum()), _FEW_POSTS) :]
        topics[stay] = start.topics[stay]
    return topics


class _Threads:
    """A sample of the threads by topic. Whatever moves a thread here moves its posts in `start`."""

    def __init__(self, corpus: Corpus, start: Start, earlier: Earlier, random: np.random.Generator) -> None:
        self._start, self._earlier, self._random = start, earlier, random
        threads, known = corpus.numbers("thread"), np.flatnonzero(start.anchored)
        clusters = np.full(threads.max() + 1, -1)
        firsts = first_rows(threads[known])
        old = np.flatnonzero(firsts < len(known))
        clusters[old] = start.topics[known[firsts[old]]]
        is_new = clusters < 0
        # Posts are oldest first, so a thread's first place among them gives its age.
        began = first_rows(threads)
        is_recent = is_new | (began > np.quantile(began, 1 - _RECENT_SHARE))

        chosen = np.zeros(len(clusters), np.bool_)
        # Were the new ones far more of the sample than of the community, any subject would look recent.
        most_new = max(MOST_THREADS // 2 * is_new.sum() // len(old), _LEAST_NEW_SAMPLED)
        for group, most in ((is_new, min(most_new, MOST_THREADS // 2)), (~is_new, MOST_THREADS // 2)):
            chosen[random.permutation(np.flatnonzero(group))[:most]] = True
        self._sample = sample = ThreadSample.of(corpus, threads, chosen)
        centres = centres_of(sample.vectors[~is_new[chosen]], clusters[chosen & ~is_new], earlier.numbers)
        live = np.flatnonzero(np.bincount(clusters[old]))
        clusters[is_new] = live[sample.nearest(centres[:, live], is_new)]
        start.topics[~start.anchored] = clusters[threads[~start.anchored]]
        # With no word to go by, as a forgotten user's question has none, a post stays with its thread.
        start.anchored |= corpus.words.lengths == 0

        self._clusters, self._is_new, self._is_recent = clusters[chosen], is_new[chosen], is_recent[chosen]
        self._may_move = max(_MOST_MOVED * np.count_nonzero(~self._is_new), 4 * LEAST_THREADS)
        self._next = earlier.numbers

    @property
    def count(self) -> int:
        return int(np.count_nonzero(np.bincount(self._start.topics)))

    def add_subject(self, wanted: int, is_fixed: bool) -> bool:
        """Give a new subject a topic, and make room for it by merging twins. Says whether there was one."""
        found = new_subject(self._sample.vectors, self._clusters, self._is_new, self._is_recent, self._random)
        if found is None or self._next >= MOST_TOPICS:
            return False
        sizes, taken = (np.bincount(some, minlength=self._next) for some in self._earlier_in(found.members))
        # A topic that would lose most of its threads is that subject already.
        if taken.sum() > self._may_move or (2 * taken > sizes).any():
            return False
        self._may_move -= taken.sum()
        self._bear(found.members)
        self._is_new = self._is_new & ~found.members
        if self.count > wanted:
            self._merge_twins(np.inf if is_fixed else found.gain)
        return True

    def split(self) -> bool:
        """Halve the topic that gains most by it. The half with more earlier threads keeps the number."""
        vectors, clusters = self._sample.vectors, self._clusters
        sizes = np.bincount(clusters)
        looseness = sizes - np.linalg.norm(centres_of(vectors, clusters, len(sizes)), axis=0)
        loosest = [topic for topic in np.argsort(-looseness)[:_SPLITS_TRIED] if sizes[topic] > 1]
        if not loosest or self._next >= MOST_TOPICS:
            return False
        tries = [(*halved(vectors[clusters == topic], self._random), topic) for topic in loosest]
        halves, _, topic = max(tries, key=lambda tried: tried[1])
        members = clusters == topic
        leaves = halves != np.bincount(halves, np.where(self._is_new[members], 1e-6, 1), 2).argmax()
        members[members] = leaves
        self._bear(members)
        return bool(leaves.any())

    def _earlier_in(self, members: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self._clusters[~self._is_new], self._clusters[~self._is_new & members]

    def _bear(self, members: NDArray[np.bool_]) -> None:
        moves = self._sample.chosen.copy()
        moves[self._sample.chosen] = members
        posts = moves[self._sample.threads]
        self._clusters[members] = self._start.topics[posts] = self._next
        self._start.anchored[posts] = True
        self._next += 1

    def _merge_twins(self, most_loss: float) -> None:
        earlier, clusters = self._earlier, self._clusters
        sizes = np.bincount(clusters, minlength=self._next)[: earlier.numbers]
        losses = merging_losses(centres_of(self._sample.vectors, clusters, self._next)[:, : earlier.numbers])
        # The topic of the row would go into that of the column.
        losses[(sizes[:, None] > sizes) | (sizes[:, None] == 0)] = np.inf
        losses[list(earlier.pinned)] = losses[:, list(earlier.hidden)] = np.inf
        if np.isfinite(most_loss):
            losses[sizes > self._may_move] = np.inf
        if losses.min() < most_loss:
            gone, heir = map(int, np.unravel_index(losses.argmin(), losses.shape))
            self._may_move -= sizes[gone]
            clusters[clusters == gone] = self._start.topics[self._start.topics == gone] = heir
            merged = self._start.merged
            merged |= {other: heir for other in merged if merged[other] == gone} | {gone: heir}
