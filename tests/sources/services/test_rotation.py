import json
import time

from hypothesis import given, settings
from hypothesis import strategies as st

from threadwise.sources.sync import Rotation
from threadwise.sources.sync.rotation import FEWEST, MOST, NEWEST, ROUND_SECONDS


def turn(cursor, active):
    rotation = Rotation(cursor)
    due = list(rotation.due(active, ()))
    return due, json.loads(json.dumps(rotation.saved()))


@settings(derandomize=True, max_examples=50)
@given(st.integers(0, 300), st.integers(1, 7))
def test_every_thread_has_its_turn_within_a_round_and_the_newest_every_time(count, alike):
    active = {str(number): number // alike for number in range(count)}
    (due, cursor), seen = turn(None, active), set()
    assert due == []
    for _ in range(count // FEWEST + 1):
        due, cursor = turn(cursor, active)
        assert len(due) == len(set(due)) == min(count, NEWEST + FEWEST)
        assert [active[id] for id in due[:NEWEST]] == sorted(active.values(), reverse=True)[:NEWEST]
        seen.update(due)
    assert seen == set(active)


def test_the_share_grows_with_the_time_since_the_last_sync():
    active = {str(number): number for number in range(5_000)}
    for rounds, turns in ((0.0999, 500), (3, MOST)):
        cursor = {"rotation": {"time": time.time() - rounds * ROUND_SECONDS, "place": None}}
        assert len(turn(cursor, active)[0]) == NEWEST + turns
