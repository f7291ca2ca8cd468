"""Edits and deletions, alone and at the same moment."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest

from tests.community.forums import question, queued, reply, rows, saved, table
from threadwise import Community, ThreadwiseError

THREAD = question("q"), reply("r", "q"), reply("s", "q", by="cy")


@pytest.fixture
def community(tmp_path):
    community = Community(tmp_path / "community")
    community.import_(saved(tmp_path / "posts.csv", *THREAD))
    return community


def at_once(*works):
    barrier = Barrier(len(works))

    def run(work):
        barrier.wait()
        with suppress(ThreadwiseError):
            work()

    with ThreadPoolExecutor(len(works)) as pool:
        list(pool.map(run, works))


def test_two_edits_of_one_post_at_once_both_hold(community):
    for n in range(15):
        at_once(
            lambda n=n: community.add_posts([{"id": "r", "score": n}]),
            lambda n=n: community.add_posts([{"id": "r", "body": f"Text {n}"}]),
        )
        assert community.store.get(["r"], ["score", "body"]).rows() == [(n, f"Text {n}")]


def test_an_edit_beside_a_deletion_does_not_bring_the_post_back(community):
    for id in map(str, range(15)):
        community.add_posts([reply(id, "q")._asdict()])
        at_once(
            lambda id=id: community.add_posts([{"id": id, "score": 9}]),
            lambda id=id: community.delete_post(id),
        )
        assert community.store.get([id]).is_empty()


def test_a_fit_clears_deleted_words_from_the_search_index(community):
    community.add_posts([reply("secret", "q", body="zqxsecret")._asdict()])
    assert community.search("zqxsecret").height
    (words,) = (index := community.folder / "search").rglob("*.term")
    community.delete_post("secret")
    community.fit(topics=2, sweeps=3)
    assert community.search("valve").height and not words.exists()
    community.refit()
    assert any(index.rglob("*.term"))


def test_a_deletion_holds_through_imports_until_the_post_is_sent_again(community, cli):
    assert "Deleted 1 post." in cli("delete", "r", stdin="").stdout
    assert community.import_(table(*THREAD)).skipped == {"deleted here": 1}
    assert "Deleted 2 posts." in cli("delete", "q", "--yes").stdout
    assert community.import_(table(*THREAD, reply("later", "q"))).skipped == {"deleted here": 4}
    assert "already" in cli("delete", "q", stdin="").stdout
    assert "No post has" in cli("delete", "none", stdin="", fails=True).stderr

    with pytest.raises(ThreadwiseError, match="no date"):
        community.add_posts([{"id": "q", "score": 1}])
    assert community.import_(table(*THREAD)).added == 0
    community.add_posts([THREAD[0]._asdict()])
    community.import_(table(*THREAD, reply("later", "q")))
    assert rows(community, "id") == [("q",), ("later",)]


def test_times_may_be_text_and_ids_numbers(community):
    community.add_posts([{"id": 5, "created": "2024-03-02T10:00+01:00", "title": "How?"}])
    assert community.thread(5).question.posted == datetime(2024, 3, 2, 9, tzinfo=UTC)
    for post, cause in (({"id": "q", "created": "soon"}, "not a date"), ({"title": "How?"}, "no `id`")):
        with pytest.raises(ThreadwiseError, match=cause):
            community.add_posts([post])


def test_an_export_leaves_out_private_posts_unless_told(community, tmp_path):
    community.store.add(table(reply("whisper", "q", private=True)))
    community.add_posts([{"id": "whisper", "score": 1}])
    assert [community.export(tmp_path / "out.csv", include_private=asked) for asked in (False, True)] == [
        3,
        4,
    ]


def test_a_row_from_the_future_is_left_out_and_named(community):
    ahead = question("ahead")._replace(created=datetime.now(UTC) + timedelta(900))
    tally = community.import_(table(question("open", 1), ahead))
    assert tally.skipped == {"dated in the future": 1} and "'ahead'" in tally.problems[0]
    assert queued(community) == ["open"] and community.health().overall.questions == 2
