import json

import pytest

from tests.sources.services.loopback import DROP, Reply
from tests.sources.services.mock_discourse import CATEGORIES, STAFF, UNLISTED_CATEGORY, MockDiscourse, as_json
from threadwise.errors import ThreadwiseError
from threadwise.sources.discourse import saved_discourse_source
from threadwise.sources.discourse.addresses import read_address
from threadwise.sources.discourse.payloads import Forum, read_categories, to_post, topic_of
from threadwise.sources.remote import fetch_thread
from threadwise.store.merging import Tally
from threadwise.store.pulling import Pull


def questions(store):
    return {id for id in store.posts()["id"] if id.startswith("t")}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("", ("", "/latest", None)),
        ("/forum/", ("/forum", "/latest", None)),
        ("/latest.json?page=2", ("", "/latest", None)),
        ("/t/a-slug/12/7?u=someone", ("", "/latest", "12")),
        ("/t/12/7", ("", "/latest", "12")),
        ("/t/12.json", ("", "/latest", "12")),
        ("/help/forum/t/2024-plans/12", ("/help/forum", "/latest", "12")),
        ("/forum/c/parent/child/9/l/top", ("/forum", "/c/parent/child/9/l/latest", None)),
        ("/tag/c%2B%2B", ("", "/tag/c%2B%2B/l/latest", None)),
        ("/index.php?board=6.0", None),
    ],
)
def test_addresses(path, expected):
    address = read_address(f"https://example.org{path}")
    assert address == (expected and (f"https://example.org{expected[0]}", *expected[1:]))


def test_a_forum_in_a_subfolder_comes_whole(store, sync):
    with MockDiscourse("/forum") as forum:
        forum.add_topic(pinned=True)
        long = forum.add_topic(70, tags=["old-style", {"id": 1, "name": "new-style"}], closed=True)
        likes = [{"id": 3, "count": 9}, {"id": 2, "count": 4}]
        best = forum.add_post(long, accepted_answer=True, actions_summary=likes, name="Synthetic Name")
        for _ in range(63):
            forum.add_topic()
        assert sync(f"{forum.url}/forum").added == 64 * 2 + 72
    question, *replies = store.threads([f"t{long}"]).to_dicts()
    assert (question["tags"], question["category"], question["closed"]) == (
        ["old-style", "new-style"],
        "Support",
        True,
    )
    assert question["url"] == f"{forum.url}/forum/t/question-2/2/1"
    assert [(reply["id"], reply["score"]) for reply in replies if reply["accepted"]] == [(str(best["id"]), 4)]
    assert not store.sites.all()[0].is_stack_exchange


def test_a_second_sync_fetches_only_what_changed(forum, store, sync, no_rotation):
    forum.add_topic(pinned=True)
    for _ in range(69):
        forum.add_topic(2)
    sync(forum.url)
    forum.requests.clear()
    assert sync(forum.url) == Tally()
    assert not forum.asked("/t/")
    assert not forum.asked("&page=1")

    forum.add_post(3)
    forum.topics[3]["posts"][1]["hidden"] = True
    forum.topics[66]["posts"][1]["accepted_answer"] = True
    forum.topics[67]["posts"].pop()
    forum.topics[68]["gone"] = True
    forum.topics[69]["category_id"] = STAFF
    tally = sync(forum.url)
    assert (tally.added, tally.updated, tally.deleted) == (1, 1, 1 + 1 + 3 + 3)
    assert {request.path for request in forum.asked("/t/")} == {
        f"/t/{number}.json" for number in (3, 66, 67, 68, 69)
    }


def test_a_moved_post_keeps_its_id(forum, store, sync):
    first, second = forum.add_topic(), forum.add_topic()
    sync(forum.url)
    moved = forum.topics[first]["posts"].pop()
    forum.topics[second]["posts"].append(moved | {"post_number": 3})
    sync(forum.url)
    assert store.get([str(moved["id"])])["parent_id"].to_list() == [f"t{second}"]


def test_what_a_key_could_read_stays_out(keyed_forum, store, sync):
    forum, keyed_forum.lists_posts = keyed_forum, False
    public = forum.add_topic()
    for fields in ({"post_type": 4}, {"hidden": True}, {"deleted_at": "2024-01-01"}, {"post_type": 3}):
        forum.add_post(public, cooked="secret", **fields)
    forum.add_topic(category_id=STAFF)
    forum.add_topic(category_id=UNLISTED_CATEGORY)
    forum.add_topic(archetype="private_message", category_id=None)
    forum.add_topic(visible=False)
    assert sync(forum.url).skipped == {
        "whisper": 1,
        "hidden": 1,
        "deleted": 1,
        "moderator's note": 1,
        "in a restricted category": 4,
        "private message": 2,
        "in an unlisted thread": 2,
    }
    assert store.posts().height == 2
    with pytest.raises(ThreadwiseError, match="restricted"):
        fetch_thread(f"{forum.url}/t/question-2/2")

    assert sync(forum.url, include_private=True).added == 9
    assert sync(forum.url).deleted == 9


def test_a_category_that_cannot_be_checked_is_not_assumed_public(keyed_forum, store, sync):
    keyed_forum.add_topic()
    keyed_forum.add_topic(category_id=UNLISTED_CATEGORY)
    keyed_forum.fail("show.json", *[Reply(b"", 404)] * 9)
    assert len(sync(keyed_forum.url).problems) == 1
    assert questions(store) == {"t1"}


