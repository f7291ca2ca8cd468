import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import polars as pl
import pytest

from tests.evaluation.planted import SPLIT, planted_posts, topic_words
from threadwise.community import Community
from threadwise.derived import fit
from threadwise.posts import Post, to_table
from threadwise.store.database import Store

TEXT = " ".join(topic_words(0)[:8])
ANSWER = (
    "You should recalibrate the zorblax first, because a loose one drifts. Then set it to 1.5 and restart."
)


def fitted(folder, posts, **options):
    Store(folder).create().add(posts)
    community = Community(folder)
    community.fit(topics=4, sweeps=30, **options)
    return community


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    community = fitted(tmp_path_factory.mktemp("live"), planted_posts())
    community.store.close()
    return community.folder


@pytest.fixture
def community(original, tmp_path):
    return Community(shutil.copytree(original, tmp_path / "community"))


def users(community, text=TEXT, **options):
    return [one.user for one in community.route(text, n=50, **options).users]


def thread(id, asked, user="newcomer", title="My zorblax drifts"):
    question = Post(id, None, "asker0", asked, title=title, tags=["zorblax"])
    return to_table([question, Post(f"{id}-a", id, user, asked + timedelta(minutes=1), body=ANSWER)])


def test_a_post_imported_after_the_fit_changes_the_next_suggestion_even_with_new_words(community):
    assert "recently active" in community.route("zorblax").note
    community.store.add(thread("new", community.now()))
    for reader in (community, Community(community.folder)):
        found = reader.route("zorblax")
        assert found.note is None
        assert [one.thread for one in found.similar] == ["new"]
        (newcomer,) = (one for one in found.users if one.user == "newcomer")
        assert [link.id for link in newcomer.answers] == ["new-a"]
        assert [one.user for one in reader.experts(tags=["zorblax"]).users] == ["newcomer"]


def test_an_earlier_moment_sees_no_later_post(community):
    now, before = community.now(), users(community)
    community.store.add(thread("new", now + timedelta(1)))
    assert "newcomer" in users(community)
    assert users(community, at=now) == before
    assert "newcomer" in users(community)


def test_edits_deletions_and_back_dated_posts_count(community):
    assert "busy0" in users(community)
    community.store.delete(community.store.posts_by(["busy0"])["id"])
    community.store.add(thread("old", SPLIT, "archivist"))
    community.store.add(community.store.posts_by(["expert0"]).with_columns(author=pl.lit("renamed")))
    found = users(community)
    assert {"archivist", "renamed"} <= set(found)
    assert not {"busy0", "expert0"} & set(found)
    assert "archivist" not in users(community, at=SPLIT)
    community.store.delete(["old"])
    assert "archivist" not in users(community)


def test_a_reply_counts_once_its_question_arrives(community):
    posts = thread("late", community.now())
    community.store.add(posts[1:])
    assert "newcomer" not in users(community)
    community.store.add(posts[:1])
    assert "newcomer" in users(community)


def test_a_fit_on_a_window_still_knows_who_came_later(tmp_path):
    posts = pl.concat([planted_posts(), thread("new", SPLIT + timedelta(29))])
    assert "newcomer" in users(fitted(tmp_path, posts, since=SPLIT - timedelta(60, hours=-1), until=SPLIT))


def test_a_forum_too_large_to_hold_its_text_gets_the_same_router(tmp_path, monkeypatch, real_posts):
    posts = real_posts("urho3d").sort("created").head(1_200)
    expected = fitted(tmp_path / "small", posts).experts(n=20).users
    monkeypatch.setattr(fit, "MOST_BODIES", 1_000)
    found = fitted(tmp_path / "large", posts).experts(n=20).users
    assert [(one.user, one.reasons) for one in found] == [(one.user, one.reasons) for one in expected]


def test_threads_may_ask_about_different_moments_while_posts_arrive(community):
    now = community.now()
    moments = [now - timedelta(days) for days in (0, 40, 80)] * 12
    expected = [users(community, at=moment) for moment in moments[:3]] * 12

    def ask(number):
        community.store.add(thread(f"new{number}", now + timedelta(hours=number + 1)))
        return users(community, at=moments[number])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(len(moments)))) == expected
    assert community.experts(tags=["zorblax"]).users[0].reasons[0] == "answered 36 questions with this tag"


def test_routing_and_catching_up_need_no_compiler_or_learning_library(community):
    community.store.add(thread("new", community.now()))
    script = (
        "import sys; from threadwise.community import Community; Community(sys.argv[1]).route('zorblax');"
        "print({'numba', 'sklearn', 'xgboost'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, community.folder], text=True) == "set()\n"
