"""Search, recurring questions and bursts, on the pages and over HTTP."""

from datetime import timedelta
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.web.pages.test_safety import INJECTED
from threadwise.search.index import Writing
from threadwise.web.pages import warming

ERROR = "Error 7341: <img src=x onerror=alert(1)> lease mismatch"
TITLES = ["It stopped today", "Help with a gadget", "Broken since Monday", "What does this mean?", "No luck"]


@pytest.fixture
def surging(sample):
    now = sample.now()
    sample.add_posts(
        [
            {"id": f"e{n}", "author": f"new{n}", "created": now - timedelta(n), "title": title}
            | {"body": f"Why does this happen? How can I fix it?\n\n```\n{ERROR}\n```"}
            for n, title in enumerate(TITLES)
        ]
    )
    return sample


def test_a_search_marks_its_words_and_keeps_the_rest_as_text(browse, surging):
    tab = browse(surging)
    tab.goto("/threads")
    tab.get_by_role("searchbox").fill("onerror leases")
    tab.keyboard.press("Enter")
    expect(tab.locator(".excerpt")).to_have_count(5)
    expect(tab.locator(".excerpt").first).to_contain_text(ERROR)
    assert tab.locator(".excerpt").first.locator("mark").all_inner_texts() == ["onerror", "lease"]
    assert tab.evaluate(INJECTED) == 0


def test_a_burst_leads_from_the_overview_to_its_threads(browse, surging):
    tab = browse(surging, viewport={"width": 360, "height": 740})
    expect(tab.locator(".bursts .title")).to_have_text(ERROR)
    assert (tab.evaluate(INJECTED), tab.evaluate("document.documentElement.scrollWidth")) == (0, 360)
    tab.get_by_role("link", name="See the threads").click()
    expect(tab.locator("article").first.locator(".title")).to_have_text(TITLES)
    assert tab.evaluate(INJECTED) == 0
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download a FAQ draft").click()
    assert download.value.path().read_text("utf-8") == surging.faq()


def test_the_api_gives_what_python_does(serve, surging):
    client = serve(surging)
    found = client.get("/api/search", params={"q": "chain", "status": "solved", "n": 3, "offset": 1}).json()
    assert (
        [row["id"] for row in found]
        == surging.search("chain", status="solved", n=4)["id"][1:].to_list()
        != []
    )
    groups = client.get("/api/recurring", params={"limit": 2}).json()["items"]
    assert [row["threads"] for row in groups] == surging.recurring(n=2)["threads"].to_list()
    newest = client.get("/api/recurring", params={"bursts": True}).json()["items"][0]
    assert (newest["threads"], newest["burst"]["error"]) == (["e0", "e1", "e2", "e3", "e4"], ERROR)
    assert client.get("/api/recurring/linked").json() == surging.most_linked().to_dicts()


def test_a_search_shows_that_the_index_is_being_built_and_then_its_results(browse, sample, monkeypatch):
    started, may_end, commit = Event(), Event(), Writing.commit
    monkeypatch.setattr(warming, "_STEPS_OF_A_LONG_TASK", 100)
    monkeypatch.setattr(Writing, "commit", lambda *given: (started.set(), may_end.wait(60), commit(*given)))
    tab = browse(sample)
    assert started.wait(60)
    tab.goto("/threads?q=chain")
    expect(tab.get_by_role("status")).to_contain_text("being indexed")
    may_end.set()
    expect(tab.locator(".excerpt").first).to_be_visible()
