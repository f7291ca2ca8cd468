"""A first import from the list of every post stores what fetching each thread would."""

from datetime import UTC, datetime
from itertools import dropwhile

import pytest

from tests.sources.services.loopback import Reply
from tests.sources.services.mock_discourse import PUBLIC, STAFF, UNLISTED_CATEGORY
from threadwise.errors import ThreadwiseError
from threadwise.sources.discourse import saved_discourse_source
from threadwise.sources.remote import remote_source
from threadwise.sources.sync import bulk
from threadwise.store.merging import Tally

LIKED = [{"id": 2, "count": 3}]


def given(url, cursor=None, until=lambda batch: False):
    """The posts that a run leaves, by id, and its last cursor."""
    posts = {}
    for batch in remote_source(url).batches(cursor):
        for post in batch.posts.to_dicts():
            posts[post["id"]] = {name: value for name, value in post.items() if value is not None}
        cursor = batch.cursor
        if until(batch):
            break
    return posts, cursor


def one_by_one(forum):
    forum.lists_posts = False
    posts = given(forum.url)[0]
    forum.lists_posts = True
    requests = len(forum.requests)
    forum.requests.clear()
    return posts, requests


def fill(forum):
    """Threads that overlap in time, with all that the list of posts does not show."""
    for number in range(1, 31):
        forum.add_topic(3, tags=[f"tag{number % 3}"], closed=number % 4 == 0)
        older = number // 2 + 1
        forum.add_post(older, reply_to_post_number=2, actions_summary=LIKED, accepted_answer=number % 6 == 0)
    forum.add_post(4, post_type=3, action_code="autoclosed.enabled")
    forum.topics[5]["posts"][0]["hidden"] = True
    moved = forum.topics[1]["posts"].pop(3)
    forum.topics[28]["posts"].append(moved | {"post_number": 9, "topic_id": 28})


@pytest.mark.parametrize("lists_marks", [True, False])
def test_real_threads_take_a_fifth_of_the_requests(forum, data, lists_marks):
    forum.page_size, forum.lists_marks = 100, lists_marks
    forum.add_saved(data / "discourse" / "topics")
    posts = given(forum.url)[0]
    paths = [request.path for request in forum.requests]
    saved = saved_posts(data)
    assert {id: without_place(post) for id, post in posts.items()} == saved
    solved = {f"/t/{post['parent_id'][1:]}.json" for post in saved.values() if post.get("accepted")}
    solved |= {path.replace(".json", "/posts.json") for path in solved}
    others = list(dropwhile(solved.__contains__, reversed(paths)))
    assert (len(others) == len(paths)) == lists_marks
    # One by one, each thread takes a request at the least.
    assert 5 * len(others) <= len(forum.topics)


def saved_posts(data):
    batches = saved_discourse_source(data / "discourse" / "topics").batches(None)
    return {post["id"]: without_place(post) for batch in batches for post in batch.posts.to_dicts()}


def without_place(post):
    return {
        name: value for name, value in post.items() if value is not None and name not in ("url", "category")
    }


@pytest.mark.parametrize("has_window", [False, True])
def test_a_run_that_stops_after_any_batch_loses_nothing(forum, has_window, no_rotation):
    forum.has_window, forum.lists_marks, forum.page_size = has_window, not has_window, 10
    fill(forum)
    expected, requests = one_by_one(forum)
    forum.muted_tags, forum.topics[9]["tags"] = {"tag9"}, ["tag9"]
    expected["t9"]["tags"] = ["tag9"]
    batches = list(remote_source(forum.url).batches(None))
    assert len(forum.requests) < requests / 2
    before = {}
    for batch in batches:
        for post in batch.posts.to_dicts():
            before[post["id"]] = {name: value for name, value in post.items() if value is not None}
        assert before | given(forum.url, batch.cursor)[0] == expected


def test_what_was_posted_between_two_runs_comes_too(forum, no_rotation):
    fill(forum)
    first, cursor = given(forum.url, until=lambda batch: batch.posts.height)
    assert 0 < len(first) < 60
    for number in (2, 30):
        forum.add_post(number)
    forum.add_topic()
    assert first | given(forum.url, cursor)[0] == one_by_one(forum)[0]


@pytest.mark.parametrize("lists_posts", [True, False])
def test_an_import_can_stop_with_the_last_three_months_whole(forum, community, lists_posts, monkeypatch):
    monkeypatch.setattr(bulk, "RECENT_SECONDS", 5 * 86400)
    monkeypatch.setattr(bulk, "FEWEST_RECENT", 1)
    monkeypatch.setattr("threadwise.sources.discourse.bulk.RECENT_SECONDS", 5 * 86400)
    forum.lists_posts = lists_posts
    for _ in range(16):
        forum.add_topic(9)
    forum.add_post(1)
    assert community.import_(forum.url, only_recent=True).has_more
    assert community.store.threads(["t1", "t16", "t15"]).height == 31
    assert community.store.threads(["t2"]).is_empty()
    assert not community.import_().has_more
    assert community.store.posts().height == 161
    assert not community.import_(forum.url, only_recent=True).has_more


