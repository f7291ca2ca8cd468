import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import jensenshannon

from threadwise import Community, ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.sources.sample import sample_posts

BIKES = "The chain skips on the cassette of my bike"
METHODS = ["live", "ttea", "ttea-act", "recent", "bm25"]


def users(found):
    return [one.user for one in found.users]


def test_the_papers_scores_follow_from_the_exported_distributions(sample):
    def table(name, row, values="probability"):
        return (
            sample.distribution(name).pivot("topic", index=row, values=values).rows_by_key(row, unique=True)
        )

    # Routing reads interests under a prior of 5.
    counts = {user: np.add(row, 5) for user, row in table("user-topic", "user", "count").items()}
    interest, activity = {user: row / row.sum() for user, row in counts.items()}, table("topic-user", "user")
    words, tags = table("topic-word", "word"), table("topic-tag", "tag")
    question = np.array(interest["100"]) * np.add(words["chain"], words["sink"]) * tags["bikes"]
    question /= question.sum()
    for method in ("ttea", "ttea-act"):
        for one in sample.route("chain sink", tags=["Bikes"], asker="100", method=method).users:
            similarity = 1 - jensenshannon(interest[one.user], question, base=2) ** 2
            factor = question @ activity[one.user] if method == "ttea-act" else 1
            assert one.score == pytest.approx(similarity * factor, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_the_asker_the_excluded_and_those_present_are_never_suggested(own_sample, method):
    first, second, third = users(own_sample.route(BIKES, n=3, method=method))
    own_sample.store.users.exclude(second)
    found = users(own_sample.route(BIKES, asker=f"synthetic user {first}", n=5, method=method))
    assert len(found) == 5
    assert not {first, second} & set(found)
    now = own_sample.now()
    own_sample.store.add(
        to_table([Post("q", None, first, now, title=BIKES), Post("r", "q", third, now, body="Hm")])
    )
    for verb in (own_sample.route, own_sample.experts):
        assert not {first, second, third} & set(users(verb(question="q", method=method)))


@pytest.mark.parametrize("method", METHODS)
def test_posts_imported_after_the_fit_count_at_once(own_sample, method):
    own_sample.route(BIKES, method=method)
    now, answer = own_sample.now() + timedelta(hours=1), "Replace the worn chain and cassette of the bike"
    questions = [Post(f"q{n}", None, f"asker{n}", now, title=BIKES, tags=["bikes"]) for n in range(40)]
    own_sample.store.add(
        to_table(questions + [Post(f"r{n}", f"q{n}", "newcomer", now, body=answer) for n in range(40)])
    )
    assert "newcomer" in users(own_sample.route(BIKES, n=3, method=method))
    assert "newcomer" not in users(own_sample.route(BIKES, method=method, at=now - timedelta(minutes=1)))


@pytest.mark.parametrize("method", ["live", "ttea"])
def test_experts_by_text_topic_and_tag_have_answered_on_the_subject(sample, method):
    posts = sample_posts()
    threads = posts.filter(pl.col("tags").list.contains("bikes"))["id"].to_list()
    answers = posts.filter(pl.col("parent_id").is_in(threads), pl.col("id").str.contains("a"))[
        "author"
    ].to_list()
    topic = sample.topics_of(BIKES)["topic"][0]
    for subject in ({"text": BIKES}, {"topic": topic}, {"tags": ["bikes"]}):
        found = sample.experts(**subject, n=2, method=method)
        assert [answers.count(user) > 5 for user in users(found)] == [True, True]
        assert found.note is None


def test_a_question_with_no_tag_is_explained_by_its_topic(sample):
    first, posts = sample.route(BIKES).users[0], sample_posts()
    threads = posts.filter(pl.col("tags").list.contains("bikes"))["id"].to_list()
    answers = posts.filter(pl.col("parent_id").is_in(threads), author=first.user)
    count, span = re.fullmatch(r"answered (\d+) related questions? in (.*)", first.reasons[0]).groups()
    since = sample.now() - timedelta({"30 days": 30, "a year": 365}[span])
    assert int(count) == answers.filter(pl.col("created") >= since).height


def test_experts_says_when_votes_are_too_few(tmp_path):
    community = Community(tmp_path)
    community.import_(sample_posts().head(600).drop("score"))
    community.fit()
    assert "Votes are too few" in community.experts(BIKES, method="ttea").note


@pytest.mark.parametrize("method", METHODS)
def test_without_replies_topics_work_and_route_says_why_it_cannot(tmp_path, method):
    community = Community(tmp_path)
    community.import_(sample_posts().filter(pl.col("parent_id").is_null()).head(100))
    community.fit()
    assert community.topics()["posts"].sum() == 100
    with pytest.raises(ThreadwiseError, match="no known user has replied"):
        community.route(BIKES, method=method)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "best"}, "`method` is 'best'"),
        ({"n": 0}, "`n` is 0"),
        ({"question": "absent"}, "No question has the id 'absent'"),
        ({"text": "chain", "question": "1"}, "not both"),
        ({"text": "chain", "topic": 1}, "not both"),
        ({"tags": ["absent"]}, "the tag 'absent'"),
        ({"tags": ["absent"], "method": "ttea"}, "the tag 'absent'"),
        ({"topic": 1, "method": "recent"}, "`topic` needs"),
        ({"text": "x" * 1_000_001}, "over 1,000,000 characters"),
    ],
)
def test_mistakes_are_explained(sample, arguments, message):
    with pytest.raises(ThreadwiseError, match=message):
        sample.experts(**arguments)


def test_nobody_is_suggested_while_suspended(own_sample):
    first, second = users(own_sample.route(BIKES, n=2))
    own_sample.store.roster.suspend(first, datetime.now(UTC) + timedelta(days=1))
    own_sample.store.roster.suspend(second, datetime.now(UTC) - timedelta(days=1))
    assert users(own_sample.route(BIKES, n=1)) == [second]
