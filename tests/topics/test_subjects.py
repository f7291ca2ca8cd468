"""Boilerplate and single users shape no topic, and labels read as people write."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.topics.twin import START, corpus_of, word
from threadwise.posts import Post
from threadwise.text.roles import Role
from threadwise.topics.fitting import fit_topics
from threadwise.topics.settings import TopicSettings

SUBJECTS = 4
TEMPLATE, LOG, HABITS = (" ".join(map(word, range(first, first + 40))) for first in (700, 800, 900))


def forum(clutter):
    """Threads on four subjects. A third of them get some of this clutter."""
    random = np.random.default_rng(0)

    def about(subject, size):
        return " ".join(map(word, 100 * (subject + 1) + random.integers(20, size=size)))

    for number in range(360):
        subject, id, asked = number % SUBJECTS, f"{number % SUBJECTS}-{number}", START + timedelta(number)
        extra = clutter if number % 3 == 0 else None
        body = about(subject, 6) + {"template": f"\n{TEMPLATE}"}.get(extra, "")
        if extra == "code":
            body += f"\n```\n{' '.join(random.choice(LOG.split(), 60))}\n```"
        yield Post(id, None, f"asker{number % 150}", asked, title=about(subject, 3), body=body)
        body = about(subject, 8) + {"log": f" pid {number} {LOG}"}.get(extra, "")
        yield Post(f"{id}r", id, f"helper{number % 31}", asked, body=body)
        if extra == "user":
            yield Post(f"{id}b", id, "busy", asked, body=" ".join(random.choice(HABITS.split(), 15)))


def purity(model):
    planted = model.posts.group_by("topic", pl.col("id").str.head(1)).len()
    return planted.group_by("topic").agg(pl.max("len"))["len"].sum() / model.posts.height


@pytest.mark.parametrize("clutter", ["template", "log", "code", "user"])
def test_clutter_wins_no_topic_but_under_the_papers_preset(clutter):
    corpus = corpus_of(forum(clutter))
    assert purity(fit_topics(corpus, TopicSettings(topics=SUBJECTS + 1))) > 0.98
    assert purity(fit_topics(corpus, TopicSettings("paper", SUBJECTS + 1))) < 0.93


def test_a_template_neither_describes_a_topic_nor_draws_a_new_post():
    model = fit_topics(corpus_of(forum("template")), TopicSettings(topics=SUBJECTS))
    assert not {*TEMPLATE.split()} & {one for words in model.top_words for one in words}
    texts = [
        f"{word(100 * (subject + 1))} {word(100 * (subject + 1) + 1)} {TEMPLATE * 3}" for subject in range(4)
    ]
    assert len({model.post_topics(*model.encoder.encode_one(None, text, [])).argmax() for text in texts}) == 4


def test_a_passage_that_keeps_to_one_subject_is_not_boilerplate():
    stock = [Post(f"s{n}", f"1-{1 + 4 * n}", "helper", START, body=LOG) for n in range(8)]
    tagged = [post._replace(tags=[post.id[0]]) for post in forum("template")]
    others = [Post(f"o{n}", None, "asker", START, title=word(n)) for n in range(200)]
    corpus = corpus_of([*tagged, *stock, *others])
    repeated = {
        corpus.encoder.vocabulary.words[item] for item in corpus.words.items[corpus.roles == Role.repeated]
    }
    assert repeated == set(TEMPLATE.split())


def test_labels_are_phrases_of_the_titles_as_people_spell_them():
    titles = [
        *("How to accept credit cards online", "Are credit cards worth the fees?", "Credit Card Refunds"),
        *("Problem with PayPal", "Which credit cards does PayPal take?"),
        *(
            "Crash on iOS",
            "How to sign for iOS",
            "Problem with iOS",
            "IOS Simulator",
            "Is there sound on iOS?",
        ),
    ]
    posts = [
        Post(str(n), None, f"user{n}", START, title=titles[n % 10], tags=[f"tag{n % 10 // 5}"])
        for n in range(40)
    ]
    labels = fit_topics(corpus_of(posts), TopicSettings(topics=2)).labels
    assert sorted(labels) == ["Credit cards and PayPal", "iOS"]


def test_without_titles_a_topic_goes_by_its_words():
    model = fit_topics(
        corpus_of(post._replace(title=None) for post in forum(None)), TopicSettings(topics=SUBJECTS)
    )
    assert model.labels == [", ".join(words[:3]) for words in model.top_words]
