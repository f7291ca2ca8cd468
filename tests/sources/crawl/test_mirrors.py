"""Two real forums, served on loopback or read from disk."""

import json
from urllib.parse import unquote

import polars as pl
import pytest

from threadwise.errors import ThreadwiseError
from threadwise.sources.crawl import crawl_source, saved_pages_source
from threadwise.sources.http import Client

# The start page, the threads and the posts of each.
MIRRORS = {"smf": ("/index.php?board=6.0", 8, 400), "discourse-html": ("/page_0.html", 88, 244)}


@pytest.fixture
def mirror(serve, data):
    def start(name):
        files = {
            "/" + file.relative_to(data / "pages" / name).as_posix(): file
            for file in (data / "pages" / name).rglob("*.html")
        }

        def answer(target, origin):
            file = files.get(unquote(target) + (".html" if name == "smf" else ""))
            return file and file.read_bytes().replace(b"https://bitcointalk.org", origin.encode())

        return serve(answer, "ISO-8859-1" if name == "smf" else "utf-8")

    return start


@pytest.mark.parametrize("name", MIRRORS)
def test_a_crawl_gives_every_saved_post_once(mirror, data, name):
    start, threads, total = MIRRORS[name]
    server = mirror(name)
    batches = list(crawl_source(server.origin + start, Client(interval=0)).batches(None))
    posts = pl.concat(batch.posts for batch in batches)
    assert (posts.height, posts["id"].n_unique(), posts["parent_id"].null_count()) == (total, total, threads)
    assert posts["author"].null_count() == 0
    assert posts["created"].max().year <= 2023
    assert not posts["body"].str.contains("[\x80-\x9f]").any()
    problems = [problem for batch in batches for problem in batch.problems]
    assert problems
    assert all("404" in problem and server.origin in problem for problem in problems)
    assert len(server.requests) == len(set(server.requests))

    saved = pl.concat(batch.posts for batch in saved_pages_source(data / "pages" / name).batches(None))
    same = ["id", "parent_id", "author", "created", "title", "category"]
    assert saved.select(same).sort("id").equals(posts.select(same).sort("id"))


def test_one_saved_page_is_a_source_and_a_table_is_not(data, tmp_path):
    (batch,) = saved_pages_source(data / "pages/smf/index.php?topic=293382.0.html").batches(None)
    assert (batch.posts.height, batch.posts["id"][0]) == (20, "293382")
    (tmp_path / "posts.csv").write_text("id,created\n")
    assert saved_pages_source(tmp_path) is None
    assert saved_pages_source(tmp_path / "posts.csv") is None


def test_pages_named_by_a_browser_join_into_their_thread(data, tmp_path):
    for name, offset in (("b.html", 0), ("c.htm", 20), ("a.html", 40)):
        (tmp_path / name).write_bytes((data / f"pages/smf/index.php?topic=293382.{offset}.html").read_bytes())
    (batch,) = saved_pages_source(tmp_path).batches(None)
    assert (batch.posts.height, batch.posts["parent_id"].null_count()) == (47, 1)
    assert batch.posts["created"].is_sorted()


def test_a_saved_list_says_that_it_has_no_posts(data):
    with pytest.raises(ThreadwiseError, match="shows no posts"):
        list(saved_pages_source(data / "pages/smf/index.php?board=6.0.html").batches(None))


@pytest.mark.parametrize("name", MIRRORS)
def test_import_crawls_a_forum_and_a_sync_changes_nothing(mirror, cli, monkeypatch, name):
    monkeypatch.setenv("THREADWISE_REQUESTS_PER_SECOND", "1000")
    start, threads, total = MIRRORS[name]
    server = mirror(name)
    assert "404" in cli("import", server.origin + start).stderr
    server.requests.clear()
    assert "Added 0 posts, updated 0" in cli("import").stdout
    assert len([target for target in server.requests if target.startswith("/t/")]) <= 50
    status = json.loads(cli("status", "--format", "json").stdout)
    assert (status["questions"], status["replies"]) == (threads, total - threads)
