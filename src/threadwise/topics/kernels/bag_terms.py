"""The DM factors of Equation 1: how well each topic explains a post's words, tags and time.

The factors are multiplied as they stand, with no logarithms, for all topics at once. To keep the product
in range, its binary exponent moves to an integer after every fourth factor.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.topics.kernels.compiler import inline, kernel
from threadwise.topics.kernels.lanes import (
    LANES,
    floats,
    ints,
    lane_numbers,
    largest,
    load,
    maximum,
    only_lane,
    prefetch,
    reinterpret,
    store,
    total,
)

_FRACTION_BITS = 23
_FRACTION = (1 << _FRACTION_BITS) - 1
_BIAS = 127
# A topic this many halvings below the best counts as impossible.
_NEGLIGIBLE = 64
_NO_TOPIC = -(1 << 29)
# A large vocabulary's counts outgrow the cache, so each row is asked for this many items early.
_AHEAD = 24


class PostBags(NamedTuple):
    """Bag `b` of post `p` is `items[starts[p, b]:starts[p, b + 1]]`, ascending: rows of `Counts.items`."""

    starts: NDArray[np.int64]  # (posts, bags + 1)
    items: NDArray[np.int32]


class Counts(NamedTuple):
    """What all users share. Rows are padded to whole lanes."""

    items: NDArray[np.int32]  # (items of all alphabets, topics)
    totals: NDArray[np.int32]  # (bags, topics)
    item_priors: NDArray[np.float32]  # (items of all alphabets,)
    total_priors: NDArray[np.float32]  # (bags,)
    topics: int


@inline
def _split(value: Any) -> tuple[Any, Any]:
    """Positive floats as fractions in [1, 2) and biased exponents."""
    bits = reinterpret(value)
    return reinterpret(bits & _FRACTION | _BIAS << _FRACTION_BITS), bits >> _FRACTION_BITS


@inline
def _weigh_lanes(bags: PostBags, counts: Counts, post: int, own: Any, column: int) -> tuple[Any, Any]:
    """The product for one run of topics, as fractions and exponents. `own` marks the post's own topic."""
    above, below, exponent = floats(1), floats(1), ints(0)
    last = len(bags.items) - 1
    for bag in range(len(counts.totals)):
        start, stop = bags.starts[post, bag], bags.starts[post, bag + 1]
        total_prior = floats(counts.total_priors[bag])
        size = load(counts.totals, bag, column) - (own & (stop - start))
        previous, repeat = -1, 0
        for group in range(start, stop, 4):
            for place in range(group, min(group + 4, stop)):
                item = bags.items[np.uint64(place)]
                prefetch(counts.items, bags.items[np.uint64(min(place + _AHEAD, last))], column)
                repeat = (repeat + 1) * (item == previous)
                previous = item
                # The own topic holds the post already, so there the factors count down: ~i is -1 - i.
                others = load(counts.items, item, column) + (own ^ repeat)
                above = above * (floats(others) + counts.item_priors[np.uint64(item)])
                below = below * (floats(size) + total_prior)
                size = size + 1
            above, gained = _split(above)
            below, lost = _split(below)
            exponent = exponent + gained - lost
    return above / below, exponent


@inline
def weigh_bags(
    bags: PostBags,
    counts: Counts,
    post: int,
    topic: int,
    weights: NDArray[np.float32],
    exponents: NDArray[np.int32],
) -> None:
    """Set `weights` to the DM factors of a post that is counted in `topic`, scaled so the best is about 1.

    `weights` and the scratch `exponents` are (1, padded topics). The padding gets weight 0.
    """
    highest = ints(_NO_TOPIC)
    for column in range(0, counts.topics, LANES):
        fraction, exponent = _weigh_lanes(bags, counts, post, only_lane(topic - column), column)
        is_padding = ints(counts.topics - 1 - column) - lane_numbers() >> 31
        exponent = exponent + (is_padding & _NO_TOPIC)
        highest = maximum(highest, exponent)
        store(weights, 0, column, fraction)
        store(exponents, 0, column, exponent)
    best = largest(highest)
    for column in range(0, counts.topics, LANES):
        gap = load(exponents, 0, column) - best
        matters = ints(-_NEGLIGIBLE) - gap >> 31
        store(
            weights,
            0,
            column,
            load(weights, 0, column) * reinterpret(gap + _BIAS << _FRACTION_BITS & matters),
        )


@inline
def sum_weights(weights: NDArray[np.float32]) -> float:
    summed = floats(0)
    for column in range(0, weights.shape[1], LANES):
        summed = summed + load(weights, 0, column)
    return float(total(summed))


@inline
def move_post(bags: PostBags, counts: Counts, post: int, old: int, new: int) -> None:
    for place in range(bags.starts[post, 0], bags.starts[post, -1]):
        item = np.uint64(bags.items[np.uint64(place)])
        counts.items[item, np.uint64(old)] -= 1
        counts.items[item, np.uint64(new)] += 1
    for bag in range(len(counts.totals)):
        length = bags.starts[post, bag + 1] - bags.starts[post, bag]
        counts.totals[bag, old] -= length
        counts.totals[bag, new] += length


@kernel
def apply_moves(bags: PostBags, counts: Counts, moves: NDArray[np.int32]) -> None:
    """Bring the counts up to date with `moves`, whose rows are (post, old topic, new topic)."""
    for move in range(len(moves)):
        move_post(bags, counts, moves[move, 0], moves[move, 1], moves[move, 2])


@kernel
def count_posts(bags: PostBags, counts: Counts, topics: NDArray[np.int32]) -> None:
    """Add every post to the counts of its topic."""
    for post in range(len(topics)):
        for bag in range(len(counts.totals)):
            start, stop = bags.starts[post, bag], bags.starts[post, bag + 1]
            counts.totals[bag, topics[post]] += stop - start
            for place in range(start, stop):
                counts.items[bags.items[place], topics[post]] += 1
