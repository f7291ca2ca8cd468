import pytest

from tests.sources.services.loopback import DROP, Reply
from tests.sources.services.mock_stack import KEY, SITE, refusal
from threadwise.errors import ThreadwiseError
from threadwise.sources.remote import fetch_thread
from threadwise.store.merging import Tally


def test_a_site_beyond_the_last_page(stack, store, sync, no_rotation):
    long = stack.add_question(230, closed_date=1)
    accepted = stack.add_answer(long, is_accepted=True, owner={"user_type": "does_not_exist"})
    for _ in range(250):
        stack.add_question(0, last_activity_date=1_701_000_000)
    for _ in range(2400):
        stack.add_question(0)
    assert sync(SITE) == Tally(added=232 + 2650)
    question, *replies = store.threads([str(long)]).to_dicts()
    assert (question["title"], question["closed"], question["author_name"]) == ("A & B 1", True, "User '1")
    assert [(reply["id"], reply["author"]) for reply in replies if reply["accepted"]] == [
        (str(accepted), None)
    ]
    assert store.sites.all()[0].is_stack_exchange
    stack.requests.clear()
    assert sync(SITE) == Tally()
    assert len(stack.requests) == 1


def test_a_second_sync_fetches_only_what_changed(stack, store, sync, no_rotation):
    old, *_, accepted, gone, _ = (stack.add_question() for _ in range(30))
    sync(SITE)
    del stack.answers[old + 1], stack.questions[gone]
    stack.add_answer(old)
    stack.questions[accepted]["accepted_answer_id"] = accepted + 1
    stack.answers[accepted + 1]["is_accepted"] = True
    stack.requests.clear()
    tally = sync(SITE)
    assert (tally.added, tally.updated, tally.deleted) == (1, 1, 3)
    assert [request.path for request in stack.asked("answers")] == [f"/questions/{accepted};{old}/answers"]


def test_a_spent_quota_is_resumed(stack, store, sync, no_rotation):
    for _ in range(250):
        stack.add_question()
    stack.quota = 3
    with pytest.raises(ThreadwiseError, match="tomorrow"):
        sync(SITE)
    assert (store.posts().height, len(stack.requests)) == (200, 3)
    with pytest.raises(ThreadwiseError, match="1333 minutes"):
        sync(SITE)
    stack.quota = 300
    stack.add_question()
    assert sync(SITE) == Tally(added=302)


def test_backoff_and_faults(stack, sync):
    stack.add_question()
    stack.extra = {"backoff": 0.2}
    throttled = refusal(502, "more requests available in 0 seconds")
    stack.fail("answers", Reply(b"Too many", 429), Reply({"error_id": 502}, 429), DROP, throttled)
    assert sync(SITE).added == 2
    assert stack.requests[1].time - stack.requests[0].time >= 0.2


@pytest.mark.parametrize("fault", [Reply(b"", 410), {"items": [{}]}])
def test_a_failed_page_is_fetched_next_time(stack, sync, fault):
    stack.add_question()
    stack.fail("answers", fault)
    with pytest.raises(ThreadwiseError):
        sync(SITE)
    assert sync(SITE).added == 2


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [
        ("/questions/tagged/c%2b%2b", {}, {"1", "2"}),
        ("/questions/tagged/c%2b%2b+io?tab=Newest", {}, {"2"}),
        ("/questions/tagged/io+or+net", {}, {"2", "3", "4"}),
        ("", {"tags": ["c++", "net"]}, {"1", "2", "4"}),
        ("/questions", {"max_threads": 2}, {"3", "4"}),
    ],
)
def test_choosing_threads(stack, store, sync, path, options, expected, no_rotation):
    for tags in (["c++"], ["c++", "io"], ["io"], ["net"]):
        stack.add_question(0, tags=tags)
    sync(SITE + path, **options)
    assert sync(SITE + path, **options) == Tally()
    assert set(store.posts()["id"]) == expected


def test_one_question(stack, sync):
    stack.add_question(2)
    assert fetch_thread(f"{SITE}/questions/1/a-slug").equals(fetch_thread(f"{SITE}/a/3/77"))
    assert sync(f"{SITE}/q/1").added == 3
    stack.questions.clear()
    assert sync(f"{SITE}/q/1").deleted == 3
    with pytest.raises(ThreadwiseError, match="no post 1"):
        fetch_thread(f"{SITE}/q/1")


def test_a_key_is_sent_and_never_shown(stack, sync, monkeypatch):
    stack.add_question()
    monkeypatch.setenv("THREADWISE_STACK_KEY", KEY)
    sync(SITE)
    assert {request.get("key") for request in stack.requests} == {KEY}
    monkeypatch.setenv("THREADWISE_STACK_KEY", "mistyped")
    with pytest.raises(ThreadwiseError, match=r"key \[key\] is not known"):
        sync(SITE)


@pytest.mark.parametrize(("error_id", "attempts"), [(500, 5), (503, 5), (400, 1), (404, 1)])
def test_only_temporary_errors_are_retried_though_all_are_400(stack, sync, error_id, attempts):
    stack.add_question()
    stack.fail("answers", *[refusal(error_id, "It failed")] * attempts)
    with pytest.raises(ThreadwiseError, match="It failed"):
        sync(SITE)
    assert len(stack.asked("answers")) == attempts
    stack.fail("answers", *[refusal(error_id, "It failed")] * (attempts - 1))
    assert sync(SITE) == Tally(added=2)


def test_old_deletions_and_votes_are_found_in_rotation(stack, store, sync):
    oldest, old, *_ = (stack.add_question() for _ in range(70))
    sync(SITE)
    del stack.questions[oldest], stack.answers[old + 1]
    stack.questions[old]["score"] = 9
    assert sync(SITE) == Tally(unchanged=100)
    tally = sync(SITE)
    assert (tally.updated, tally.deleted) == (1, 3)
