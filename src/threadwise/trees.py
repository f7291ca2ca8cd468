"""Boosted trees as plain arrays, so that predicting needs NumPy alone."""

import json
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from threadwise.state import State

if TYPE_CHECKING:
    from xgboost import Booster

# Rows are walked in blocks of this many, which bounds the memory.
_BLOCK, _CACHED_CELLS = 2_048, 1 << 16
_Nodes = NDArray[np.intp]


@dataclass(frozen=True)
class Trees:
    """All trees' nodes in one table. A right child follows its left, and a leaf leads to itself."""

    roots: NDArray[np.intp]
    left: NDArray[np.intp]
    # Twice the column that a node tests, plus one where a missing value goes right.
    test: NDArray[np.intp]
    threshold: NDArray[np.float32]
    # A leaf's value, or the mean of the leaves below a node over the training rows.
    value: NDArray[np.float32]
    depth: int
    base: float

    @classmethod
    def from_booster(cls, booster: "Booster") -> Self:
        """The trees of an xgboost model that has one output and numeric columns."""
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        nodes: list[tuple[int, int, float, float]] = []
        roots, depth = [], 0
        for tree in trees:
            roots.append(len(nodes))
            depth = max(depth, _append_tree(tree, nodes))
        left, test, threshold, value = np.array(nodes, np.float64).reshape(-1, 4).T
        arrays = (
            np.array(roots, np.intp),
            left.astype(np.intp),
            test.astype(np.intp),
            threshold.astype(np.float32),
            value.astype(np.float32),
        )
        # The stored intercept is on a scale that depends on the objective, so it is measured instead.
        probe = np.zeros((1, booster.num_features()), np.float32)
        expected = booster.inplace_predict(probe, predict_type="margin", validate_features=False)
        return cls(*arrays, depth, float(expected[0] - cls(*arrays, depth, 0.0).margin(probe)[0]))

    def margin(self, rows: NDArray[np.floating]) -> NDArray[np.float64]:
        """The raw score of each of (rows, columns): log-odds, for a classifier. NaN is a missing value."""
        return np.asarray(self.usual + self.contributions(rows).sum(axis=1))

    @cached_property
    def usual(self) -> float:
        """The mean margin of the training rows."""
        return self.base + float(self.value[self.roots].sum(dtype=np.float64))

    def contributions(self, rows: NDArray[np.floating]) -> NDArray[np.float64]:
        """(rows, columns): how far the tests on each column moved the margin from the `usual`."""
        moved = np.zeros(rows.shape[::-1])
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            reached = self._reached(block)
            for column, nodes, steps in self._steps:
                took = np.unpackbits(reached.take(nodes, axis=0), axis=1, count=len(block))
                moved[column, start : start + _BLOCK] = steps @ took.astype(np.float32)
        return moved.T

    def to_state(self) -> State:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state)

    def _reached(self, rows: NDArray[np.floating]) -> NDArray[np.uint8]:
        """(nodes, bytes): a bit for each row, set if the row passes through the node."""
        columns = np.ascontiguousarray(rows.T, np.float32)
        # Each column twice, with a missing value below every threshold and then above.
        cells = np.stack([np.fmax(columns, -np.inf), np.fmin(columns, np.inf)], axis=1).reshape(-1, len(rows))
        tests, thresholds, levels = self._forks
        # A few tests at a time, which stay in the processor's cache.
        size = max(_CACHED_CELLS // len(rows), 1)
        goes_right = np.empty((len(tests), (len(rows) + 7) // 8), np.uint8)
        for some in (slice(start, start + size) for start in range(0, len(tests), size)):
            goes_right[some] = np.packbits(cells.take(tests[some], axis=0) >= thresholds[some, None], axis=1)
        reached = np.full((len(self.left), goes_right.shape[1]), 255, np.uint8)
        for nodes, asks in levels:
            here, right = reached.take(nodes, axis=0), goes_right.take(asks, axis=0)
            reached[self.left[nodes]], reached[self.left[nodes] + 1] = here & ~right, here & right
        return reached

    @cached_property
    def _forks(self) -> tuple[_Nodes, NDArray[np.float32], list[tuple[_Nodes, _Nodes]]]:
        """The distinct tests and their thresholds; and by depth, the nodes that fork and the test of each."""
        is_fork = self.left != np.arange(len(self.left))
        pairs = self.test << 32 | self.threshold.view(np.uint32)
        _, first, asks = np.unique(pairs, return_index=True, return_inverse=True)
        levels, nodes = [], self.roots
        for _ in range(self.depth):
            nodes = nodes[is_fork[nodes]]
            levels.append((nodes, asks[nodes]))
            nodes = np.concatenate([self.left[nodes], self.left[nodes] + 1])
        return self.test[first], self.threshold[first], levels

    @cached_property
    def _steps(self) -> list[tuple[int, _Nodes, NDArray[np.float32]]]:
        """For each column, the nodes that its tests lead to, and how far reaching each moves the margin."""
        forks = np.flatnonzero(self.left != np.arange(len(self.left)))
        parents, children = np.tile(forks, 2), np.concatenate([self.left[forks], self.left[forks] + 1])
        columns, steps = self.test[parents] // 2, self.value[children] - self.value[parents]
        return [
            (column, children[columns == column], steps[columns == column])
            for column in set(columns.tolist())
        ]


def _append_tree(tree: dict[str, Any], nodes: list[tuple[int, int, float, float]]) -> int:
    """Add one of xgboost's trees to `nodes`, breadth first, and return its depth."""
    first = len(nodes)
    order, depths = [0], [0]
    for place, node in enumerate(order):
        if tree["left_children"][node] < 0:
            # Nothing compares as at least NaN, so a leaf always goes "left", to itself.
            nodes.append((first + place, 0, np.nan, tree["split_conditions"][node]))
            continue
        test = 2 * tree["split_indices"][node] + (not tree["default_left"][node])
        nodes.append((first + len(order), test, tree["split_conditions"][node], 0.0))
        order += [tree["left_children"][node], tree["right_children"][node]]
        depths += [depths[place] + 1] * 2
    for place in reversed(range(len(order))):
        left, test, threshold, _ = nodes[first + place]
        if left != first + place:
            weights = [tree["sum_hessian"][order[left - first + side]] + 1e-12 for side in (0, 1)]
            mean = (weights[0] * nodes[left][3] + weights[1] * nodes[left + 1][3]) / sum(weights)
            nodes[first + place] = (left, test, threshold, mean)
    return depths[-1]
