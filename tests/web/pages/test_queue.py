"""Working through the queue: deciding on a card, finishing, and undoing."""

from datetime import timedelta
from unittest.mock import patch

import pytest
from playwright.sync_api import expect

from tests.web.pages.reading import links, read, total
from threadwise.web.access import Secrets

pytestmark = pytest.mark.usefixtures("unwarmed")

DAYS = 21
QUEUE = f"/queue?days={DAYS}&cap=1"
PHONE = {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True}


def people(page):
    """By question, who is ticked."""
    return {
        card.attributes["data-card"]: [box.attributes["value"] for box in card.css("[name=user][checked]")]
        for card in page.css("article[data-card]")
    }


def do(client, verb, id, **more):
    sent = client.post(f"/queue/{verb}", data={"id": id, "back": QUEUE, **more})
    assert sent.status_code == 303, sent.text
    return sent.headers["location"]


def top(element):
    return element.evaluate("element => element.getBoundingClientRect().top")


def test_a_card_has_its_question_and_counts_only_real_asks(client, sample):
    queue = sample.queue(DAYS)
    page = read(client, f"/queue?days={DAYS}")
    for card in page.css("article[data-card]"):
        first_word = sample.thread_of(card.attributes["data-card"])["body"][0].split()[0]
        assert card.css_first(".opening").text().startswith(first_word)
    assert {week.text()[:22] for week in page.css(".week")} == {"Asked 0 of 3 this week"}
    user = queue.load.sort("suggested")["user"][-1]
    theirs = list(people(read(client, f"/queue?days={DAYS}&user={user}")))
    sample.mark_asked(theirs[0], user)
    page = read(client, f"/queue?days={DAYS}&user={user}")
    assert page.css_first(f"li:has([value='{user}']) .week").text().startswith("Asked 1 of 3 this week")
    # They may have posted an hour ago, and be suggested on the same page.
    assert f"{sample.health().fading['name'][0]} is answering less" in read(client, "/").text()


def test_suggestions_stay_put_until_the_roster_changes(client, sample):
    before = people(read(client, QUEUE))
    gone = [id for id, users in before.items() if users][::2]
    for id in gone:
        do(client, "dismiss", id)
    kept = {id: users for id, users in before.items() if users and id not in gone}
    afresh = dict(sample.queue(DAYS, max_per_user=1).questions["id", "users"].rows())
    assert any([one["user"] for one in afresh[id]] != users for id, users in kept.items())
    assert people(read(client, QUEUE)).items() >= kept.items()

    # A kept suggestion never takes anyone past their limit.
    id, (user, *_) = kept.popitem()
    do(client, "asked", gone[0], user=user)
    assert user not in people(read(client, QUEUE))[id]
    sample.set_roster(user, role="volunteer")
    afresh = sample.queue(DAYS, max_per_user=1).questions.head(25)["id", "users"].rows()
    assert people(read(client, QUEUE)) == {id: [one["user"] for one in some] for id, some in afresh}


def test_more_people_spares_the_absent_and_the_holdout(client, sample):
    id = sample.queue().questions["id"][0]
    away, asked, full, *_ = likeliest = sample.more_people(id)["user"].to_list()
    volunteer = sample.more_people(id, n=12)["user"][-1]
    sample.set_roster(away, away_until="2999-01-01")
    sample.set_roster(full, weekly_limit=0)
    sample.set_roster(volunteer, role="volunteer")
    sample.mark_asked(id, asked)
    page = read(client, f"/queue/people?question={id}")
    listed = [box.attributes["value"] for box in page.css("[name=user]")]
    assert listed[:4] == likeliest[2:] and listed[6:] == [volunteer]
    assert "Full" in page.css_first(f"li:has([value='{full}']) .week").text()
    assert client.post("/queue/asked", data={"id": id, "back": QUEUE}).status_code == 400

    sample.set_asking_terms(wait="1h", holdout=0.5, at=sample.now() - timedelta(30))
    # The lots are random, so the test chooses.
    with patch.object(sample.store.terms, "lots", lambda threads: [0.0] * len(threads)):
        held = sample.queue().questions.filter("held_out")["id"][0]
        for part in (
            read(client, "/queue").css_first(f"[data-card='{held}']"),
            read(client, f"/queue/people?question={held}").body,
        ):
            assert "ask nobody" in part.text() and not part.css("[name=user]")


