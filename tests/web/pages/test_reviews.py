"""The lists of threads that look solved and of buried answers can be finished."""

import json

import pytest
from playwright.sync_api import expect

from tests.web.pages.reading import read
from threadwise import Community
from threadwise.errors import ThreadwiseError

pytestmark = pytest.mark.usefixtures("unwarmed")


def pending(community):
    return community.unmarked_solutions()["thread"].to_list()


def test_every_way_of_finishing_an_entry_agrees_and_lasts(client, sample, cli, tmp_path):
    before = pending(sample)
    done, skipped, by_api, labelled, *rest = before
    listed = cli("unmarked", "--done", done, "--skip", skipped, "-C", sample.folder, "--format", "json")
    assert json.loads(listed.stdout)[0]["thread"] == by_api
    assert client.post("/api/reviews/solved", json={"id": by_api, "state": "done"}).status_code == 200
    sample.label(sample.unmarked_solutions()["reply"][0], True)
    assert pending(sample) == rest
    finished = client.get("/api/reviews/solved?state=done").json()["items"]
    assert [entry["thread"] for entry in finished] == [done, by_api, labelled]
    tabs = [link.text() for link in read(client, "/threads/solved?page=999").css("[aria-label=State] a")]
    assert tabs == [f"To review ({len(rest):,})", "Skipped (1)", "Done (3)"]

    sample.backup(tmp_path / "backup")
    moved = Community(tmp_path / "moved")
    moved.restore_backup(tmp_path / "backup")
    assert moved.store.decisions.reviews("solved") == {done: "done", skipped: "skipped", by_api: "done"}
    sample.mark_reviewed("solved", skipped, "pending")
    assert pending(sample) == [skipped, *rest]
    with pytest.raises(ThreadwiseError, match="no state 'later'"):
        sample.mark_reviewed("solved", done, "later")


def test_labelling_another_reply_makes_it_the_one_to_mark(sample):
    entry = sample.unmarked_solutions().row(0, named=True)
    other = sample.thread_of(entry["thread"]).filter(id=entry["confirmed_by"])["id"][0]
    assert other != entry["reply"]
    sample.label(other, True)
    assert sample.threads_to_review("solved", "done")["thread", "reply"].rows() == [(entry["thread"], other)]


def test_reviewing_from_the_list_and_thread_by_thread(tab, sample):
    _, second, third, fourth, *rest = pending(sample)
    tab.goto("/threads/solved")
    expect(tab.locator("article").first.locator(".chief")).to_contain_text("The reply to mark")
    for key in "jd":
        tab.keyboard.press(key)
    expect(tab.locator(f"[data-card='{second}']")).to_be_focused()
    tab.keyboard.press("o")
    bar = tab.get_by_role("navigation", name="Reviewing")
    bar.get_by_role("link", name="Next").click()
    tab.wait_for_url(f"**id={third}&*")
    bar.get_by_role("button", name="Skip").click()
    tab.wait_for_url(f"**id={fourth}&*")

    reply = tab.locator(".post:target")
    expect(reply).to_have_attribute("id", f"post-{sample.unmarked_solutions()['reply'][1]}")
    button = tab.locator(f"[id='{reply.get_attribute('id')}']").get_by_role(
        "button", name="Answer", exact=True
    )
    expect(tab.locator("[data-similar]")).to_have_count(0)
    button.hover()
    place = button.bounding_box()["y"]
    button.click()
    expect(bar).to_contain_text("Done: labelled as the answer")
    expect(button).to_be_focused()
    assert button.bounding_box()["y"] == pytest.approx(place, abs=2)
    assert pending(sample) == [second, *rest]
