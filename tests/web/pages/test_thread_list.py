"""The list of threads, and its filters."""

import pytest
from playwright.sync_api import expect

from tests.community.forums import ME_TOO, START, question, reply, table
from tests.web.pages.reading import links, read, total
from threadwise.community import Community
from threadwise.web.filters import threads_url

pytestmark = pytest.mark.usefixtures("unwarmed")


@pytest.fixture
def small(tmp_path):
    community = Community(tmp_path)
    community.import_(
        table(
            *(question("early"), reply("e1", "early", 0.1, body=ME_TOO), reply("e2", "early", 5)),
            *(question("never", 1), reply("n1", "never", 1.1, body=ME_TOO)),
            *(question("last", 2, by="bob"), reply("l1", "last", 2.1, by="cat")),
        )
    )
    return community


def test_unanswered_is_as_it_stood_just_before_until(small):
    def unanswered(**filters):
        return small.threads(unanswered=True, **filters)["id"].to_list()

    assert unanswered() == ["never"]
    assert unanswered(until="2024-03-06T09:30") == ["never", "early"]
    assert unanswered(until="2024-03-06T09:30:00.001") == ["never"]
    assert small.search("radiator", unanswered=True)["id"].to_list() == ["never"]


def test_a_users_threads_open_at_their_post(serve, small):
    client = serve(small)
    at = "/threads/thread?id={}".format
    assert links(client, "/threads?user=bob") == [at("last"), at("never#post-n1"), at("early#post-e1")]
    assert links(client, "/threads?answered_by=bob&since=2024-03-05") == [at("early#post-e2")]
    found = client.get("/api/threads", params={"answered_by": "bob"}).json()["items"]
    assert [(row["id"], row["post"]) for row in found] == [("early", "e2")]
    assert "No user has the id or name" in read(client, "/threads?user=nobody").css_first(".empty").text()


def test_a_page_past_the_end_shows_threads(client):
    last = -(-total(client, "/threads") // 25)
    assert links(client, "/threads?page=999") == links(client, f"/threads?page={last}") != []
    assert links(client, "/threads?q=chain&page=999") == links(client, "/threads?q=chain") != []


def test_the_form_keeps_exact_times_and_each_filter_comes_off(browse, small):
    tab = browse(small)
    tab.goto(threads_url(end=START.replace(day=3), days=2))
    expect(tab.locator("[data-total]")).to_have_text("2 threads")
    tab.get_by_text("More filters").click()
    tab.get_by_label("Only unanswered").check()
    tab.get_by_role("button", name="Apply").click()
    expect(tab.locator(".in-force a")).to_have_count(3)
    assert "until=2024-03-03T09%3A30%3A00.001" in tab.url
    tab.get_by_role("link", name="Asked from 1 Mar 2024, 09:30").click()
    expect(tab.locator(".in-force a")).to_have_text(["Asked before 3 Mar 2024, 09:30", "No answer by then"])
    expect(tab.locator("[data-total]")).to_have_text("3 threads")