def test_filters_and_remembered_settings(client, sample):
    questions = sample.queue(DAYS).questions
    first = questions.row(0, named=True)
    for name in ("topic", "category", "state"):
        shown = people(read(client, f"/queue?days={DAYS}&q=&{name}={first[name]}"))
        assert list(shown) == questions.filter(**{name: first[name]})["id"].to_list()[:25]
    found = people(read(client, f"/queue?days={DAYS}&q={first['title']}"))
    assert first["id"] in found and len(found) < questions.height
    assert "No open question fits" in read(client, "/queue?q=zzzz").text()

    assert total(client, "/queue") == sample.queue().questions.height != questions.height
    read(client, QUEUE)
    read(client, "/queue?days=7")
    assert total(client, "/queue") == questions.height
    assert read(client, "/queue").css_first("[name=cap]").attributes["value"] == "1"


def test_every_count_opens_and_all_that_is_set_aside_can_be_restored(client, sample):
    ids = sample.queue(365).questions["id"].tail(12).to_list()
    sample.snooze(ids[0])
    for id in ids[1:]:
        sample.dismiss(id)
    counts = read(client, QUEUE).css("aside [data-count]")
    assert len(counts) > 4
    for count in counts:
        assert total(client, count.attributes["href"]) == int(count.attributes["data-count"])
    assert len(read(client, "/threads?mark=any").css("form[action='/queue/restore']")) == 12
    assert links(client, "/threads?mark=snoozed") == [thread := f"/threads/thread?id={ids[0]}"]
    assert "Snoozed until" in read(client, thread).css_first("#marks").text()
    do(client, "restore", ids[0])
    assert read(client, thread).css_first("#marks").text().split() == ["Ask", "someone", "Snooze", "Dismiss"]


def test_a_notice_names_its_question_is_never_false_and_can_be_undone(client, sample):
    def undo(toast):
        fields = {field.attributes["name"]: field.attributes["value"] for field in toast.css("input")}
        client.post(toast.css_first("form").attributes["action"], data=fields)

    question = sample.queue(DAYS).questions.row(0, named=True)
    for verb in ("dismiss", "snooze", "asked"):
        told = do(client, verb, question["id"], user=question["users"][0]["user"])
        toast = read(client, told).css_first(".toast")
        assert question["title"] in toast.text()
        undo(toast)
        assert sample.queue_marks().is_empty()
        assert read(client, told).css_first(".toast") is None

    assert do(client, "snooze", question["id"], back="http://[") == "/"

    id = sample.threads(status="solved", n=1)["id"][0]
    sample.set_status(id, "open")
    told = client.post("/threads/status", data={"id": id, "status": "waiting", "back": QUEUE})
    undo(read(client, told.headers["location"]).css_first(".toast"))
    assert sample.thread_status(id).status == "open"


def test_going_through_the_queue_by_keyboard(browse, sample):
    tab = browse(sample, permissions=["clipboard-read", "clipboard-write"])
    tab.goto(f"/queue?days={DAYS}")
    ids = sample.queue(DAYS).questions["id"]
    first, second, third = (tab.locator(f"[data-card='{id}']") for id in ids[:3])
    for key in "jjr":
        tab.keyboard.press(key)
    expect(second).to_be_focused()
    expect(second.locator(".post")).to_have_count(sample.thread_of(ids[1]).height)

    # One of the suggested people, and one of the others.
    tab.keyboard.press("m")
    other = second.locator(".others [name=user]").first
    other.check()
    for box in second.locator(".asking > ul [name=user]").all()[1:]:
        box.uncheck()
    users = second.locator("[name=user]:checked").evaluate_all("boxes => boxes.map(box => box.value)")
    tab.keyboard.press("c")
    expect(second.get_by_role("button", name="Copied")).to_be_visible()
    copied = tab.evaluate("navigator.clipboard.readText()")
    names = sample.store.users.names(users)
    assert copied.split(" could")[0].split() == [f"@{names[user].replace(' ', '')}" for user in users]

    for key in "kd":
        tab.keyboard.press(key)
    expect(first).to_have_count(0)
    expect(second).to_be_focused()
    expect(second.locator("[data-mentions]")).to_have_value(copied)
    tab.keyboard.press("a")
    expect(third).to_be_focused()
    assert sorted(sample.queue_marks().filter(id=ids[1])["user"]) == sorted(users)
    tab.keyboard.press("u")
    expect(second).to_be_focused()
    assert sample.queue_marks()["id"].to_list() == [ids[0]]

    # Back shows the queue as it is now, at the same card, and tells nothing twice.
    tab.keyboard.press("o")
    tab.wait_for_url("**/threads/thread*")
    tab.go_back()
    expect(second).to_be_focused()
    expect(second).to_be_in_viewport()
    assert first.count() == tab.get_by_role("status").count() == 0


