"""Finding a subject that has come up lately, and that no topic describes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from threadwise.topics.clusters import Clusters, centres_of, likeness_to, merging_losses

LEAST_THREADS = 8
# Most of a new subject's threads are recent.
_RECENT_SHARE = 0.6
# A thread joins it only if it fits there this many times as well as in its own topic.
_MARGIN = 1.25
# It must be worth this part of what the least distinct topic is.
_WORTH = 0.5
_MOST_SEEDS, _MOST_COMPARED, _TRIED = 400, 3_000, 12
_ROUNDS = 5


class Subject(NamedTuple):
    members: NDArray[np.bool_]
    # In the unit of `merging_losses`.
    gain: float


def new_subject(
    vectors: csr_array,
    clusters: Clusters,
    is_new: NDArray[np.bool_],
    is_recent: NDArray[np.bool_],
    random: np.random.Generator,
) -> Subject | None:
    """The best group of threads around a new one, if it has earned a topic.

    The group may take in older threads, so a subject that grows by a few threads a fit is found too.
    """
    if not is_new.any() or is_recent.sum() < LEAST_THREADS:
        return None
    centres = centres_of(vectors, clusters, clusters.max() + 1)
    held = likeness_to(vectors, centres, clusters)[np.arange(len(clusters)), clusters].clip(0)
    groups = _first_groups(vectors, held, is_new, is_recent, random)
    for _ in range(_ROUNDS):
        sums = (csr_array(groups.T.astype(np.float32)) @ vectors).toarray().T
        products, squares = vectors @ sums, (sums**2).sum(axis=0)
        likeness = (products - groups) / np.sqrt((squares - groups * (2 * products - 1)).clip(1e-3))
        # Threads that fit nowhere would otherwise join for one shared word, and blur it.
        usual = (likeness * groups).sum(axis=0) / groups.sum(axis=0).clip(1)
        groups = likeness > np.maximum(_MARGIN * held[:, None], usual / 2)
    gains, sizes = ((likeness - held[:, None]) * groups).sum(axis=0), groups.sum(axis=0)
    gains[(sizes < LEAST_THREADS) | (groups[is_recent].sum(axis=0) < _RECENT_SHARE * sizes)] = 0
    live = centres[:, np.bincount(clusters) > 0]
    least = merging_losses(live).min() if live.shape[1] > 1 else 0
    best = gains.argmax()
    return Subject(groups[:, best], float(gains[best])) if gains[best] > _WORTH * least else None


def _first_groups(
    vectors: csr_array,
    held: NDArray[np.float32],
    is_new: NDArray[np.bool_],
    is_recent: NDArray[np.bool_],
    random: np.random.Generator,
) -> NDArray[np.bool_]:
    """(threads, groups): new threads with their nearest recent ones, where topics fit those ill."""
    seeds = random.permutation(np.flatnonzero(is_new))[:_MOST_SEEDS]
    others = random.permutation(np.flatnonzero(is_recent))[:_MOST_COMPARED]
    pool = np.union1d(seeds, others)
    closer = (vectors[seeds] @ vectors[pool].T).toarray() - held[pool] / 2
    nearest = np.argpartition(-closer, LEAST_THREADS - 1, axis=1)[:, :LEAST_THREADS]
    groups, tried = np.zeros((len(held), _TRIED), np.bool_), 0
    for seed in np.argsort(-np.take_along_axis(closer, nearest, axis=1).sum(axis=1), kind="stable"):
        if tried < _TRIED and not groups[seeds[seed]].any():
            groups[pool[nearest[seed]], tried] = True
            tried += 1
    return groups
