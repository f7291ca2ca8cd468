"""The likeliest users for a question, of those who may be suggested."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.routing.live.matching import CANDIDATES, Matching
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.postings import Field
from threadwise.routing.live.router import LiveRouter, Scored
from threadwise.routing.protocol import Goal
from threadwise.text.bags import Ids

# How many of a user's newest posts show whether they ever answer.
_RECALLED = 200
_YEAR = 365
# Users who are looked up beyond those wanted, in case some only chat.
_SPARE = 10


class Conduct:
    """How users have behaved by the memory's present moment. Each is looked up once."""

    def __init__(self, memory: Memory, now: float) -> None:
        self._memory, self._now = memory, now
        self._is_known, self._only_chats, self._answered = np.zeros((3, len(memory.history.users)), np.bool_)

    def only_chats(self, users: Ids) -> NDArray[np.bool_]:
        """They reply to others but never answer, as a manager who passes questions on."""
        self.look_up(users)
        return self._only_chats[users]

    def answered_in_year(self, users: Ids) -> NDArray[np.bool_]:
        self.look_up(users)
        return self._answered[users]

    def look_up(self, users: Ids) -> None:
        if not len(users := users[~self._is_known[users]]):
            return
        memory, history = self._memory, self._memory.history
        rows, places, _ = history.postings.find(Field.AUTHOR, users, memory.habits.counted, _RECALLED)
        is_answer, in_year = memory.is_answer(rows), rows >= history.rows_before(self._now - _YEAR)
        replied, answered, self._answered[users] = (
            np.bincount(places, counted, len(users)) > 0
            for counted in (history.helps[rows], is_answer, is_answer & in_year)
        )
        self._only_chats[users] = replied & ~answered
        # Last, since another thread may be asking about the same users.
        self._is_known[users] = True


class Wanted(NamedTuple):
    """The first `n` who are not in `skip`, and the users `also` wherever they come."""

    n: int
    skip: Collection[str]
    also: Collection[int] = ()


def shortlists(
    router: LiveRouter, matching: Matching, goal: Goal, wanted: Sequence[Wanted], conduct: Conduct
) -> list[Scored]:
    """Skipped users stay among the candidates, so that skipping one changes nobody else's chance."""
    names, usual = matching.memory.history.users, max(CANDIDATES, *(one.n for one in wanted))

    def shortlist(place: int, scored: Scored, candidates: int) -> Scored:
        (n, skip, also), users = wanted[place], scored.users.tolist()
        allowed = [row for row, name in enumerate(names.take(scored.users)) if name not in skip]
        kept: list[int] = []
        # A few at a time, since the first nearly always do.
        for start in range(0, len(allowed), n + _SPARE):
            some = np.array(allowed[start : start + n + _SPARE])
            kept += some[~conduct.only_chats(scored.users[some])][: n - len(kept)].tolist()
            if len(kept) == n:
                break
        if len(kept) == n or len(users) < candidates:
            kept = sorted({*kept, *(row for row in allowed if users[row] in also)})
            return scored.take(np.array(kept, np.intp))
        alone = Matching(matching.memory, matching.queries[place])
        return shortlist(place, router.score(alone, goal, 4 * candidates, also), 4 * candidates)

    each = router.score_each(matching, goal, usual, [one.also for one in wanted])
    if len(each) > 1:
        conduct.look_up(
            np.unique(
                np.concatenate(
                    [scored.users[: one.n + _SPARE] for scored, one in zip(each, wanted, strict=True)]
                )
            )
        )
    return [shortlist(place, scored, usual) for place, scored in enumerate(each)]