def test_a_key_is_sent_only_to_its_own_forum(keyed_forum, sync):
    with MockDiscourse() as other:
        other.add_topic()
        assert sync(other.url).added == 2
    assert not any("Api-Key" in request.headers for request in other.requests)


def test_a_log_in_is_explained(forum, sync, monkeypatch):
    forum.needs_login = True
    with pytest.raises(ThreadwiseError, match=r"needs a log-in.*THREADWISE_DISCOURSE_KEY"):
        sync(forum.url)
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", "wrong")
    monkeypatch.setenv("THREADWISE_DISCOURSE_URL", forum.url)
    with pytest.raises(ThreadwiseError, match="refused the key"):
        sync(forum.url)


def test_a_failing_thread_is_reported_and_tried_again(forum, store, sync):
    forum.lists_posts = False
    for _ in range(40):
        forum.add_topic()
    forum.fail(
        "/t/9.json", Reply(b"<h1>Slow down</h1>", 429), Reply({"extras": {"wait_seconds": 0}}, 429), DROP
    )
    forum.fail("/t/1.json", *[Reply(b"", 500)] * 5)
    forum.fail("/t/2.json", {"post_stream": None})
    forum.fail("/t/3.json", Reply(b"", 410))
    tally = sync(forum.url)
    assert (tally.added, len(tally.problems)) == (74, 3)
    assert sync(forum.url).added == 6


def test_a_firewall_deletes_nothing(forum, store, sync):
    forum.add_topic()
    sync(forum.url)
    forum.add_post(1)
    forum.fail("/t/1.json", Reply(b"<h1>Blocked</h1>", 403))
    assert len(sync(forum.url).problems) == 1
    assert store.posts().height == 2


def test_a_forum_that_is_down_is_not_crawled_instead(forum, sync):
    forum.fail("/latest.json", *[Reply(b"", 503)] * 5)
    with pytest.raises(ThreadwiseError, match="503"):
        sync(forum.url)
    assert forum.asked("latest") == forum.requests


def test_an_import_stops_when_every_thread_fails(forum, store, sync):
    forum.lists_posts = False
    for number in range(1, 21):
        forum.add_topic()
        forum.fail(f"/t/{number}.json", *[Reply(b"", 400)] * (13 < number < 19))
    with pytest.raises(ThreadwiseError, match="5 threads in a row"):
        sync(forum.url)
    assert questions(store) == {"t19", "t20"}
    assert sync(forum.url).added == 36


def test_limits_by_number_tag_and_category(keyed_forum, store, sync, no_rotation):
    forum = keyed_forum
    forum.add_topic(pinned=True)
    forum.add_topic(tags=["Wanted"])
    forum.add_topic(category_id=STAFF)
    for _ in range(3):
        forum.add_topic()
    sync(forum.url, max_threads=2)
    assert sync(forum.url, max_threads=2) == Tally()
    assert questions(store) == {"t5", "t6"}
    assert sync(f"{forum.url}/latest", tags=["wanted"]).added == 2
    assert sync(f"{forum.url}/c/staff/{STAFF}", include_private=True).added == 2
    assert sync(forum.url).added == 4


def test_one_thread_costs_only_its_own_pages(forum):
    forum.add_topic(44)
    assert fetch_thread(f"{forum.url}/t/question-1/1/30").height == 45
    assert [request.path for request in forum.requests] == ["/t/1.json", "/t/1/posts.json", "/t/1/posts.json"]
    with pytest.raises(ThreadwiseError, match="404"):
        fetch_thread(f"{forum.url}/t/missing/2")


def test_a_lone_post_keeps_the_privacy_rules(forum):
    post = forum.topics[forum.add_topic()]["posts"][1]
    known = Forum(categories=read_categories({"categories": CATEGORIES.values()}))
    assert to_post(post, topic_of(post), known).parent_id == "t1"
    assert to_post(post | {"user_id": -1}, topic_of(post), known).author is None
    assert to_post(post, topic_of(post | {"topic_archetype": "private_message"}), known) == "private message"
    assert to_post(post, topic_of(post | {"category_id": STAFF}), known) == "in a restricted category"


def test_saved_threads(forum, store, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    assert saved_discourse_source(folder) is None
    for number in (forum.add_topic(30), forum.add_topic(category_id=STAFF)):
        (folder / f"{number}.json").write_text(json.dumps(as_json(forum.topics[number])))
    (folder / "3.json").write_text('{"post_stream": {')
    (folder / "site.json").write_text(json.dumps({"categories": list(CATEGORIES.values())}))
    store.pull([Pull("saved", saved_discourse_source(folder))], tally := Tally())
    assert (tally.added, tally.skipped, len(tally.problems)) == (31, {"in a restricted category": 2}, 1)

    # A file with only the first page of a thread deletes nothing.
    (folder / "1.json").write_text(json.dumps(as_json(forum.topics[1], 20)))
    store.pull([Pull("one", saved_discourse_source(folder / "1.json"))], tally := Tally())
    assert (tally.deleted, len(tally.problems)) == (0, 1)


def test_real_saved_threads(data, store):
    store.pull([Pull("saved", saved_discourse_source(data / "discourse" / "topics"))], tally := Tally())
    assert (tally.added, tally.skipped, tally.problems) == (1855, {"hidden": 20, "moderator's note": 7}, [])
    assert (store.counts().questions, store.posts()["accepted"].sum()) == (299, 61)
    assert read_categories(json.loads((data / "discourse" / "api" / "categories.json").read_bytes()))
