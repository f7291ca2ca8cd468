"""A backup moves a community with all that people decided, and never undoes an erasure."""

import os
from threading import Event, Thread

import pytest

from tests.community.forums import question, queued, reply, rows, saved, table, traces
from threadwise import Community, ThreadwiseError

POSTS = [question(id, 1) for id in "pqx"] + [
    reply("r", "x", 2),
    reply("s", "x", 2, "zqxuser", "Try zqxtext."),
]


@pytest.fixture
def community(tmp_path):
    community = Community(tmp_path / "community")
    community.import_(saved(tmp_path / "posts.csv", *POSTS, reply("t", "x", 2, "cy")))
    return community


def test_it_holds_every_decision_and_fits_again(community, cli, tmp_path):
    community.forget("cy")
    community.fit(topics=2, sweeps=3)
    community.exclude("bob")
    community.label("r", False)
    community.snooze("p")
    community.set_status("x", "waiting")
    cli("backup", "saved.backup")
    assert os.name != "posix" or (tmp_path / "saved.backup").stat().st_mode & 0o777 == 0o600
    assert "fitted again" in cli("restore", "saved.backup", "-C", "moved").stdout

    moved = Community(tmp_path / "moved")
    assert moved.store.posts().equals(community.store.posts()) and len(moved.topics()) == 2
    assert moved.queue_marks().equals(community.queue_marks()) and queued(moved) == ["q"]
    assert (moved.excluded_users()["user"].item(), moved.thread_status("x").status) == ("bob", "waiting")
    assert moved.sources() == community.sources()
    assert moved.import_(tmp_path / "posts.csv").skipped == {"by a forgotten user": 1}


def test_restoring_over_a_community_applies_its_later_erasures_again(community, cli, tmp_path):
    community.backup(tmp_path / "saved.backup")
    community.add_posts([question("later", 3)._asdict()])
    community.forget("zqxuser")
    community.delete_post("p")
    assert queued(community) == ["q", "later"]
    assert "Nothing was restored" in cli("restore", "saved.backup", stdin="", fails=True).stderr
    cli("restore", "saved.backup", "--yes")
    assert rows(community, "id") == [(id,) for id in "qxrt"] and queued(community) == ["q"]
    assert traces(community.folder, "zqx") == set()


def test_a_backup_taken_during_writes_is_of_one_moment(community, tmp_path):
    stop = Event()

    def write():
        while not stop.is_set():
            score = (community.store.get(["r"])["score"][0] or 0) + 1
            community.add_posts([{"id": id, "score": score} for id in "rs"])

    (writer := Thread(target=write)).start()
    try:
        for number in range(5):
            community.backup(tmp_path / "saved.backup")
            (copy := Community(tmp_path / str(number))).restore_backup(tmp_path / "saved.backup")
            assert copy.store.get("rs")["score"].n_unique() == 1
    finally:
        stop.set()
        writer.join()


def test_what_is_no_backup_of_this_community_changes_nothing(community, tmp_path):
    other = Community(tmp_path / "other")
    other.import_(table(question("1")))
    other.backup(tmp_path / "other.backup")
    (tmp_path / "cut.backup").write_bytes((tmp_path / "other.backup").read_bytes()[:40_000])
    before = community.store.posts()
    for name, cause in (
        ("other.backup", "another community"),
        ("cut.backup", "damaged"),
        ("posts.csv", "not made"),
    ):
        with pytest.raises(ThreadwiseError, match=cause):
            community.restore_backup(tmp_path / name)
    with pytest.raises(ThreadwiseError, match="damaged"):
        Community(tmp_path / "new").restore_backup(tmp_path / "cut.backup")
    with pytest.raises(ThreadwiseError, match="outside"):
        community.backup(community.folder / "community.sqlite")
    assert community.store.posts().equals(before) and not (tmp_path / "new").exists()
