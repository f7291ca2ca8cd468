from datetime import timedelta

import polars as pl
import pytest

from threadwise import Community, ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.sources.sample import sample_posts

BIKES = "The chain skips on the cassette of my bike"
pytestmark = pytest.mark.usefixtures("quick_fits")


def topic_of(community, text):
    return community.topics_of(text)["topic"][0]


def test_topics_are_the_samples_subjects(sample):
    topics = sample.topics()
    assert topics["topic"].to_list() == list(range(1, 9))
    assert topics["posts"].is_sorted(descending=True)
    assert topics["posts"].sum() == sample.status().questions + sample.status().replies
    subjects = {"vegetables", "lawn", "plumbing", "heat-pump", "electrics", "decorating", "woodwork", "bikes"}
    assert {next(tag for tag in tags if tag in subjects) for tags in topics["tags"]} == subjects
    bikes = sample.topic(topic_of(sample, BIKES), n=3)
    assert all("bike" in title for title in bikes.threads["title"])
    assert bikes.users["posts"].is_sorted(descending=True)
    assert sample.topics_of("zzz").is_empty()


def test_the_planted_trends_are_found(sample):
    trend = dict(sample.movers().select("topic", "trend").rows())
    assert trend[topic_of(sample, "heat pump radiators")] == "rising"
    assert trend[topic_of(sample, "moss in the lawn")] == "falling"


@pytest.mark.parametrize("by", ["month", "week", "day", "hour", "weekday"])
def test_every_post_is_in_one_period(sample, by):
    trends = sample.trends(by)
    assert trends["posts"].sum() == sample.topics()["posts"].sum()
    shares = trends.group_by("period").agg(pl.col("posts", "share").sum()).filter(pl.col("posts") > 0)
    assert shares["share"].to_list() == pytest.approx([1] * shares.height)


def test_periods_match_the_calendar(sample):
    posts = sample.store.posts(["author", "created"]).filter(author="5")
    local = posts["created"].dt.convert_time_zone("Asia/Tokyo")
    names = {
        "hour": local.dt.strftime("%H:00"),
        "weekday": local.dt.strftime("%A"),
        "month": local.dt.strftime("%Y-%m"),
    }
    for by, expected in (names | {"week": local.dt.truncate("1w").dt.strftime("%F")}).items():
        counts = (
            sample.trends(by, user="5", timezone="Asia/Tokyo").group_by("period").agg(pl.col("posts").sum())
        )
        assert dict(counts.filter(pl.col("posts") > 0).rows()) == dict(expected.value_counts().rows())


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("user-topic", "user"),
        ("topic-user", "topic"),
        ("topic-word", "topic"),
        ("topic-tag", "topic"),
        ("topic-time", "topic"),
        ("time-topic", "period"),
    ],
)
def test_distributions_sum_to_one(sample, name, given):
    sums = sample.distribution(name).group_by(given).agg(pl.col("probability").sum())["probability"]
    assert sums.to_list() == pytest.approx([1] * len(sums), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "choices", "prior"), [("user-topic-time", 18, 0.01), ("user-topic-level", 10, 1)]
)
def test_sparse_distributions_leave_the_prior_to_the_other_cells(sample, name, choices, prior):
    table = sample.distribution(name)
    rest = (choices - pl.len()) * prior / (pl.col("count").sum() + choices * prior)
    sums = table.group_by("user", "topic").agg(pl.col("probability").sum() + rest)["probability"]
    assert sums.to_list() == pytest.approx([1] * len(sums))
    assert table["count"].sum() == sample.topics()["posts"].sum()


def test_figure_1_activity_compares_users_where_interest_cannot(tmp_path):
    day = sample_posts()["created"][0]
    written = {
        ("alice", "guitar melody"): 10,
        ("alice", "football goal"): 40,
        ("bob", "guitar melody"): 1,
        ("bob", "football goal"): 1,
    }
    posts = [
        Post(f"{user}{text}{n}", None, user, day, title=text)
        for (user, text), count in written.items()
        for n in range(count)
    ]
    community = Community(tmp_path)
    community.import_(to_table(posts))
    community.fit(topics=2)
    music = topic_of(community, "guitar")
    interest, activity = (
        dict(community.distribution(name).filter(topic=music).select("user", "probability").rows())
        for name in ("user-topic", "topic-user")
    )
    assert interest == pytest.approx({"alice": 0.2, "bob": 0.5}, abs=0.01)
    assert activity == pytest.approx({"alice": 0.91, "bob": 0.09}, abs=0.01)


