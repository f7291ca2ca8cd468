"""Sharing questions out among users, so that nobody gets more than they have room for."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from threadwise.errors import ThreadwiseError

# Costs are whole numbers, which keeps ties exact: thousandths of -log(chance).
_SCALE, _LEAST_CHANCE = 1_000, 1e-300
# Pairs of a question and a slot. Only thousands of questions under a cap of a hundred or so come near it.
_MOST_PAIRS = 20_000_000
_PRUNINGS = 3


def assign(
    chances: Sequence[Mapping[str, float]],
    room: Mapping[str, int],
    each: int,
    further: Sequence[Mapping[str, float]] | None = None,
) -> list[list[str]]:
    """Up to `each` users for every question, given its candidates' chances and the `room` that each has.

    Every question gets its first user before any gets a second. Each round is an exact optimum: as many
    questions as possible get a user, and among those ways the product of the chances is the greatest.
    `further` replaces `chances` after the first round.
    """
    left = Counter(room)
    chosen: list[list[str]] = [[] for _ in chances]
    for _ in range(each):
        options = [
            {user: chance for user, chance in candidates.items() if left[user] > 0 and user not in taken}
            for candidates, taken in zip(chances, chosen, strict=True)
        ]
        if not any(options):
            break
        for taken, user in zip(chosen, _one_each(_contenders(options, left), left), strict=True):
            if user is not None:
                taken.append(user)
                left[user] -= 1
        chances = chances if further is None else further
    return chosen


def _contenders(options: list[dict[str, float]], room: Mapping[str, int]) -> list[dict[str, float]]:
    """Without the candidates that no optimum needs: those below one who has room for all who want them."""
    for _ in range(_PRUNINGS):
        wanted = Counter(user for candidates in options for user in candidates)
        free = {user for user, count in wanted.items() if count <= room[user]}
        floors = [max((some[user] for user in free.intersection(some)), default=0) for some in options]
        options = [
            {user: chance for user, chance in some.items() if chance >= floor}
            for some, floor in zip(options, floors, strict=True)
        ]
    return options


def _one_each(options: list[dict[str, float]], room: Mapping[str, int]) -> list[str | None]:
    """A least-cost matching of questions to the users' slots, or else to a slot of their own for nobody."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    wanted = Counter(user for candidates in options for user in candidates)
    owners: list[str | None] = [None] * len(options)
    first_slots: dict[str, int] = {}
    rows, firsts, spans, costs = [], [], [], []
    for row, candidates in enumerate(options):
        for user, chance in candidates.items():
            # Someone with room for all who want them needs no shared slots, however large the cap.
            is_scarce = wanted[user] > room[user]
            span = room[user] if is_scarce else 1
            if not is_scarce or user not in first_slots:
                first_slots[user] = len(owners)
                owners += [user] * span
            rows.append(row)
            firsts.append(first_slots[user])
            spans.append(span)
            costs.append(1 + round(-_SCALE * math.log(min(max(chance, _LEAST_CHANCE), 1))))
    if sum(spans) > _MOST_PAIRS:
        raise ThreadwiseError(f"{len(options):,} questions are too many to share out at once. Lower --days.")
    # Going without costs more than any rearrangement of the others could save.
    unserved = np.arange(len(options))
    penalty = np.full(len(options), float(max(costs)) * (len(options) + 1))
    slots = np.repeat(firsts - np.cumsum(spans) + spans, spans) + np.arange(sum(spans))
    graph = csr_array(
        (
            np.concatenate([np.repeat(costs, spans), penalty]),
            (
                np.concatenate([np.repeat(rows, spans), unserved]).astype(np.int32),
                np.concatenate([slots, unserved]).astype(np.int32),
            ),
        ),
        shape=(len(options), len(owners)),
    )
    return [owners[slot] for slot in min_weight_full_bipartite_matching(graph)[1]]
