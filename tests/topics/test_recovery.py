"""Plant topics, experts and trends, and demand them back."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.topics.twin import START, corpus_of, random_corpus, word
from threadwise.errors import ThreadwiseError
from threadwise.posts import IS_QUESTION, Post, in_threads
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import fit_topics
from threadwise.topics.quality import diversity, npmi
from threadwise.topics.settings import TopicSettings
from threadwise.topics.trends import Compared, find_trends
from threadwise.topics.users import UserTopics

PLANTED = 6
RISING = 2


def planted_text(topic, random, length=14):
    own = 100 * (topic + 1) + random.integers(25, size=length // 2)
    return " ".join(map(word, [*own, *random.integers(40, size=length // 2)]))


@pytest.fixture(scope="module")
def corpus():
    random, posts = np.random.default_rng(0), []
    for number in range(1_200):
        topic = RISING if random.random() < 0.3 * (number / 1_200) ** 2 else random.integers(PLANTED)
        id, created = f"{topic}-{number}", START + timedelta(hours=8 * number)
        posts.append(Post(id, None, f"asker{number % 300}", created, 0, body=planted_text(topic, random)))
        for user, score, chance in ((f"expert{topic}", 30, 0.3), (f"busy{topic}", 1, 0.9)):
            if random.random() < chance:
                posts.append(Post(f"{id}-{user}", id, user, created, score, body=planted_text(topic, random)))
    posts.append(Post(f"{id}-lucky", id, "lucky", created, 35, body=planted_text(topic, random)))
    return corpus_of(posts)


@pytest.fixture(scope="module")
def model(corpus):
    return fit_topics(corpus, TopicSettings(topics=PLANTED))


@pytest.fixture(scope="module")
def found_as(model):
    """The fitted topic of each planted one."""
    by_planted = model.posts.group_by(pl.col("id").str.head(1).cast(int)).agg(pl.col("topic").mode().first())
    return dict(by_planted.rows())


def test_planted_topics_are_recovered_and_numbered_by_size(model, found_as):
    assert len(set(found_as.values())) == PLANTED
    right = model.posts["id"].str.head(1).cast(int).replace_strict(found_as) == model.posts["topic"]
    assert right.mean() > 0.99
    assert found_as[RISING] == 0
    assert list(model.sizes) == sorted(model.sizes, reverse=True)
    assert set(model.top_words[found_as[4]]) <= {word(500 + number) for number in range(25)}


def test_an_unseen_post_gets_its_topic(model, found_as):
    bags = model.encoder.encode_one(planted_text(5, np.random.default_rng(1), 6), None, [])
    assert model.post_topics(*bags)[0, found_as[5]] > 0.99


def test_experts_differ_from_the_busy_and_the_lucky(model, found_as):
    users = UserTopics(model)
    for planted, topic in found_as.items():
        assert users.ids[users.expertise[:, topic].argmax()] == f"expert{planted}"
        assert users.ids[users.activity[:, topic].argmax()] == f"busy{planted}"


def test_the_planted_trend_is_the_one_that_rises(model, found_as):
    trends = find_trends(model.posts.filter(IS_QUESTION), PLANTED)
    assert trends.filter(trend="rising")["topic"].to_list() == [found_as[RISING]]


def test_it_stops_once_converged_but_the_paper_preset_does_not(model, corpus):
    assert model.sweeps <= 30
    assert fit_topics(corpus, TopicSettings("paper", PLANTED)).sweeps == 100


def test_fewer_posts_than_topics_is_explained():
    with pytest.raises(ThreadwiseError, match=r"fewer posts .* than topics \(30\). Use `topics="):
        fit_topics(random_corpus(0, posts=10), TopicSettings(topics=30))


@pytest.fixture(scope="module")
def urho3d(real_posts):
    return Corpus.learn(in_threads(real_posts("urho3d")))


def trends_found(model):
    """Over the whole history, which has the most threads to show one."""
    threads = model.posts.filter(IS_QUESTION)
    compared = Compared.within(threads["posted"].min(), threads["posted"].max())
    return find_trends(threads, model.topic_count, compared)["trend"].count()


def test_real_topics_are_coherent_and_of_useful_size(urho3d):
    model = fit_topics(urho3d, TopicSettings())
    top = model.top_word_ids
    assert npmi(top, urho3d.words).mean() > 0.26
    assert diversity(top) > 0.88
    assert model.sizes[0] < 0.15 * len(urho3d)
    assert model.sizes[-1] > 0.003 * len(urho3d)
    assert trends_found(model) > 1


def test_shuffled_thread_dates_seldom_give_a_trend(urho3d):
    threads, reported = urho3d.numbers("thread"), 0
    asked = urho3d.posts.unique("thread").sort("thread")["asked"]
    for seed in range(10):
        moved = urho3d.posts["posted"] - urho3d.posts["asked"] + asked.shuffle(seed).gather(threads)
        shuffled = replace(urho3d, posts=urho3d.posts.with_columns(posted=moved))
        reported += trends_found(fit_topics(shuffled, TopicSettings(seed=seed))) > 0
    assert reported <= 1