def test_additions_edits_and_deletions_count_without_a_refit(own_sample):
    community, now = own_sample, own_sample.now()
    bikes, lawn = topic_of(community, BIKES), topic_of(community, "moss in the lawn")

    def topics_of(user):
        return community.user(user).topics["topic"].to_list()

    community.store.add(to_table([Post("reply", "new", "newcomer", now + timedelta(2), body=BIKES)]))
    with pytest.raises(ThreadwiseError, match="missing questions"):
        topics_of("newcomer")
    community.store.add(to_table([Post("new", None, "asker", now + timedelta(1), title=BIKES)]))
    assert topics_of("newcomer") == [bikes]
    community.store.add(
        to_table([Post("reply", "new", "newcomer", now + timedelta(2), body="Mow the lawn grass")])
    )
    assert topics_of("newcomer") == [lawn]
    before = community.topics()["posts"].sum()
    community.store.delete(["new"])
    assert (
        community.topics()["posts"].sum() == Community(community.folder).topics()["posts"].sum() == before - 2
    )


def test_a_name_follows_its_topic_through_a_refit(own_sample):
    own_sample.rename_topic(topic_of(own_sample, BIKES), " Cycle  repair ")
    with pytest.raises(ThreadwiseError, match="already called"):
        own_sample.rename_topic(topic_of(own_sample, "lawn"), "Cycle repair")
    own_sample.fit(topics=6, seed=5, since="2025-06-01")
    named = own_sample.topics().filter(label="Cycle repair")
    assert named["topic"].to_list() == [topic_of(own_sample, BIKES)]
    own_sample.rename_topic(named["topic"][0], "")
    assert "Cycle repair" not in own_sample.topics()["label"]


def test_a_refit_keeps_the_options_but_lets_the_topics_grow(tmp_path):
    community, posts = Community(tmp_path), sample_posts()
    community.import_(posts.head(200))
    few = community.fit(since="2025-01-10").topics
    community.import_(posts.head(1_500))
    assert community.refit().topics > few
    assert community.trends("day")["period"][0] == "2025-01-10"


def test_a_large_community_is_fitted_alike_from_batches_of_text(own_sample, sample, monkeypatch):
    monkeypatch.setattr("threadwise.derived.fit.MOST_BODIES", 500)
    monkeypatch.setattr("threadwise.store.kept_words.POSITIONS_A_FILE", 700)
    monkeypatch.setattr("threadwise.text.spool.MOST_HELD_BYTES", 5_000)
    monkeypatch.setattr("threadwise.topics.kernels.runs.POSTS_AT_ONCE", 400)
    monkeypatch.setattr("threadwise.topics.kernels.stacking._ITEMS_AT_ONCE", 9_000)
    monkeypatch.setattr("threadwise.text.bags._RUN", 300)
    own_sample.fit(topics=8, fresh=True)
    assert own_sample.distribution("topic-word").equals(sample.distribution("topic-word"))


def test_bare_dates_have_no_hours_and_no_zone(tmp_path):
    community = Community(tmp_path)
    community.import_(sample_posts().head(300).with_columns(pl.col("created").dt.date()))
    community.fit()
    with pytest.raises(ThreadwiseError, match="no hourly view"):
        community.trends("hour")
    assert community.trends("day", timezone="America/Lima").equals(community.trends("day"))
    assert community.user(community.topic(1).users["user"][0]).by_hour is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda community: community.topic(9), "no topic 9. They run from 1 to 8"),
        (lambda community: community.user("nobody"), "No user has the id or name 'nobody'"),
        (lambda community: community.trends("year"), "`by` is 'year'"),
        (lambda community: community.trends(timezone="Mars"), "not a time zone"),
        (lambda community: community.trends(timezone="*"), "not a time zone"),
        (lambda community: community.trends(since="0001-01-01T00:00+05:00"), "not a date"),
        (lambda community: community.trends(since="2030-01-01"), "They run from 2025-01-01"),
        (lambda community: community.distribution("user"), "must be one of user-topic"),
        (lambda community: community.fit(topics=1), "`topics` is 1"),
        (lambda community: community.fit(min_posts=10**6), "Lower `min_posts`"),
        (lambda community: community.fit(until="2020-01-01"), "No posts fall in those dates"),
    ],
)
def test_mistakes_are_explained_and_change_nothing(sample, call, message):
    with pytest.raises(ThreadwiseError, match=message):
        call(sample)
    assert sample.topics().height == 8
