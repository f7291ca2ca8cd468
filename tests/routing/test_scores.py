"""The baselines' scores, against other implementations of their formulas."""

import subprocess
import sys
from dataclasses import replace

import bm25s
import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import jensenshannon

from tests.evaluation.planted import SPLIT, TOPICS, planted_posts
from threadwise.posts import HELPS_ANOTHER, IS_QUESTION, in_threads
from threadwise.routing.bm25 import QuestionIndex
from threadwise.routing.cqarank import authority
from threadwise.routing.paper import TopicRouter, topic_router
from threadwise.routing.protocol import Question, questions_of
from threadwise.topics.baselines.tem import fit_tem
from threadwise.topics.corpus import Corpus
from threadwise.topics.settings import TopicSettings

POSTS = in_threads(planted_posts())


@pytest.fixture(scope="module")
def tem():
    return fit_tem(Corpus.learn(POSTS), TopicSettings(topics=TOPICS))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("lowest_factor", [None, 0, -5, -100])
def test_skipping_unlikely_users_changes_no_ranking(tem, seed, lowest_factor):
    random = np.random.default_rng(seed)
    topics, *interest = random.dirichlet(np.full(12, 0.3), 501).astype(np.float32)
    factor = None if lowest_factor is None else random.uniform(lowest_factor, 1, (500, 12)).astype(np.float32)
    users = list(map(str, range(500)))
    router = TopicRouter(
        tem.encoder, users, np.ones(500, bool), np.array(interest), tem.word_probabilities, activity=factor
    )
    expected = np.array([1 - jensenshannon(shares, topics, base=2) ** 2 for shares in interest])
    expected *= 1 if factor is None else factor @ topics
    ranking = router.rank_for(topics, 10, "answer")
    assert ranking.users == [users[row] for row in np.argsort(-expected)[:10]]
    assert np.allclose(ranking.scores, np.sort(expected)[::-1][:10], atol=1e-4)


def test_equation_13_sums_over_words_and_over_tags(tem):
    words, tags = tem.encoder.vocabulary.words, tem.encoder.tags
    question = Question(SPLIT, f"{words[3]} {words[50]}", tags=tags[:2], asker=tem.users[4])
    expected = (
        tem.steady_interest[4]
        * tem.word_probabilities[[3, 50]].sum(axis=0)
        * tem.tag_probabilities[:2].sum(axis=0)
    )
    found = topic_router(tem, "paper", with_activity=False).question_topics(question)
    assert np.allclose(found, expected / expected.sum())


def test_the_paper_protocol_keeps_the_asker(tem):
    router, question = topic_router(tem, "paper", with_activity=False), Question(SPLIT, asker="busy1")
    assert replace(router, keeps_asker=True).rank(question, 1).users == ["busy1"]


def test_cqarank_is_the_stationary_distribution_of_its_walk(tem):
    size, found = len(tem.users), authority(tem, POSTS)
    answers = np.zeros((size, size))
    for asker, author in POSTS.filter(HELPS_ANOTHER).select("asker", "author").iter_rows():
        answers[tem.users.index(asker), tem.users.index(author)] += 1
    for topic, interest in enumerate(tem.interest.T.astype(float)):
        jump = interest * tem.expertise[:, topic].clip(0)
        jump /= jump.sum()
        edges = answers * (1 - np.abs(interest[:, None] - interest))
        walk = np.array([0.2 * row / row.sum() + 0.8 * jump if row.any() else jump for row in edges])
        assert np.allclose(found[:, topic], np.linalg.matrix_power(walk, 64)[0], atol=1e-6)


def test_bm25_agrees_with_bm25s():
    questions = POSTS.filter(IS_QUESTION).with_columns(pl.col("body").str.head(pl.int_range(pl.len()) % 80))
    index, peer = QuestionIndex.of(questions), bm25s.BM25(k1=1.2, b=0.75)
    peer.index([list(map(str, index.terms[row])) for row in range(questions.height)], show_progress=False)
    for row, question in enumerate(questions_of(questions.head(10))):
        expected = peer.get_scores(list(set(map(str, index.terms[row]))))
        assert np.allclose(index.similarities(question), expected, rtol=1e-4)


def test_naming_the_methods_loads_no_heavy_library():
    code = (
        "import sys, threadwise.routing.methods; assert not {'numba', 'numpy', 'polars'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
