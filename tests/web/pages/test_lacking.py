"""Pages of communities that lack something, and of requests that make no sense."""

import time
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from threadwise.community import Community
from threadwise.posts import IS_QUESTION
from threadwise.sources.sample import sample_posts
from threadwise.store.database import Store
from threadwise.web.jobs import Job, Jobs, Outcome
from threadwise.web.pages.report import write_report

# How to take it away, and what some page should then say.
LACKS = {
    "models": (lambda posts: posts, "This page needs a fit"),
    "replies": (lambda posts: posts.filter(IS_QUESTION), "Were the replies imported?"),
    "bodies": (lambda posts: posts.drop("body"), "imported without their text"),
    "titles": (lambda posts: posts.drop("title"), "Typical threads"),
    "tags": (lambda posts: posts.drop("tags", "category"), "Typical threads"),
    "scores": (lambda posts: posts.drop("score", "accepted"), "no votes or likes"),
    "authors": (lambda posts: posts.drop("author", "author_name"), "No known users"),
    "hours": (lambda posts: posts.with_columns(pl.col("created").dt.truncate("1d")), "No hourly view"),
    "history": (lambda posts: posts.head(8), "Nothing earlier to compare"),
}


@pytest.mark.parametrize("lack", LACKS)
def test_every_page_and_the_report_do_without(lack, serve, addresses, tmp_path):
    take_away, said = LACKS[lack]
    community = Community(tmp_path / "community")
    community.import_(take_away(sample_posts().head(400)))
    if lack != "models":
        community.fit(topics=3, sweeps=5)
    client = serve(community)
    pages = [client.get(address) for address in addresses(community)]
    pages.append(client.post("/ask", data={"text": "Why does my chain skip?"}))
    assert [page.url for page in pages if page.status_code != 200] == []
    assert any(said in page.text for page in pages)
    write_report(community, tmp_path / "report.html")
    assert "Who carries the load" in (tmp_path / "report.html").read_text("utf-8")


def test_an_empty_community_is_told_to_import(serve, addresses, tmp_path):
    Store(tmp_path).create().close()
    community = Community(tmp_path)
    client = serve(community)
    assert {client.get(address).status_code for address in addresses(community)} == {200}
    assert "<code>threadwise import</code>" in client.get("/").text


def test_a_backtest_that_cannot_run_says_why(serve, tmp_path):
    community = Community(tmp_path)
    community.import_(sample_posts().filter(IS_QUESTION).head(20))
    client = serve(community)
    client.post("/accuracy")
    while "Replaying" in (text := client.get("/accuracy").text):
        time.sleep(0.2)
    assert "A backtest needs answers" in text


def test_mistakes_get_a_page_that_names_them(client):
    for address, status, said in [
        ("/nowhere", 404, "no page at this address"),
        ("/topics/99", 404, "There is no topic 99"),
        ("/people/user?id=nobody", 404, "No user has the id or name"),
        ("/threads/thread?id=none", 404, "No thread has the id"),
        ("/queue?days=soon", 422, "days"),
        ("/topics/1?by=hour&zone=Mars/Base", 200, "is not a time zone"),
        ("/people?page=999", 200, "Previous"),
        ("/threads?q=zzzz", 200, "No threads found"),
        ("/queue?page=999", 200, "Mark as asked"),
    ]:
        page = client.get(address)
        assert (page.status_code, said in page.text, "<nav" in page.text) == (status, True, True), address


def test_every_page_shows_the_last_sync_and_its_failure(serve, sample, addresses):
    now, sync = datetime.now(UTC), Job()
    client = serve(sample, jobs=Jobs(sync))
    # Once the server is up, so that no timer starts.
    client.get("/accuracy")
    sync.every, sync.last_success = timedelta(hours=1), now - timedelta(hours=3)
    sync.last = Outcome(now, True, "The forum did not answer.")
    for address in addresses(sample):
        text = client.get(address).text
        assert "Last sync 3 hours ago" in text
        assert "The forum did not answer." in text
