"""A community that the first release made opens whole. The archive holds part of the synthetic sample."""

import json
import sqlite3
import tarfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from threadwise import Community
from threadwise.sources.sample import sample_posts
from threadwise.store.model_files import read_model, write_model


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "community"


@pytest.fixture
def facts(folder):
    """What that release said of it."""
    return json.loads((folder / "facts.json").read_text())


def alter(folder, statement):
    with closing(sqlite3.connect(folder / "community.sqlite")) as database, database:
        database.execute(statement)


def test_all_that_people_decided_is_there(folder, facts):
    community = Community(folder)
    assert community.store.posts().height == facts["posts"] and community.sources() == facts["sources"]
    assert dict(community.store.get(facts["labels"], ["id", "is_answer"]).rows()) == facts["labels"]
    assert community.excluded_users()["user"].to_list() == [facts["excluded"]]
    assert community.question_categories().filter(for_questions=False)["category", "guessed"].rows() == [
        (facts["left_out"], False)
    ]
    marks = {mark["mark"]: mark for mark in community.queue_marks().to_dicts()}
    assert (marks["dismissed"]["id"], marks["dismissed"]["until"]) == (facts["dismissed"], None)
    assert [marks["asked"]["id"], marks["asked"]["user"]] == facts["asked"]
    for mark, days_left in (("snoozed", 4), ("asked", 3)):
        assert abs(marks[mark]["until"] - datetime.now(UTC) - timedelta(days_left)) < timedelta(minutes=5)
    assert not {mark["id"] for mark in marks.values()} & {*community.queue(30).questions["id"]}
    assert community.accuracy().questions == facts["tested"]
    community.import_(sample_posts())
    assert facts["forgotten"] not in community.users()["user"]


def test_its_models_serve_with_no_fit_and_a_refit_keeps_their_options(folder, facts):
    community = Community(folder)
    assert community.is_fitted() and community.topics()["label"].to_list() == facts["topics"]
    assert [one.user for one in community.route("Why does my chain skip?", n=3).users] == facts["routed"][:3]
    assert len(community.sort("1")) == len(community.sort("1", "nb")) > 0
    before = community.threads()["id", "topic"]
    assert community.refit().start == "continued" and community.threads()["id", "topic"].equals(before)
    kept = [label == was for label, was in zip(community.topics()["label"], facts["topics"], strict=True)]
    assert kept == [", " not in label for label in facts["topics"]] and any(kept)
    assert not (folder / "models" / "topics.safetensors").exists()


def test_a_fit_that_was_killed_between_its_files_is_not_adopted(folder):
    router = folder / "models" / "router.safetensors"
    write_model(router, (saved := read_model(router)).state, saved.last_change)
    assert not Community(folder).is_fitted() and Community(folder).refit().topics == 4


def test_models_of_other_posts_are_not_adopted(folder):
    alter(folder, "UPDATE posts SET author = 'x' || author")
    assert Community(folder).models() == []


@pytest.mark.parametrize(
    ("linked", "all_answers"), [("position = 1", False), ("true", True), ("false", True)]
)
def test_only_a_site_that_really_is_stack_exchange_stays_so(folder, linked, all_answers):
    alter(folder, f"UPDATE posts SET url = 'https://stackoverflow.com/q/1' WHERE {linked}")
    alter(folder, "INSERT INTO records VALUES ('origin', 'stack_exchange', 'true')")
    assert Community(folder).replies_are_all_answers() == all_answers


def test_what_may_have_been_let_in_as_private_is_not_exported(folder, facts, tmp_path):
    source = '{"order": 5, "options": {"include_private": true}}'
    alter(folder, f"INSERT INTO records VALUES ('source', 'https://example.org', '{source}')")
    alter(folder, "UPDATE posts SET parent_id = 't1' WHERE parent_id = '1'")
    alter(folder, "UPDATE posts SET id = 't1' WHERE id = '1'")
    community = Community(folder)
    hidden = community.store.threads(["t1"]).height
    assert hidden > 1 and community.export(tmp_path / "posts.csv") == facts["posts"] - hidden


def test_cursors_and_what_webhooks_said_are_kept(folder):
    records = [
        ("cursor", "https://example.org", '{"synced": 5}'),
        ("webhook_seen", "post 1", '"2024-01-01T00:00:00+00:00"'),
        ("webhook_gone", "post 2", '"deleted"'),
        ("webhook_site", "github", '"github.com/example/tool"'),
        ("discourse_category", "6", '{"category": ["Staff", true], "time": 7.0}'),
    ]
    alter(folder, f"INSERT INTO records VALUES {', '.join(map(repr, records))}")
    store = Community(folder).store
    assert store.sources.cursor("https://example.org") == {"synced": 5}
    assert (store.webhooks.seen("post 1").year, store.webhooks.why_gone("post 2")) == (2024, "deleted")
    assert store.webhooks.first_site("github", "another") == "github.com/example/tool"
    assert store.webhooks.category(None, 6) == (["Staff", True], 7)
