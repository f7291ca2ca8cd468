"""The data's clock, and the real one that a manager's marks run on."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.community.forums import question, queued, reply, table
from threadwise import Community
from threadwise.services import clock


@pytest.fixture
def community(tmp_path):
    community = Community(tmp_path)
    community.import_(table(question("old"), question("new", 12), question("done", 1), reply("r", "done", 2)))
    return community


@pytest.fixture
def wait(monkeypatch):
    """Move the real clock on to so many days from now."""

    def move(days):
        class Later(datetime):
            @classmethod
            def now(cls, zone):
                return datetime.now(zone) + timedelta(days)

        monkeypatch.setattr(clock, "datetime", Later)

    return move


def test_a_snooze_outlasts_the_next_post_and_ends_by_the_real_clock(community, wait):
    community.snooze("new", 3)
    community.import_(table(question("next", 20)))
    assert queued(community) == ["next"]
    wait(3.1)
    assert queued(community) == ["new", "next"]


def test_a_stored_post_from_the_future_neither_is_now_nor_stretches_a_snooze(community):
    with closing(sqlite3.connect(community.folder / "community.sqlite")) as database, database:
        database.execute("UPDATE posts SET created = created + 9e11 WHERE id = 'r'")
    community.snooze("new", 3)
    assert community.queue_marks()["until"].item() < datetime.now(UTC) + timedelta(3.1)
    assert queued(community) == ["old", "done"]


def test_a_question_returns_from_a_snooze_though_it_has_left_the_window(community, wait):
    community.snooze("old", 3)
    community.import_(table(question("next", 16)))
    wait(3.1)
    assert queued(community) == ["old", "new", "next"]
    wait(18)
    assert queued(community) == ["new", "next"]


def test_open_questions_that_a_long_silence_drops_are_counted(community):
    community.import_(table(question("next", 200)))
    queue = community.queue()
    assert queue.left_out == {"older": 2} and "2 older questions are still open" in queue.notes[-1]


def test_undoing_a_snooze_keeps_who_was_asked(community):
    community.mark_asked("new", "bob")
    community.snooze("new", 9)
    assert community.restore("new")
    assert community.queue().questions.filter(id="new")["already_asked"].item().to_list() == ["bob"]
    assert community.queue().load["user", "asked"].rows() == [("bob", 1)]


def test_undoing_an_ask_leaves_earlier_ones(community):
    community.mark_asked("new", "bob", at=datetime.now(UTC) - timedelta(5))
    community.mark_asked("new", "ann")
    assert community.restore("new") and not community.restore("new")
    assert community.queue_marks()["user"].to_list() == ["bob"]


def test_the_queue_of_a_synced_community_runs_on_the_real_clock(tmp_path, wait):
    asked = datetime.now(UTC) - timedelta(10)
    discussion = {"number": 1, "title": "Why?", "body": "How do I fix it?", "user": {"login": "ann"}}
    discussion |= {"created_at": asked.isoformat(), "category": {"name": "Help", "is_answerable": True}}
    community = Community(tmp_path)
    community.store.create()
    payload = {"action": "created", "discussion": discussion, "repository": {"full_name": "example/tool"}}
    community.receive_github("discussion", payload)
    assert community.queue().questions["waiting_days"].item() == pytest.approx(10, abs=0.01)
    wait(5)
    assert community.queue().left_out == {"older": 1}
    wait(40)
    assert community.queue().questions["waiting_days"].item() == 0
