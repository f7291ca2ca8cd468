"""`import --full` removes what a source no longer has, and nothing else."""

import pytest

from tests.community.forums import question, reply, rows, saved, table
from tests.sources.services.loopback import Reply
from tests.sources.services.mock_discourse import MockDiscourse
from threadwise import Community, ThreadwiseError

POSTS = question("q"), reply("r", "q"), reply("s", "q", 0.2, "cy")


@pytest.fixture
def community(tmp_path):
    return Community(tmp_path / "community")


def dump(folder, *ids):
    folder.mkdir()
    row = (
        '<row Id="{0}" PostTypeId="1" CreationDate="2020-01-0{0}T10:00:00" Title="Question {0}" Body="Why?"/>'
    )
    (folder / "Posts.xml").write_text(f"<posts>\n{chr(10).join(map(row.format, ids))}\n</posts>")
    return folder


def test_only_its_own_posts_go_and_only_once_confirmed_and_labels_stay(community, cli, tmp_path):
    file = saved(tmp_path / "posts.csv", *POSTS)
    community.import_(file, saved(tmp_path / "other.csv", reply("elsewhere", "q")))
    community.add_posts([reply("sent", "q")._asdict()])
    community.label("r", False)
    saved(file, POSTS[0], POSTS[2])
    assert "still stored: 1 post" in cli("import", file).stdout
    assert "Nothing was removed" in cli("import", file, "--full", stdin="", fails=True).stderr
    assert "deleted 1," in cli("import", "--full", "--yes").stdout
    assert rows(community, "id") == [("q",), ("s",), ("elsewhere",), ("sent",)]
    community.import_(saved(file, *POSTS))
    assert community.store.get(["r"])["is_answer"].to_list() == [False]


def test_a_newer_dump_says_what_is_gone_and_an_older_one_claims_nothing_later(community, tmp_path):
    older, newer = dump(tmp_path / "older", 1, 2, 3), dump(tmp_path / "newer", 1, 3, 4)
    community.import_(older)
    assert community.import_(newer).gone == 1
    assert community.import_(older, full=True, yes=True).deleted == 0
    assert community.import_(newer, full=True, yes=True).deleted == 1
    assert rows(community, "id") == [("1",), ("3",), ("4",)]


def test_a_forgotten_users_stub_is_not_gone(community, tmp_path):
    community.import_(file := saved(tmp_path / "posts.csv", *POSTS))
    community.forget("ann")
    assert community.import_(file, full=True, yes=True).deleted == 0


def test_a_site_is_read_whole_and_unfiltered_before_anything_goes(community, monkeypatch):
    monkeypatch.setenv("THREADWISE_REQUESTS_PER_SECOND", "1000")
    with MockDiscourse() as forum:
        forum.lists_posts = False
        for _ in range(3):
            forum.add_topic()
        community.import_(forum.url)
        forum.topics[1]["gone"] = True
        for partial in ({"max_threads": 1}, {"tags": ["x"]}):
            with pytest.raises(ThreadwiseError, match="`full` must see all"):
                community.import_(forum.url, full=True, yes=True, **partial)
        forum.fail("/t/2.json", Reply({"errors": ["No."]}, 400))
        tally = community.import_(forum.url, full=True, yes=True)
        assert tally.deleted == 0 and "Nothing is removed" in tally.problems[-1]
        assert community.import_(forum.url, full=True, yes=True).deleted == 2
    assert community.threads()["id"].to_list() == ["t3", "t2"]
    with pytest.raises(ThreadwiseError, match="files and addresses"):
        community.import_(table(*POSTS), full=True)
