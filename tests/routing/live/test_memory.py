"""However posts come, go and change, the router ends as if it had been given them in order."""

from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.evaluation.planted import SPLIT, planted_posts
from threadwise.posts import HELPS_ANOTHER, in_threads
from threadwise.routing.live.history import History, to_days
from threadwise.routing.live.matching import Matching
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.quality import quality_columns
from threadwise.routing.live.ranker import columns_of
from threadwise.routing.live.replay import Moments
from threadwise.routing.live.signals import Reading
from threadwise.routing.live.waiting import waiting_columns
from threadwise.routing.methods import fit_router
from threadwise.routing.protocol import questions_of
from threadwise.topics.settings import TopicSettings

# Times are made distinct, since the order of ties is that of arrival.
POSTS = (
    planted_posts().head(600).with_columns(pl.col("created") + pl.duration(seconds=pl.int_range(pl.len())))
)
QUESTION = list(questions_of(in_threads(POSTS)))[-1]
EDITS = {
    "score": pl.col("score") + 50,
    "accepted": pl.lit(True),
    "author": pl.lit("anyone"),
    "body": pl.lit(POSTS["body"][0]),
    "tags": pl.lit(["moved"]),
    "created": pl.col("created") - timedelta(days=9, milliseconds=1),
    "parent_id": pl.lit("q3"),
}


@cache
def lexicon():
    return fit_router("live", in_threads(POSTS), TopicSettings(sweeps=20)).memory.lexicon


def remembering(posts):
    memory = Memory(lexicon(), History.empty(), daily=False)
    memory.update(in_threads(posts))
    return memory


def signals(memory):
    matching = Matching(memory, memory.query(QUESTION, to_days(QUESTION.asked)))
    users = np.array(sorted(matching.candidates()[0], key=memory.history.users.__getitem__))
    reading = Reading(matching, users[None])
    found = reading.signals() | {"quality": quality_columns(reading)}
    return [memory.history.users[user] for user in users], found


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from([*EDITS, "delete"]), st.sampled_from(POSTS["id"].to_list())), max_size=4
    )
)
def test_edits_and_deletions_give_the_signals_of_a_fresh_start(changes):
    posts, memory = POSTS, remembering(POSTS)
    for change, id in changes:
        signals(memory)
        is_it = pl.col("id") == id
        if change == "delete":
            posts = posts.filter(~is_it)
        elif id != "q3":
            posts = posts.with_columns(pl.when(is_it).then(EDITS[change]).otherwise(change).alias(change))
        changed = in_threads(posts).filter(is_it | (pl.col("thread") == id))
        memory.update(changed, {id} - {*changed["id"]})
    (users, found), (expected_users, expected) = signals(memory), signals(remembering(posts))
    assert users == expected_users
    assert sorted(memory.history.ids) == sorted(in_threads(posts)["id"])
    for name in expected:
        assert found[name] == pytest.approx(expected[name], abs=2e-3), name


def test_a_new_vote_on_a_fitted_post_lays_nothing_out_anew(real_posts):
    posts = in_threads(real_posts("onstartups").head(1_500))
    memory = fit_router("live", posts, TopicSettings(sweeps=5)).memory
    memory.update(posts.with_columns(pl.col("score") + 1)[::7])
    assert memory.habits.counted == posts.height
    assert (memory.history.score - posts["score"].to_numpy()).sum() == len(posts[::7])


def test_answers_fade_by_their_half_life():
    memory = remembering(POSTS)
    now = memory.move_to(to_days(SPLIT))
    answers = in_threads(POSTS).filter(HELPS_ANOTHER, author="busy1")["posted"]
    expected = sum(0.5 ** ((SPLIT - time) / timedelta(14)) for time in answers)
    busy = memory.history.numbered(["busy1"])[None]
    habits, _ = memory.habits.read(busy, np.array([now]), np.array([memory.habits.counted]))
    assert habits["answers"][0, 0, 3] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("wait", [0, 0.3])
def test_questions_that_are_read_together_get_what_each_gets_alone(wait):
    def read(moments):
        matching = moments.matching(memory)
        reading = Reading(matching, matching.candidates(20))
        columns = [columns_of(reading.signals()), quality_columns(reading)]
        columns += [waiting_columns(reading, columns[0][..., 0])] if wait else []
        return reading.users, np.concatenate(columns, axis=2)

    memory = remembering(POSTS)
    moments = Moments.of(memory, np.unique(memory.history.thread), (wait,))
    users, columns = (part[::9] for part in read(moments))
    assert (users[1] == -1).any() and (users[-1] != -1).all()
    for place in range(1, len(users)):
        (own_users,), (own_columns,) = read(moments.take([9 * place]))
        assert own_users.tolist() == [user for user in users[place] if user != -1]
        assert own_columns == pytest.approx(columns[place, : len(own_users)], abs=2e-3)
