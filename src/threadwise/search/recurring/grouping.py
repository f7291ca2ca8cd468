"""Groups of questions that are alike on average, by average-link clustering."""

import numpy as np

from threadwise.search.recurring.likeness import Likeness, Places

LEAST_THREADS = 3
_SAME_CENTRE = 0.65


def groups_of(likeness: Likeness) -> list[Places]:
    """The places of each group's questions, the most typical first."""
    from scipy.cluster.hierarchy import fcluster, linkage

    groups = []
    for part in _joined_parts(likeness):
        tree = linkage(_distances(likeness, part), "average")
        groups += [part[places] for places in _sharing(fcluster(tree, 1 - likeness.enough, "distance"))]
    return [typical_first(likeness, group) for group in _reunited(likeness, groups)]


def typical_first(likeness: Likeness, group: Places) -> Places:
    return group[np.argsort(-likeness.between(group, group).sum(axis=1), kind="stable")]


def _reunited(likeness: Likeness, groups: list[Places]) -> list[Places]:
    """Join groups that are one question in different words: those whose centres are all close to each other.

    A centre is free of each asker's own details, which keep the pairs apart. By words alone, close centres
    are as often two questions on one subject.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if likeness.vectors is None or len(groups) < 2:
        return groups
    tree = linkage(_distances(likeness.of_centres(groups), np.arange(len(groups))), "complete")
    labels = fcluster(tree, 1 - _SAME_CENTRE, "distance")
    return [np.concatenate([groups[one] for one in same]) for same in _sharing(labels, 1)]


def _joined_parts(likeness: Likeness) -> list[Places]:
    """No group spans questions that no chain of alike pairs joins, so each part is clustered by itself."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    if not (pairs := list(likeness.alike_pairs())):
        return []
    later, earlier = map(np.concatenate, zip(*pairs, strict=True))
    graph = sparse.coo_array((np.ones(len(later), bool), (later, earlier)), (len(likeness),) * 2)
    return _sharing(connected_components(graph, directed=False)[1])


def _distances(likeness: Likeness, part: Places) -> np.ndarray:
    """Of every pair, in SciPy's condensed order."""
    alike = likeness.between(part, part)
    return np.concatenate([(1 - row[place + 1 :]).clip(0) for place, row in enumerate(alike)])


def _sharing(labels: np.ndarray, least: int = LEAST_THREADS) -> list[Places]:
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) >= least)]
