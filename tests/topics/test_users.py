from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from threadwise.derived.topics import TOPICS
from threadwise.topics.users import UserTopics


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_some_users_alone_have_the_rows_that_they_have_among_everyone(sample, preset):
    model = sample.derived.get(TOPICS).model
    posts = model.posts.with_columns(pl.when(pl.int_range(pl.len()) % 7 > 0).then("author"))
    model = replace(model, posts=posts, settings=replace(model.settings, preset=preset))
    everyone = UserTopics(model)
    some = UserTopics(model, among=[*everyone.ids[::40], "nobody"])
    assert some.ids == everyone.ids[::40]
    for table in ("post_counts", "answer_counts", "interest", "activity", "expertise"):
        assert np.array_equal(getattr(some, table), getattr(everyone, table)[::40])
    assert everyone.activity.sum(axis=0, dtype=np.float64) == pytest.approx(1)
