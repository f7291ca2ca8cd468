"""The likeliest users for a question, of those who may be suggested."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.matching import CANDIDATES, Matching
from threadwise.routing.live.postings import Field
from threadwise.routing.live.router import LiveRouter, Scored
from threadwise.routing.protocol import Goal
from threadwise.text.bags import Ids

# How many of a user's newest posts show whether they ever answer.
_RECALLED = 200
_YEAR = 365


class Conduct(NamedTuple):
    # Replies to others but never answers, as a manager who passes questions on.
    only_chats: NDArray[np.bool_]
    answered_in_year: NDArray[np.bool_]


def conduct_of(matching: Matching, users: Ids) -> Conduct:
    memory, history = matching.memory, matching.memory.history
    rows, places, _ = history.postings.find(Field.AUTHOR, users, memory.habits.counted, _RECALLED)
    is_answer, in_year = memory.is_answer(rows), rows >= history.rows_before(matching.query.now - _YEAR)
    replied, answered, lately = (
        np.bincount(places, counted, len(users)) > 0
        for counted in (history.helps[rows], is_answer, is_answer & in_year)
    )
    return Conduct(replied & ~answered, lately)


def shortlist(
    router: LiveRouter,
    matching: Matching,
    n: int,
    goal: Goal,
    skip: Collection[str],
    also: Collection[int] = (),
) -> Scored:
    """The first `n` who are not in `skip`, and the users `also` wherever they come.

    Skipped users stay among the candidates, so that skipping one changes nobody else's chance.
    """
    names, candidates = matching.memory.history.users, max(n, CANDIDATES)
    while True:
        scored = router.score(matching, goal, candidates, also)
        users = scored.users.tolist()
        allowed = [place for place, user in enumerate(users) if names[user] not in skip]
        kept: list[int] = []
        # A few at a time, since the first nearly always do.
        for start in range(0, len(allowed), n + 10):
            some = np.array(allowed[start : start + n + 10])
            kept += some[~conduct_of(matching, scored.users[some]).only_chats][: n - len(kept)].tolist()
            if len(kept) == n:
                break
        if len(kept) == n or len(users) < candidates:
            kept = sorted({*kept, *(place for place in allowed if users[place] in also)})
            return scored.take(np.array(kept, np.intp))
        candidates *= 4
