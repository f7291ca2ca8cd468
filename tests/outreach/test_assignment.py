import math
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwise.errors import ThreadwiseError
from threadwise.outreach.assignment import assign

users = st.sampled_from("abcd")
problems = (
    st.lists(st.dictionaries(users, st.sampled_from([0.001, 0.05, 0.1, 0.3, 0.9])), max_size=5),
    st.dictionaries(users, st.integers(-1, 4)),
)


def worth(chances, picks):
    logs = [math.log(some[user]) for some, user in zip(chances, picks, strict=True) if user]
    return len(logs), sum(logs)


@given(*problems)
def test_no_other_assignment_is_better(chances, room):
    allowed = [
        picks
        for picks in product(*([None, *some] for some in chances))
        if all(count <= room.get(user, 0) for user, count in Counter(filter(None, picks)).items())
    ]
    found = tuple(chosen[0] if chosen else None for chosen in assign(chances, room, 1))
    assert found in allowed
    assert worth(chances, found) == pytest.approx(max(worth(chances, picks) for picks in allowed), abs=0.01)


@given(*problems)
def test_second_users_keep_within_the_cap_and_displace_no_first(chances, room):
    chosen = assign(chances, room, 3)
    assert [some[:1] for some in chosen] == assign(chances, room, 1)
    assert all(len(set(some)) == len(some) <= 3 for some in chosen)
    assert all(
        count <= room[user] for user, count in Counter(user for some in chosen for user in some).items()
    )


def test_the_expert_is_kept_for_the_question_that_needs_them():
    chances = [{"expert": 0.6, "other": 0.3}, {"expert": 0.5, "other": 0.01}]
    assert assign(chances, {"expert": 1, "other": 1}, 1) == [["other"], ["expert"]]


def test_a_huge_cap_is_no_burden_and_a_huge_problem_is_refused():
    chances = [dict.fromkeys("abc", 0.1)] * 4_000
    assert all(assign(chances, dict.fromkeys("abc", 10**9), 1))
    with pytest.raises(ThreadwiseError, match="Lower `days`"):
        assign(chances, dict.fromkeys("abc", 3_000), 1)
