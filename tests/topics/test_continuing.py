"""A refit goes on from the last fit."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.topics.twin import START, corpus_of, word
from threadwise.posts import IS_QUESTION, Post, in_threads
from threadwise.topics.continuing import Earlier
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import fit_topics
from threadwise.topics.settings import TopicSettings

# Subjects 0 and 1 are twins: they share most of their words.
FIRST_WORDS = (100, 105, 200, 300, 400, 500)
NEW = 5


def threads(subjects, first=0):
    random = np.random.default_rng(first)
    for number, subject in enumerate(subjects, first):
        for id, parent in ((f"{subject}-{number}", None), (f"{subject}-{number}r", f"{subject}-{number}")):
            words = [*(FIRST_WORDS[subject] + random.integers(20, size=8)), *random.integers(30, size=5)]
            author, created = f"user{random.integers(60)}", START + timedelta(number)
            yield Post(id, parent, author, created, body=" ".join(map(word, words)))


OLD = list(threads([0, 1, 2, 3, 4] * 60))


def after(model, **more):
    return Earlier(model.posts["id", "topic"], model.topic_count, model.retired, model.labels, **more)


def topics_of(model, subject):
    return model.posts.filter(IS_QUESTION, pl.col("id").str.starts_with(f"{subject}-"))["topic"]


def kept(before, now):
    both = before.posts.filter(IS_QUESTION).join(now.posts, on="id")
    return (both["topic"] == both["topic_right"]).mean()


@pytest.fixture(scope="module")
def first():
    return fit_topics(corpus_of(OLD), TopicSettings(topics=5))


def test_more_of_the_same_changes_no_number_on_any_number_of_threads(first):
    corpus = corpus_of([*OLD, *threads([4] * 80 + [0, 1, 2, 3] * 5, 300)])
    one, four = (fit_topics(corpus, first.settings, count, earlier=after(first)) for count in (1, 4))
    assert one.posts.equals(four.posts) and np.array_equal(one.word_counts, four.word_counts)
    assert one.is_continued and one.topic_count == 5 and kept(first, one) > 0.97
    assert set(topics_of(one, 4)) == set(topics_of(first, 4))


def test_a_new_subject_takes_a_new_number_and_twins_make_room(first):
    corpus = corpus_of([*OLD, *threads([NEW, 2, 3] * 15, 300)])
    model = fit_topics(corpus, first.settings, earlier=after(first))
    twins = {topics_of(first, subject).mode()[0] for subject in (0, 1)}
    assert set(topics_of(model, NEW)) == {5} and len(model.shown) == 5
    assert {*model.merged, *model.merged.values()} == twins and model.retired == list(model.merged)
    bags = model.encoder.encode_one("", "", [])
    assert model.post_topics(*bags)[0, model.retired].sum() == 0

    named = fit_topics(corpus, first.settings, earlier=after(first, pinned=range(5)))
    assert (named.shown, named.merged) == (list(range(6)), {}) and kept(first, named) > 0.97


def test_a_subject_that_grows_by_two_threads_a_fit_is_found(first):
    model, posts = first, OLD
    for month in range(7):
        posts = [*posts, *threads([NEW, 2, NEW, 3, 4], 300 + 5 * month)]
        model = fit_topics(corpus_of(posts), first.settings, earlier=after(model, pinned=range(5)))
    assert set(topics_of(model, NEW)) == {5} == set(range(5, model.topic_count))


def test_a_topic_with_no_post_left_is_retired_and_its_number_is_not_given_again(first):
    gone = topics_of(first, 3).mode()[0]
    model = fit_topics(
        corpus_of([post for post in OLD if post.id[0] != "3"]), first.settings, earlier=after(first)
    )
    assert model.retired == [gone] and model.shown == sorted({*range(6)} - {gone})


def test_topics_that_fit_their_posts_badly_change_only_by_degrees(first):
    jumbled = replace(first, posts=first.posts.with_columns(pl.col("topic").shuffle(0)))
    assert 0.98 < kept(jumbled, fit_topics(corpus_of(OLD), first.settings, earlier=after(jumbled))) < 1


def test_a_community_that_triples_gains_the_topics_that_it_lacked():
    small = list(threads([2, 3] * 20))
    before = fit_topics(corpus_of(small), TopicSettings(topics=2))
    corpus = corpus_of([*small, *threads([0, 2, 3, 4] * 30, 40)])
    model = fit_topics(corpus, TopicSettings(topics=4), earlier=after(before))
    assert kept(before, model) == 1
    assert sorted(topic for subject in (0, 2, 3, 4) for topic in set(topics_of(model, subject))) == [
        0,
        1,
        2,
        3,
    ]


def test_with_none_of_its_posts_left_a_fit_starts_over(first):
    assert not fit_topics(
        corpus_of(threads([2, 3] * 9, 900)), TopicSettings(), earlier=after(first)
    ).is_continued


def test_real_topics_hold_through_a_month(real_posts):
    corpus = Corpus.learn(in_threads(real_posts("redash")))
    older = corpus.take(np.arange(len(corpus) * 98 // 100))
    model = fit_topics(older, TopicSettings())
    assert kept(model, fit_topics(corpus, TopicSettings(), earlier=after(model))) > 0.95
    again = fit_topics(older, TopicSettings(), earlier=replace(after(model), is_current=True))
    assert again.posts.equals(model.posts) and again.labels == model.labels