def test_the_next_sync_fetches_only_what_changed(forum, sync, no_rotation):
    fill(forum)
    sync(forum.url)
    forum.requests.clear()
    assert sync(forum.url) == Tally()
    assert not forum.asked("/t/") and not forum.asked("before=")
    forum.add_post(3)
    assert sync(forum.url).added == 1


def test_nothing_private_gets_in_with_a_key(keyed_forum, store, sync):
    forum = keyed_forum
    public = forum.add_topic()
    for fields in ({"post_type": 4}, {"hidden": True}, {"user_deleted": True}, {"post_type": 2}):
        forum.add_post(public, cooked="planted", **fields)
    forum.muted_categories = {forum.add_category(8, read_restricted=True)}
    for fields in (
        *({"category_id": number} for number in (STAFF, UNLISTED_CATEGORY, 8)),
        {"archetype": "private_message", "category_id": None},
        {"visible": False},
    ):
        forum.add_post(forum.add_topic(title="planted", **fields), cooked="planted")
    assert sync(forum.url).added == 2
    assert not forum.asked(f"/t/{public}.json")
    assert not any(b"planted" in file.read_bytes() for file in store.folder.rglob("*") if file.is_file())


def test_a_thread_made_private_after_it_was_listed_stays_out(keyed_forum, sync):
    forum = keyed_forum
    forum.add_topic(60)
    forum.add_topic()
    answer = forum.answer

    def move_it(request):
        if request.get("before"):
            forum.topics[1]["category_id"] = STAFF
        return answer(request)

    forum.answer = move_it
    assert sync(forum.url).added == 2


def test_a_page_of_posts_that_keeps_failing_is_got_round(forum, store, sync):
    fill(forum)
    forum.fail("before=", *[Reply(b"", 500)] * 10)
    with pytest.raises(ThreadwiseError, match="goes on from where it stopped"):
        sync(forum.url)
    assert 0 < store.counts().questions < 29
    sync(forum.url)
    assert set(store.posts()["id"]) == set(one_by_one(forum)[0])


def test_a_large_category_comes_in_bulk(forum, store, sync):
    for _ in range(10):
        forum.add_topic()
        forum.add_topic(category_id=forum.add_category(8))
    assert sync(f"{forum.url}/c/support/{PUBLIC}").added == 20
    assert not forum.asked("/t/")


def test_a_key_is_asked_at_two_thirds_of_the_pace(keyed_forum, monkeypatch):
    keyed_forum.add_topic()
    monkeypatch.setenv("THREADWISE_REQUESTS_PER_SECOND", "1")
    monkeypatch.setattr("threadwise.sources.http.pacing.time", Clock(waits := []))
    given(keyed_forum.url)
    assert waits[1:] == [1.5] * (len(keyed_forum.requests) - 1)


class Clock:
    """It moves only when it is slept on."""

    def __init__(self, waits):
        self.sleep, self.monotonic = waits.append, lambda: sum(waits)


def suspended(store, year=2100):
    return store.roster.suspended(datetime(year, 1, 1, tzinfo=UTC))


def test_a_visitor_learns_of_a_suspension_from_the_users_posts(forum, store, sync):
    post = forum.add_post(forum.add_topic(), user_suspended=True)
    sync(forum.url)
    assert suspended(store) == [post["username"]]
    del post["user_suspended"]
    sync(forum.url)
    assert suspended(store) == []


def test_a_key_learns_who_is_suspended_or_silenced_and_until_when(keyed_forum, store, sync):
    keyed_forum.add_topic(3)
    keyed_forum.bans = {
        "suspended": {2: "2099-01-01T00:00:00.000Z"},
        "silenced": {3: "3000-01-01T00:00:00.000Z", 77: None},
    }
    sync(keyed_forum.url)
    assert (sorted(suspended(store, 2098)), suspended(store)) == (["user1", "user2"], ["user2"])
    keyed_forum.bans["silenced"].clear()
    sync(keyed_forum.url)
    assert suspended(store, 2098) == ["user1"]
    # A key that may not list users lifts nothing.
    keyed_forum.unscoped = "/admin"
    assert (sync(keyed_forum.url).problems, suspended(store, 2098)) == ([], ["user1"])


def test_long_lists_of_bans_are_read_whole_but_not_at_every_sync(keyed_forum, store, sync):
    keyed_forum.add_topic()
    keyed_forum.bans["silenced"] = dict.fromkeys(range(150, 2, -1))
    sync(keyed_forum.url)
    keyed_forum.requests.clear()
    assert suspended(store) == ["user2"]
    sync(keyed_forum.url)
    assert not keyed_forum.asked("/admin")
