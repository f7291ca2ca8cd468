from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from threadwise import Community
from threadwise.errors import NotFoundError
from threadwise.posts import Post, to_table

START = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture
def small(tmp_path):
    community = Community(tmp_path)
    day = [START + timedelta(days) for days in range(6)]
    posts = [
        Post("7", None, "a", day[0], title="Rust on a C++ [tool]", tags=["metal"]),
        Post("r1", "7", "b", day[1], body="Me too!"),
        Post(
            "r2", "7", "c", day[2], accepted=True, body="Soak it in vinegar overnight, then scrub and oil it."
        ),
        Post("8", None, "b", day[3], title="Top 7 kinds of rust"),
        Post("9", None, "b", day[4], body="Has anyone a spare ladder?"),
        Post("lost", "gone", "d", day[5], body="A reply to nothing."),
    ]
    community.import_(to_table(posts))
    return community


@pytest.mark.parametrize(
    ("search", "ids"),
    [("", "987"), ("RUST", "87"), ("metal rust", "7"), ("c++ [", "7"), ("7", "78"), (".*", "")],
)
def test_a_search_needs_every_word_and_puts_an_id_first(small, search, ids):
    found, total = small.search_threads(search)
    assert ("".join(found["id"]), total) == (ids, len(ids))


def test_a_search_is_paged_and_sees_new_posts(small):
    found, total = small.search_threads(offset=2, n=5)
    assert (found["id", "replies", "accepted"].rows(), total) == ([("7", 2, True)], 3)
    small.store.add(to_table([Post("10", None, "a", START, title="More rust")]))
    assert small.search_threads("rust")[1] == 3


def test_a_thread_is_found_by_a_reply_and_a_label_outranks_the_model(small):
    def order(**options):
        return [reply.id for reply in small.thread("r1", **options).replies]

    assert (order(), order(best_first=True)) == (["r1", "r2"], ["r2", "r1"])
    small.label("r2", False)
    assert order(best_first=True) == ["r1", "r2"]
    for id in ("lost", "gone"):
        with pytest.raises(NotFoundError):
            small.thread(id)


def test_a_person_needs_no_model_and_an_opening_stands_in_for_a_title(small):
    person = small.person("b")
    assert (person.questions, person.replies) == (2, 1)
    assert person.latest["thread", "is_question"].rows() == [("9", True), ("8", True), ("7", False)]
    assert person.latest["title"][0] == small.thread("9").title == "Has anyone a spare ladder?"


def test_usual_expertise_is_the_median_of_those_who_replied_to_others(sample):
    users = sample.users().filter(pl.col("replies") > 0)["user"]
    rows = pl.concat(sample.user(user).topics for user in users).drop_nulls("expertise")
    medians = dict(rows.group_by("topic").agg(pl.col("expertise").median()).rows())
    assert sample.usual_expertise() == pytest.approx(medians)


def test_an_outlook_adds_up_and_gives_no_share_to_a_month_with_one_post(own_sample):
    own_sample.store.add(
        to_table([Post("early", None, "1", datetime(2024, 11, 5, tzinfo=UTC), title="Chain")])
    )
    outlook = own_sample.topic_outlook()
    assert outlook.topics["posts"].to_list() == own_sample.topics()["posts"].to_list()
    assert sum(shares[0] for shares in outlook.topics["shares"]) == pytest.approx(1)
    assert set(outlook.trends.filter(pl.col("share").is_null())["period"]) == {"2024-11", "2024-12"}
    assert own_sample.topic_trend(2).equals(outlook.trends.filter(topic=2))
    assert own_sample.topic_outlook(365).topics["posts"].sum() < outlook.topics["posts"].sum()
