"""Users' text stays text, on every page and in the report."""

import polars as pl
import pytest
from playwright.sync_api import expect

from threadwise.community import Community
from threadwise.sources.sample import sample_posts
from threadwise.web.pages.report import write_report

MARKUP = """</script></title></textarea>"'><script>alert(1)</script><img src=x onerror=alert(2)>"""
INJECTED = """() => document.querySelectorAll(
    "img, [onerror], a[href^=javascript], main script:not([type='application/json'])").length"""


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """The sample, with markup in every text that a source can give."""
    community = Community(tmp_path_factory.mktemp("marked-up"))
    posts = sample_posts().with_columns(
        pl.col("id", "parent_id", "author", "author_name", "title", "category") + MARKUP,
        body=pl.col("body") + f" `{MARKUP}`",
        tags=pl.col("tags").list.eval(pl.element() + "<script>alert(3)</script>"),
        url=pl.lit("javascript:alert(4)"),
    )
    community.import_(posts)
    community.fit(topics=4, sweeps=10)
    for topic in range(1, 5):
        community.rename_topic(topic, f"</script><img src=x onerror=alert({topic})>")
    return community


def check(tab):
    expect(tab.locator(".chart:not(.drawn)")).to_have_count(0)
    assert tab.evaluate(INJECTED) == 0, tab.url
    assert "onerror=alert(" in tab.inner_text("main"), tab.url


def test_on_every_page(browse, marked_up, addresses):
    tab = browse(marked_up)
    for address in addresses(marked_up):
        assert tab.goto(address).status == 200
        if (
            address not in ("/ask", "/accuracy", "/impact", "/threads/buried")
            and "/recurring?" not in address
        ):
            check(tab)
    tab.goto("/ask")
    tab.get_by_label("Question").fill(MARKUP)
    tab.get_by_label("Tags").fill(MARKUP)
    tab.get_by_role("button", name="Find people").click()
    expect(tab.get_by_role("heading", name="Its topics")).to_be_visible()
    expect(tab.get_by_label("Question")).to_have_value(MARKUP)
    check(tab)


def test_in_tooltips_and_forms(browse, marked_up):
    tab = browse(marked_up)
    tab.goto("/topics")
    tab.locator(".chart .role-mark path").first.hover()
    expect(tab.locator(".tooltip")).to_contain_text("<img src=x")
    check(tab)
    tab.goto("/queue")
    tab.get_by_role("button", name="Snooze").first.click()
    expect(tab.get_by_role("status")).to_contain_text("Snoozed")
    check(tab)
    assert marked_up.queue_marks()["id"][0].endswith(MARKUP)


def test_in_the_report(window, marked_up, tmp_path):
    write_report(marked_up, tmp_path / "report.html")
    tab = window((tmp_path / "report.html").as_uri())
    check(tab)
    assert tab.locator(".stretches rect").count() > 0
    assert tab.locator("a, button, script").count() == 0


def test_web_addresses_do_become_links(client, sample, tmp_path):
    id = sample.queue().questions["id"][0]
    sample.store.add(sample.store.get([id]).with_columns(url=pl.lit("https://example.org/t?a=1&b=2")))
    asked_most = sample.report().recurring["label"][0]
    repeats = sample.store.get(sample.recurring().filter(label=asked_most)["threads"][0])
    sample.store.add(repeats.with_columns(url=pl.lit("https://example.org/t?a=1&b=2")))
    write_report(sample, tmp_path / "report.html")
    pages = [client.get("/queue").text, client.get("/threads/thread", params={"id": id}).text]
    for text in (*pages, (tmp_path / "report.html").read_text("utf-8")):
        assert 'href="https://example.org/t?a=1&amp;b=2"' in text


def test_a_form_leads_back_only_to_this_server(client, sample):
    id = sample.queue().questions["id"][0]
    response = client.post("/queue/snooze", data={"id": id, "back": "//example.invalid/"})
    assert (response.status_code, response.headers["location"]) == (303, "/")
