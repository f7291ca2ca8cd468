"""The index follows the posts, whatever other processes do."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.community.forums import question, reply, table, traces
from threadwise import Community, progress
from threadwise.derived import indexing
from threadwise.search import index

MARKER = "zqxmark"


@pytest.fixture
def forum(tmp_path):
    community = Community(tmp_path / "forum")
    posts = [post for n in range(20) for post in (question(f"q{n}", n), reply(f"r{n}", f"q{n}", n))]
    community.import_(table(*posts, reply("theirs", "q1", 30, "mal", f"Try {MARKER}.")))
    return community


def found(community, text):
    return sorted(community.search(text, n=99)["id"])


@contextmanager
def on_progress(act):
    @contextmanager
    def reporter(description, total):
        yield lambda steps: description.startswith("Indexing") and act()

    token = progress.reporter.set(reporter)
    yield
    progress.reporter.reset(token)


def test_edits_and_deletions_reach_it_and_each_costs_one_post(forum, monkeypatch):
    other, indexed, document = Community(forum.folder), [], index.document
    assert not (forum.folder / "search").exists()
    assert found(forum, MARKER) == found(other, MARKER) == ["q1"]
    monkeypatch.setattr(
        index, "document", lambda post, *rest: indexed.append(post["id"]) or document(post, *rest)
    )
    forum.add_posts([{"id": "theirs", "body": "Try a gasket."}, {"id": "q2", "score": 3}])
    assert (found(other, MARKER), found(forum, "gasket")) == ([], ["q1"])
    forum.add_posts([reply("new", "q3", 40, body="A gasket.")._asdict()])
    forum.delete_post("q1")
    assert found(Community(forum.folder), "gasket") == found(other, "gasket") == ["q3"]
    assert sorted(indexed) == ["new", "q2", "theirs"]


def test_a_new_title_reaches_the_replies(forum):
    assert forum.search("radiator trapped", n=99)["has_every_word"].sum() == 20
    forum.add_posts([{"id": "q2", "title": "Boiler"}])
    assert found(forum, "boiler trapped") == ["q2"]
    assert "q2" not in found(forum, "radiator trapped")


def test_a_user_who_is_forgotten_while_it_is_built_is_not_in_it(forum, monkeypatch):
    monkeypatch.setattr(indexing, "_POSTS_AT_ONCE", 100)
    with ThreadPoolExecutor(1) as pool:
        forgetting = []

        def forget():
            if not forgetting:
                (folder,) = (forum.folder / "search").iterdir()
                forgetting.append(pool.submit(Community(forum.folder).forget, "mal"))
                while folder.exists() and not forgetting[0].done():
                    pass

        with on_progress(forget):
            assert found(forum, MARKER) == []
        forgetting[0].result()
    assert traces(forum.folder, MARKER) == set() and len(found(forum, "valve")) == 20
    # Terms are compressed, so their bytes would not show.
    (folder,) = (forum.folder / "search").iterdir()
    assert index.TextIndex(folder).latest().doc_freq("text", MARKER) == 0


def test_forget_leaves_nothing_while_another_process_has_it_open(forum):
    assert found(forum, MARKER)
    Community(forum.folder).forget("mal")
    assert list(forum.folder.glob("search/*")) == [] and found(forum, MARKER) == []


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_it_survives_being_killed(forum):
    code = f"""if True:
        import os, threadwise.search.index as index
        from threadwise import Community
        index.Writing.commit = lambda *_: os.kill(os.getpid(), 9)
        Community({str(forum.folder)!r}).search("valve")"""
    assert found(forum, "gasket") == []
    forum.add_posts([{"id": "r1", "body": "A gasket."}])
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert found(Community(forum.folder), "gasket") == ["q1"]


def test_many_may_build_it_at_once(forum):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: found(Community(forum.folder), "valve"), range(4)))
    assert all(len(result) == 20 for result in results)


@pytest.mark.parametrize("pattern", ["meta.json", "*.term", "*.store"])
def test_a_damaged_one_is_built_again(forum, pattern):
    found(forum, "valve")
    for file in list(forum.folder.glob(f"search/*/{pattern}")):
        file.unlink()
        file.write_text("damaged")
    assert found(Community(forum.folder), MARKER) == ["q1"]


def test_it_never_serves_another_database_or_an_older_copy(forum, tmp_path):
    forum.store.close()
    older = shutil.copytree(forum.folder, tmp_path / "older")
    stranger = Community(tmp_path / "stranger")
    stranger.import_(table(question("q1", body="A gasket.")))
    forum.delete_post("theirs")
    assert found(forum, MARKER) == []
    for folder in (older, stranger.folder):
        shutil.copytree(forum.folder / "search", folder / "search")
    assert found(Community(older), MARKER) == found(stranger, "gasket") == ["q1"]
    assert len(list((stranger.folder / "search").iterdir())) == 1


def test_a_community_that_cannot_be_written_is_searched_as_it_now_is(forum, monkeypatch):
    found(forum, "valve")
    forum.add_posts([{"id": "r1", "body": "A gasket."}])
    before = {file: file.read_bytes() for file in forum.folder.glob("search/*/*")}
    reader = Community(forum.folder)
    monkeypatch.setattr(reader.store, "is_writable", lambda: False)
    assert found(reader, "gasket") == found(reader, MARKER) == ["q1"]
    assert before == {file: file.read_bytes() for file in forum.folder.glob("search/*/*")}
