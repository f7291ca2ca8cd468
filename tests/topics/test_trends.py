from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

from threadwise.posts import TIME
from threadwise.topics.trends import Compared, find_trends

END = datetime(2024, 6, 30, 12, tzinfo=UTC)


def threads(*runs):
    """Each run is a topic, and the days ago on which it had a thread."""
    rows = [(topic, END - timedelta(day)) for topic, days in runs for day in days]
    return pl.DataFrame(rows, {"topic": pl.Int16, "posted": TIME}, orient="row")


def test_only_what_moved_lately_is_rising_or_falling():
    steady = [(0, range(2_000)), (1, range(2_000))]
    long_ago, over_by_now = (2, [*range(700, 1_000)] * 2), (3, [*range(185, 270)] * 3)
    new, gone = (4, range(0, 90, 3)), (5, range(90, 2_000, 3))
    found = find_trends(threads(*steady, long_ago, over_by_now, new, gone), 6)
    assert found["trend"].to_list()[2:] == [None, None, "rising", "falling"]
    dates = [f"{time:%F}" for time in found["since", "split", "until"].row(0)]
    assert dates == ["2023-10-05", "2024-04-02", "2024-07-01"]
    assert found["early_threads", "late_threads"].row(5) == (60, 0)


@pytest.mark.parametrize(
    ("days", "late", "early"),
    [
        (range(2_000), 90, 180),
        (range(0, 2_000, 3), 180, 360),
        (range(0, 2_000, 30), 365, 730),
        (range(60), 30, 30),
    ],
)
def test_lately_is_longer_where_threads_are_few_and_shorter_where_history_is(days, late, early):
    compared = Compared.lately(threads((0, days))["posted"], 2, END)
    assert (compared.late.days, compared.early.days) == (late, early)


def test_p_values_are_fishers_and_chance_alone_seldom_passes():
    chance, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        days, topics = chance.uniform(0, 1_100, 900), chance.integers(0, 30, 900)
        found = find_trends(threads(*((topic, [day]) for topic, day in zip(topics, days, strict=True))), 30)
        alarms += found["trend"].count() > 0
    assert alarms <= 5
    for row in found.to_dicts():
        late = hypergeom(row["all_early"] + row["all_late"], row["all_late"], row["threads"])
        count = row["late_threads"]
        assert row["p_value"] == pytest.approx(2 * min(late.cdf(count - 1), late.sf(count)) + late.pmf(count))
