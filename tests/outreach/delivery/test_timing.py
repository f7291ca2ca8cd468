from datetime import UTC, datetime, timedelta

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from threadwise.outreach.delivery.timing import ANY_HOUR, Hold, Timetable, usual_hours
from threadwise.store.database import Store

START, HOUR = datetime(2024, 3, 1, tzinfo=UTC), timedelta(hours=1)
hours = st.frozensets(st.integers(0, 23), min_size=1)


def test_usual_hours_wrap_round_midnight():
    times = [START + timedelta(day, minutes=day * 7 - 70) for day in range(20)] + [START + 12 * HOUR]
    assert usual_hours(pl.Series(times)) == {22, 23, 0, 1}


def test_bare_dates_and_a_few_posts_tell_no_hour():
    assert usual_hours(pl.Series([START + timedelta(day) for day in range(20)])) == ANY_HOUR
    assert usual_hours(pl.Series([START, START + HOUR])) == ANY_HOUR


@given(running=hours, usual=hours, every=st.sampled_from([None, HOUR]))
def test_on_any_daily_schedule_a_message_goes_daily_and_at_a_usual_hour_if_one_is_run(running, usual, every):
    runs, sent = [], []
    for now in (START + timedelta(day, hours=hour) for day in range(6) for hour in sorted(running)):
        if not Timetable(now, runs, every).hold(usual, max(sent, default=None)):
            sent.append(now)
        runs.append(now)
    settled = [time for time in sent if time >= START + timedelta(3)]
    assert len(settled) >= 3
    assert not running & usual or all(time.hour in usual for time in settled)


def test_a_timer_is_believed_on_its_first_day_only(tmp_path):
    outbox, night = Store(tmp_path).create().outbox, frozenset([2])
    holds = []
    for now in (START + timedelta(day, hours=9) for day in range(4)):
        holds.append(Timetable(now, outbox.runs(), HOUR).hold(night, None))
        outbox.note_run(now)
    assert holds == [Hold.not_about, Hold.not_about, None, None]
