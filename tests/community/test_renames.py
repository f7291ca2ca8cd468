"""A user who changes their username or name stays one user, and never gets an old name back."""

import json
from types import SimpleNamespace

import pytest

from tests.community.forums import question, reply, rows, table, traces
from tests.sources.services.mock_discourse import MockDiscourse, as_json
from threadwise import Community
from threadwise.sources.protocol import Batch
from threadwise.store.merging import Tally
from threadwise.store.pulling import Pull

REAL = {"user_id": 77, "username": "zqxreal", "name": "Zqxreal Name"}
ANONYMOUS = {"user_id": 77, "username": "anon123", "name": None}


@pytest.fixture
def forum(monkeypatch):
    monkeypatch.setenv("THREADWISE_REQUESTS_PER_SECOND", "1000")
    with MockDiscourse() as forum:
        for _ in range(2):
            forum.add_post(forum.add_topic(), **REAL)
        yield forum


@pytest.fixture
def community(tmp_path):
    return Community(tmp_path / "community")


def read_file(community, posts):
    """As from a file that gives account numbers, which a table does not."""
    source = SimpleNamespace(site=None, batches=lambda cursor: [Batch(posts)])
    community.store.create().pull([Pull("file", source)], Tally())


def anonymise(forum):
    for topic in forum.topics.values():
        for post in topic["posts"]:
            post.update(ANONYMOUS if post["user_id"] == 77 else {})
    forum.add_post(1, **ANONYMOUS)


def test_an_anonymised_user_stays_one_user_and_an_older_file_restores_nothing(forum, community, tmp_path):
    (older := tmp_path / "2.json").write_text(json.dumps(as_json(forum.topics[2])))
    community.import_(forum.url)
    community.export(tmp_path / "older.csv")
    community.exclude("zqxreal")
    community.mark_asked("t1", "zqxreal")
    anonymise(forum)
    community.import_()
    for source in (forum.url, older, tmp_path / "older.csv"):
        community.import_(source)
        assert community.person("anon123").replies == 3 and community.person("anon123").excluded
        assert community.queue_marks()["user"].to_list() == ["anon123"]
        community.store.scrub()
        assert traces(community.folder, "qxreal") == set()


def test_a_file_from_before_the_first_sync_restores_nothing_either(forum, community, tmp_path):
    (older := tmp_path / "2.json").write_text(json.dumps(as_json(forum.topics[2])))
    anonymise(forum)
    community.import_(forum.url)
    community.import_(older)
    assert community.users("zqx").is_empty() and community.person("anon123").replies == 3


def test_posts_stored_without_account_numbers_follow_a_rename(community):
    read_file(community, table(question("q"), reply("r", "q", by="old"), reply("s", "q", by="old")))
    read_file(
        community, table(reply("r", "q", by="new", account="5"), reply("t", "q", 3, by="new", account="5"))
    )
    assert community.users()["user", "replies"].rows() == [("new", 3), ("ann", 0)]


def test_a_username_that_passes_to_another_account_joins_nobody(community):
    read_file(community, table(question("q"), reply("r", "q", by="sam", account="5")))
    read_file(community, table(reply("s", "q", 2, by="sam", account="6")))
    read_file(community, table(reply("t", "q", 3, by="samuel", account="5")))
    assert rows(community, "author")[1:] == [("samuel",), ("sam",), ("samuel",)]


def test_an_older_dump_does_not_restore_a_display_name(community):
    old = table(question("q", by="7", author_name="Real Name"))
    community.import_(old)
    read_file(community, table(question("q", by="7", author_name="user7")))
    community.import_(old)
    assert rows(community, "author_name") == [("user7",)]
    read_file(community, table(question("p", 9, by="7", author_name="Real Name")))
    assert community.person("7").name == "Real Name"


@pytest.mark.parametrize("account", ["5", None])
def test_a_forgotten_user_stays_forgotten_under_a_new_username(community, account):
    read_file(community, table(question("q"), reply("r", "q", by="old", account=account)))
    community.forget("old")
    for posts in ([reply("s", "q", 2)], [reply("r", "q")], [reply("t", "q", 3)]):
        read_file(community, table(*(post._replace(author="new", account="5") for post in posts)))
    assert rows(community, "id") == [("q",)]


def test_an_erased_post_that_was_handed_to_someone_else_does_not_erase_them(community):
    read_file(community, table(question("q", account="1"), reply("r", "q", by="old")))
    community.forget("old")
    read_file(community, table(reply("r", "q", by="ann", account="1"), question("p", 2, account="1")))
    assert rows(community, "id", "author") == [("q", "ann"), ("p", "ann")]
