"""Questions that have waited, in a synthetic community where others answer those than answer new ones."""

from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.evaluation.planted import text
from tests.topics.twin import START
from threadwise.evaluation.backtest import Plan, backtest
from threadwise.evaluation.splits import Period, replay_sample
from threadwise.posts import Post, in_threads, to_table
from threadwise.routing.live.adviser import Adviser
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.methods import fit_router
from threadwise.routing.protocol import questions_of
from threadwise.topics.settings import TopicSettings

DAY, SPLIT = timedelta(1), START + timedelta(120)
SETTINGS = TopicSettings(topics=2, sweeps=10)


def community():
    """Half the questions are answered at once. Of the rest, `late` answers half, after two days."""
    random, posts = np.random.default_rng(0), []
    for number in range(600):
        id, asked, luck = f"q{number}", START + timedelta(hours=6 * number), random.random()
        posts.append(Post(id, None, f"asker{number % 37}", asked, title=text(number % 2, random)))
        user, hours = ("quick", 0.5) if luck < 0.5 else ("late", 48)
        if luck < 0.75:
            posts.append(Post(f"a{number}", id, user, asked + timedelta(hours=hours), body=text(0, random)))
    return in_threads(to_table(posts))


POSTS = community()
TRAINING = POSTS.filter(pl.col("posted") < SPLIT)
UNANSWERED = list(questions_of(POSTS.filter(pl.len().over("thread") == 1, pl.col("asked") > SPLIT)))


@pytest.fixture(scope="module")
def router():
    fitted = fit_router("live", TRAINING, SETTINGS)
    fitted.observe(POSTS.slice(TRAINING.height))
    return fitted


def chances(router, question, wait):
    advice = Adviser(router, question.asked + wait).advise(question, 50)
    return {one.user: one.chance * (advice.reply_chance or 1) for one in advice.suggestions}


def test_a_question_that_has_waited_goes_to_whoever_answers_late(router):
    for question in UNANSWERED[:10]:
        assert next(iter(chances(router, question, timedelta()))) == "quick"
        assert next(iter(chances(router, question, DAY))) == "late"
        adviser = Adviser(router, question.asked + DAY)
        assert adviser.advise(question).suggestions[0].user == "late"
        assert adviser.advise(replace(question, id=None)).suggestions[0].user == "quick"


def test_chances_are_those_of_a_question_that_has_waited_so_long(router):
    after_a_day, after_a_week = (
        pl.DataFrame([chances(router, one, wait) for one in UNANSWERED[:10]]).mean().row(0, named=True)
        for wait in (DAY, 7 * DAY)
    )
    assert after_a_day["late"] == pytest.approx(0.5, abs=0.12)
    assert after_a_day["quick"] < 0.03 and after_a_week["late"] < 0.05


def test_the_chance_of_a_reply_follows_what_happens_after_the_fit(router):
    deserted = LiveRouter.from_state(deepcopy(router.to_state()))
    gone = POSTS.filter(pl.col("posted") > START + 60 * DAY, author="late")["id"].to_list()
    deserted.observe(POSTS.clear(), gone)
    question = UNANSWERED[-1]
    usual, lately = (
        Adviser(one, question.asked + DAY).advise(question).reply_chance for one in (router, deserted)
    )
    assert usual == pytest.approx(0.5, abs=0.12) and lately < usual - 0.12


def test_a_neglected_question_still_has_users_worth_asking(router):
    assert Adviser(router, UNANSWERED[0].asked + 30 * DAY).candidates(UNANSWERED[:1])[0][0].chance > 0.5


def test_those_in_the_thread_take_no_chance_from_the_others(router):
    thread = POSTS.filter(author="quick")["thread"][-20]
    (question,) = questions_of(POSTS.filter(thread=thread))
    found = chances(router, question, DAY)
    assert "quick" not in found and 0 < found["late"] < 0.05


def test_what_is_posted_after_the_ask_changes_nothing(router):
    thread = POSTS.filter(author="late")["thread"][-10]
    (question,) = questions_of(POSTS.filter(thread=thread))
    then = LiveRouter.from_state(deepcopy(router.to_state()))
    then.observe(POSTS.clear(), POSTS.filter(pl.col("posted") > question.asked + DAY)["id"].to_list())
    assert chances(then, question, DAY) == pytest.approx(chances(router, question, DAY), rel=1e-3)


def test_it_is_saved(router):
    question, state = UNANSWERED[0], router.to_state()
    assert chances(LiveRouter.from_state(state), question, DAY) == chances(router, question, DAY)


def test_a_backtest_routes_the_questions_that_waited_when_they_had():
    period = Period(None, SPLIT, None)
    late = POSTS.filter(pl.col("asked") >= SPLIT, author="late")
    assert replay_sample(POSTS, period, 2 * DAY).questions.select("id", "asked").rows() == (
        late.select("thread", "posted").rows()
    )
    figures = backtest(POSTS, period, Plan(["live"], [SETTINGS], after=DAY)).figures.filter(metric="msc@1")
    assert dict(figures.select("method", "value").rows()) == {"live": 1, "recent": pytest.approx(0, abs=0.1)}