def test_two_taps_on_a_phone_dismiss_one_question(browse, sample):
    tab = browse(sample, **PHONE)
    tab.goto("/queue")
    # Time stops after half a second, so that a slow machine taps as soon as a quick one.
    tab.evaluate("""addEventListener("animationstart", ({ target }) =>
        target.getAnimations().forEach((one) => { one.pause(); one.currentTime = 500; }), { once: true })""")
    tab.locator("article").nth(1).get_by_role("button", name="Dismiss").tap()
    toast = tab.get_by_role("status")
    expect(toast).to_be_visible()
    landed = tab.locator("article").nth(1).get_by_role("button", name="Dismiss")
    landed.scroll_into_view_if_needed()
    box = landed.bounding_box()
    tab.touchscreen.tap(box["x"] + 5, box["y"] + 5)
    assert tab.locator("main[aria-busy]").count() == 0
    assert sample.queue_marks().height == 1
    tab.evaluate("document.getAnimations().forEach(one => one.finish())")
    expect(toast).to_be_hidden()
    tab.touchscreen.tap(box["x"] + 5, box["y"] + 5)
    expect(toast).to_be_visible()
    assert sample.queue_marks().height == 2

    category = tab.locator("#categories li", has_text=sample.queue().questions["category"][0])
    tab.get_by_text("Categories for questions").tap()
    expect(tab.locator("[data-similar]")).to_have_count(0)
    category.get_by_role("button").tap(trial=True)
    before = top(category)
    category.get_by_role("button", name="Leave out").tap()
    expect(category.get_by_role("button", name="Include")).to_be_focused()
    assert top(category) == pytest.approx(before, abs=2)


def test_the_queue_works_without_a_script(browse, sample):
    tab = browse(sample, java_script_enabled=False)
    tab.goto("/queue")
    ids = sample.queue().questions["id"]
    tab.locator("article").first.get_by_role("button", name="Snooze").click()
    expect(tab.get_by_role("status")).to_contain_text("Snoozed for 3 days")
    assert tab.url.endswith(f"#card-{ids[1]}")


def test_a_form_that_fails_says_so_and_one_that_needs_signing_in_is_finished(chromium, serve, sample):
    token, (deleted, kept, *_) = "a-synthetic-token-for-tests", sample.queue().questions["id"]
    # The usual tab would fail the test on the console's word of each refusal.
    with chromium.new_context(base_url=str(serve(sample, secrets=Secrets(token)).base_url)) as context:
        tab = context.new_page()

        def sign_in():
            tab.locator("[name=token]").fill(token)
            tab.keyboard.press("Enter")
            expect(tab.locator("h1")).to_have_text("Queue")

        def dismiss(id):
            tab.locator(f"[data-card='{id}']").get_by_role("button", name="Dismiss").click()

        tab.goto("/queue")
        sign_in()
        sample.delete_post(deleted)
        dismiss(deleted)
        expect(tab.get_by_role("alert")).to_contain_text("No question has the id")
        context.set_offline(True)
        dismiss(kept)
        expect(tab.get_by_role("alert")).to_contain_text("did not answer")
        context.set_offline(False)
        context.clear_cookies()
        dismiss(kept)
        sign_in()
    assert sample.queue_marks()["id"].to_list() == [kept]
