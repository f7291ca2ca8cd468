"""Each page, driven as a manager would. The fixtures fail a test on a console error or an outside request."""

import re

from playwright.sync_api import expect


def go(tab, name):
    tab.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()
    expect(tab.locator("h1")).to_have_text(name)


def card(tab, heading):
    return tab.locator("section", has=tab.get_by_role("heading", name=heading, exact=True))


def test_every_page_draws_its_charts_and_fits_a_phone(browse, sample, addresses):
    tab, charts = browse(sample, viewport={"width": 360, "height": 740}, color_scheme="dark"), 0
    for address in addresses(sample):
        assert tab.goto(address).status == 200
        expect(tab.locator(".chart:not(.drawn)")).to_have_count(0)
        assert tab.locator(".chart:not(:has(.role-mark path))").count() == 0
        charts += tab.locator(".chart").count()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, address
        text = tab.inner_text("body")
        assert "Synthetic sample" in text
        assert not re.search(r"[α-ωΑ-Ω]|\bNone\b(?! found| stands)|\bnan\b", text), address
    assert charts == 10


def test_the_overview_leads_to_a_rising_topic_whose_chart_has_tooltips(tab, sample):
    rising = sample.overview().outlook.moving("rising")["label"][0]
    card(tab, "Rising topics").get_by_role("link", name=rising).click()
    expect(tab.locator("h1")).to_have_text(rising)
    tab.locator(".chart .mark-rect.role-mark path").last.hover()
    last = sample.trends().filter(label=rising)["posts"][-1]
    expect(tab.locator(".tooltip")).to_contain_text(f"Posts{last}Share")


def test_copying_a_reply_that_points_to_a_similar_thread(browse, sample):
    tab = browse(sample, permissions=["clipboard-read", "clipboard-write"])
    go(tab, "Queue")
    found = ((id, sample.similar(question=id, n=3).threads) for id in sample.queue().questions["id"])
    id, (first, *_) = next((id, threads) for id, threads in found if threads and threads[0].answer)
    entry = tab.locator("article", has=tab.locator(f"h2 a[href$='={id}']"))
    expect(entry.locator(".similar li").first).to_contain_text(first.answer)
    entry.get_by_role("button", name="Copy reply").first.click()
    expect(entry.get_by_role("button", name="Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == first.reply
    entry.locator("h2 a").click()
    expect(card(tab, "Similar threads").locator("li").first).to_contain_text(first.title)


def test_asking_by_keyboard(tab, sample):
    text = "Why does the chain skip on my bike?"
    tab.keyboard.press("Tab")
    expect(tab.locator(":focus")).to_have_text("Skip to the content")
    go(tab, "Ask")
    expect(tab.get_by_label("Question")).to_be_focused()
    tab.keyboard.type(text)
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    for heading, found in (("Likely to answer", sample.route), ("Likely to answer best", sample.experts)):
        expect(card(tab, heading).locator(".title a")).to_have_text(
            [one.name for one in found(text, n=5).users]
        )
    expect(card(tab, "Its topics")).to_contain_text(sample.topics_of(text)["label"][0])
    expect(card(tab, "Similar threads").locator("li").first).to_contain_text("chain")


def test_renaming_a_topic(tab, sample):
    go(tab, "Topics")
    tab.locator(".tile h3 a").nth(1).click()
    tab.get_by_text("Rename").click()
    tab.get_by_label("Name").fill("Bread & butter")
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text("Bread & butter")
    assert sample.topics()["label"][1] == "Bread & butter"


def test_finding_a_user_moving_their_hours_and_excluding_them(tab, sample):
    user, name = sample.users()["user", "name"].row(0)
    go(tab, "People")
    tab.get_by_role("searchbox").fill(name.upper())
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/people?q=*")
    tab.get_by_role("link", name=name, exact=True).click()

    def hours():
        spec = tab.locator("#hours script").evaluate("script => JSON.parse(script.textContent)")
        return [row["posts"] for row in spec["data"]["values"][:24]]

    in_utc = hours()
    tab.get_by_label("Time zone").select_option("Asia/Tokyo")
    tab.get_by_role("button", name="Show").click()
    tab.wait_for_url("**Tokyo*")
    assert hours() == in_utc[-9:] + in_utc[:-9] != in_utc

    tab.get_by_role("button", name="Exclude from suggestions").click()
    expect(tab.get_by_role("status")).to_contain_text("never suggested")
    assert sample.store.users.excluded() == {user}
    tab.get_by_role("button", name="Suggest again").click()
    expect(tab.get_by_role("status")).to_have_count(0)
    assert not sample.store.users.excluded()


def test_sorting_a_thread_and_labelling_a_reply(tab, sample):
    id = sample.search_threads(n=10**6)[0].sort("replies")["id"][-1]
    best = sample.sort(id)["id"].to_list()
    go(tab, "Threads")
    tab.get_by_role("searchbox").fill(id)
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/threads?q=*")
    tab.locator(".rows .title a").first.click()
    tab.get_by_role("link", name="Best first").click()
    tab.wait_for_url("**order=best*")
    shown = tab.locator("article[id]").evaluate_all("posts => posts.map(post => post.id)")
    assert shown == [f"post-{post}" for post in [id, *best]]

    reply = tab.locator(f"[id='post-{best[0]}']")
    for button, label in (("Not an answer", False), ("Answer", True), ("Answer", None)):
        reply.get_by_role("button", name=button, exact=True).click()
        expect(reply.get_by_role("button", pressed=True)).to_have_text([] if label is None else [button])
        assert sample.store.get([best[0]])["is_answer"][0] is label


def test_a_backtest_runs_on_request_and_is_kept(tab, sample):
    go(tab, "Accuracy")
    tab.get_by_role("button", name="Run the test").click()
    expect(tab.get_by_role("status")).to_contain_text("Replaying")
    expect(tab.locator(".chart.drawn")).to_have_count(1)
    gains = sample.accuracy().figures.filter(method="live").sort("rank")["gain"][:2]
    expect(tab.locator(".gain .figure")).to_contain_text([f"{abs(gain) * 100:.1f} points" for gain in gains])
    expect(tab.locator(".head")).to_contain_text(re.compile("Measured .* ago"))
