import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.evaluation.planted import SPLIT, TOPICS, planted_posts
from threadwise.errors import ThreadwiseError
from threadwise.evaluation.splits import Period
from threadwise.evaluation.topics import TopicSample, compare_topics, perplexity
from threadwise.posts import in_threads
from threadwise.text.bags import Bags
from threadwise.topics.baselines.models import FITTERS
from threadwise.topics.settings import TopicSettings

POSTS = in_threads(planted_posts())
PERIOD = Period(None, SPLIT, None)
SAMPLE = TopicSample.cut(POSTS, PERIOD, 0)


@pytest.mark.parametrize("model", ["ttea", "lda"])
def test_perplexity_is_equations_10_and_11(model):
    tables, posts, total = FITTERS[model](SAMPLE.training, TopicSettings(topics=TOPICS)), SAMPLE.held_out, 0
    for row, author in enumerate(posts.posts["author"]):
        interest, chances = (
            tables.interest[tables.users.index(author)],
            (tables.word_probabilities if model == "lda" else tables.word_chances)[posts.words[row]].astype(
                float
            ),
        )
        total += math.log((chances @ interest).prod() if model == "lda" else chances.prod(axis=0) @ interest)
    assert perplexity(tables, posts) == pytest.approx(math.exp(-total / len(posts.words.items)), rel=1e-5)


def test_a_very_long_post_does_not_underflow():
    tables, size = (
        FITTERS["ttea"](SAMPLE.training, TopicSettings(topics=TOPICS)),
        len(SAMPLE.training.encoder.vocabulary),
    )
    even = replace(tables, word_chances=np.full_like(tables.word_probabilities, 1 / size))
    post = replace(
        SAMPLE.held_out.take(np.array([0])), words=Bags(np.array([0, 5_000]), np.zeros(5_000, np.int32))
    )
    assert perplexity(even, post) == pytest.approx(size, rel=1e-3)


def test_the_planted_number_of_topics_predicts_better_than_too_few():
    settings = [TopicSettings(topics=count, sweeps=50) for count in (2, TOPICS)]
    figures = compare_topics(POSTS, PERIOD, list(FITTERS), settings, runs=1)
    few, right = figures.filter(topics=2), figures.filter(topics=TOPICS)
    assert right["method"].to_list() == list(FITTERS)
    assert (right["perplexity"] < few["perplexity"]).all()
    assert right["npmi"].min() > 0.2
    assert right["diversity"].min() == 1


def test_no_later_post_by_the_same_users_is_explained():
    strangers = POSTS.with_columns(pl.when(pl.col("posted") < SPLIT).then("author"))
    with pytest.raises(ThreadwiseError, match="nothing to predict"):
        TopicSample.cut(strangers, PERIOD, 0)


def test_questions_alone_are_enough_to_judge_topics_but_not_routing():
    questions = POSTS.filter(pl.col("parent_id").is_null())
    assert len(TopicSample.cut(questions, Period.within(questions, None, None, None, "posts"), 0).held_out)
    with pytest.raises(ThreadwiseError, match="needs answers by known users"):
        Period.within(questions, None, None, None)
