"""A ranking may rest only on what was known when its question was asked."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from threadwise.posts import in_threads, to_time
from threadwise.routing.methods import fit_router
from threadwise.routing.protocol import questions_of
from threadwise.threads.answers import with_answers_when_posted
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import fit_topics
from threadwise.topics.settings import TopicSettings

# The split, and the time after which the first question is routed. onstartups has bare dates.
CASES = {
    "onstartups": ("2009-12-10", "2009-12-22"),
    "physics": ("2015-02-10", "2015-02-14"),
    "urho3d": ("2014-08-01", "2014-08-20"),
}


def rankings(posts, split, question):
    """The whole pipeline, from vocabulary to ranker, on a posts table that may run on past the question."""
    posts = with_answers_when_posted(in_threads(posts))
    known = posts.filter(pl.col("posted") < split).height
    router = fit_router("live", posts.head(known), TopicSettings(sweeps=20))
    assert router.ranker.network is not None
    router.observe(posts.slice(known))
    found = [router.rank(question, 100, goal) for goal in ("answer", "best")]
    *_, waiting = questions_of(posts.filter(pl.col("asked") < question.asked - timedelta(1)))
    found.append(router.rank(replace(waiting, asked=question.asked), 100))
    return [ranking.users for ranking in found], np.concatenate([ranking.scores for ranking in found])


@pytest.fixture(scope="module", params=CASES)
def case(request, real_posts):
    split, later = map(to_time, CASES[request.param])
    posts = real_posts(request.param).filter(pl.col("created") < later + timedelta(20))
    question = next(one for one in questions_of(in_threads(posts)) if one.asked > later)
    return posts, split, question, rankings(posts, split, question)


def scrambled(posts, which):
    random = np.random.default_rng(0)
    marks = {"score": random.integers(-5, 500, posts.height), "accepted": random.random(posts.height) < 0.5}
    return posts.with_columns(
        pl.when(which).then(pl.Series(values)).otherwise(name).alias(name) for name, values in marks.items()
    )


def test_later_posts_and_the_marks_of_those_under_30_days_old_change_nothing(case):
    posts, split, question, (users, scores) = case
    # A reply is never older than its question, whatever its date says.
    young = in_threads(posts).filter(pl.col("posted") >= question.asked - timedelta(30))["id"]
    posts = scrambled(posts, pl.col("id").is_in(young.to_list()))
    earlier = posts.filter((pl.col("created") < question.asked) | (pl.col("id") == question.id))
    found_users, found_scores = rankings(earlier, split, question)
    assert found_users == users
    assert found_scores == pytest.approx(scores, abs=1e-5)


def test_the_topic_tables_that_it_is_given_rest_on_no_young_score(real_posts):
    posts = in_threads(real_posts("onstartups").filter(pl.col("created") < to_time("2009-11-20")))
    changed = scrambled(posts, pl.col("posted") > pl.col("posted").max() - timedelta(30))
    first, second = (fit_topics(Corpus.learn(some), TopicSettings(sweeps=5)) for some in (posts, changed))
    assert np.array_equal(first.word_counts, second.word_counts), "levels must skip scores under 30 days old"


@pytest.mark.parametrize("case", ["onstartups"], indirect=True)
def test_older_marks_do_count(case):
    posts, split, question, (users, _) = case
    old = pl.col("created") < question.asked - timedelta(30)
    assert rankings(scrambled(posts, old), split, question)[0][1] != users[1]
