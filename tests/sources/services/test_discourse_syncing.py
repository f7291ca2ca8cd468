"""What a sync must notice on a Discourse forum, and what it must not mistake."""

import json

import pytest

from tests.sources.services.loopback import Reply
from tests.sources.services.mock_discourse import PUBLIC, STAFF, as_json, refusal
from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.sources.discourse import saved_discourse_source
from threadwise.sources.remote import remote_source


def threads(store):
    return {int(id[1:]) for id in store.posts()["id"] if id.startswith("t")}


def add_topics(forum, count, **fields):
    return {forum.add_topic(**fields) for _ in range(count)}


@pytest.mark.parametrize("requests", [3, 8, 15])
def test_a_key_refused_midway_deletes_nothing_and_loses_nothing(keyed_forum, store, sync, requests):
    stored = add_topics(keyed_forum, 14)
    sync(keyed_forum.url)
    for number in stored:
        keyed_forum.add_post(number)
    keyed_forum.key_lasts = requests
    with pytest.raises(ThreadwiseError, match="refused the key"):
        sync(keyed_forum.url)
    assert threads(store) == stored
    keyed_forum.key_lasts = 1000
    sync(keyed_forum.url)
    assert store.posts().height == 3 * 14


def test_a_key_that_may_list_threads_but_not_read_them(keyed_forum, store, sync):
    keyed_forum.add_topic()
    sync(keyed_forum.url)
    keyed_forum.unscoped = "/t/"
    with pytest.raises(ThreadwiseError, match="may read lists and threads"):
        sync(keyed_forum.url)
    assert threads(store) == {1}


@pytest.mark.parametrize("fault", [refusal(403, "invalid_access"), Reply(b"No such page", 404)])
def test_a_passing_refusal_deletes_nothing(keyed_forum, sync, fault):
    keyed_forum.add_topic()
    sync(keyed_forum.url)
    keyed_forum.fail("/t/1.json", fault)
    assert sync(keyed_forum.url).deleted == 0


def test_a_synced_forum_behind_a_firewall_is_not_crawled_instead(forum, sync):
    forum.add_topic()
    sync(forum.url)
    forum.fail("/latest.json", Reply(b"<h1>Blocked</h1>", 403))
    forum.answer = lambda request: Reply(b"<h1>The forum</h1>")
    with pytest.raises(ThreadwiseError, match="other ids"):
        sync(forum.url)


def test_a_missing_key_does_not_delete_the_private_threads(keyed_forum, store, sync, monkeypatch):
    keyed_forum.add_topic(category_id=STAFF)
    sync(keyed_forum.url, include_private=True)
    monkeypatch.delenv("THREADWISE_DISCOURSE_KEY")
    with pytest.raises(ThreadwiseError, match="would look deleted"):
        sync(keyed_forum.url, include_private=True)
    assert threads(store) == {1}


@pytest.mark.parametrize(("reader", "detailed"), [("forum", False), ("forum", True), ("keyed_forum", False)])
def test_a_category_made_private_leaves_at_once_and_can_return(
    request, store, sync, no_rotation, reader, detailed
):
    forum = request.getfixturevalue(reader)
    forum.detailed_404 = detailed
    old = add_topics(forum, 3, category_id=forum.add_category(8))
    others = add_topics(forum, 35)
    sync(forum.url)
    forum.categories[8]["read_restricted"] = True
    assert (sync(forum.url).problems, threads(store)) == ([], others)
    forum.categories[8]["read_restricted"] = False
    sync(forum.url)
    assert threads(store) == old | others


def test_a_full_reading_that_removes_nothing_leaves_it_to_the_next_sync(forum, tmp_path):
    add_topics(forum, 2)
    community = Community(tmp_path / "full")
    community.import_(forum.url)
    forum.topics[1]["gone"] = True
    assert community.import_(full=True).gone == 2
    assert community.import_().deleted == 2


def test_an_imported_category_made_private_leaves(forum, store, sync, no_rotation):
    forum.add_topic()
    sync(url := f"{forum.url}/c/support/{PUBLIC}")
    forum.categories[PUBLIC]["read_restricted"] = True
    with pytest.raises(ThreadwiseError, match="404"):
        sync(url)
    assert not threads(store)


def test_what_no_list_shows_is_found_in_rotation_newest_first(forum, store, sync):
    add_topics(forum, 70, replies=2)
    sync(forum.url)
    for number in (1, 30, 70):
        question, hidden, withdrawn = forum.topics[number]["posts"]
        question["cooked"], hidden["hidden"], withdrawn["user_deleted"] = "Edited", True, True
    forum.requests.clear()
    tally = sync(forum.url)
    assert (tally.updated, tally.deleted) == (2, 4)
    assert [request.path for request in forum.asked("/t/")] == [f"/t/{70 - n}.json" for n in range(50)]
    tally = sync(forum.url)
    assert (tally.updated, tally.deleted) == (1, 2)


def test_muted_categories_and_tags_are_imported_and_followed(forum, store, sync, no_rotation):
    forum.muted_categories, forum.muted_tags = {forum.add_category(8)}, {"noise"}
    forum.add_category(9, parent_category_id=8)
    muted = [
        forum.add_topic(**fields) for fields in ({"category_id": 8}, {"category_id": 9}, {"tags": ["noise"]})
    ]
    # A run of private posts leaves a page of the forum's posts empty.
    forum.has_window = True
    forum.add_topic(120, category_id=STAFF)
    description = forum.add_topic(category_id=8)
    forum.categories[8]["topic_url"] = f"/t/about-room/{description}"
    others = add_topics(forum, 35)
    sync(forum.url)
    assert threads(store) == {*muted, *others}
    for number in muted:
        forum.add_post(number)
    assert sync(forum.url).added == 3
    forum.requests.clear()
    sync(forum.url)
    assert not forum.asked("/t/")


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [(f"/c/support/{PUBLIC}", {}, {1, 2, 4}), ("", {"tags": ["noise"]}, {2, 3}), ("/tag/help", {}, {1, 3})],
)
def test_a_part_of_a_forum_has_its_muted_threads_too(forum, store, sync, path, options, expected):
    forum.muted_categories, forum.muted_tags = {forum.add_category(8, parent_category_id=PUBLIC)}, {"noise"}
    forum.add_topic(category_id=8, tags=["help"])
    forum.add_topic(tags=["noise"])
    forum.add_topic(tags=["noise", "help"], category_id=forum.add_category(9))
    forum.add_topic()
    sync(forum.url + path, **options)
    assert threads(store) == expected


def test_a_small_category_does_not_cost_every_post_of_the_forum(forum, sync):
    forum.add_topic(category_id=forum.add_category(8))
    forum.add_topic(200)
    assert sync(f"{forum.url}/c/room8/8").added == 2
    assert len(forum.asked("/posts.json")) == 1


@pytest.mark.parametrize(("tags", "pages"), [(["help"], 1), (["help", "noise"], 3)])
def test_a_tag_costs_every_post_only_if_its_list_lacks_threads(forum, store, sync, no_rotation, tags, pages):
    forum.muted_tags = {"noise"}
    wanted = {forum.add_topic(tags=tags), forum.add_topic(tags=["help"])}
    add_topics(forum, 60)
    sync(url := f"{forum.url}/tag/help")
    assert (threads(store), len(forum.asked("/posts.json"))) == (wanted, pages)
    assert {request.path for request in forum.asked("/t/")} == {"/t/1.json", "/t/2.json"}
    wanted.add(forum.add_topic(tags=["help", "noise"]))
    forum.add_topic(tags=["noise"])
    sync(url)
    assert threads(store) == wanted


@pytest.mark.parametrize(
    ("settings", "options", "expected"),
    [
        ({"needs_login": True}, {}, ["help", "shared"]),
        ({"lists_posts": False}, {"include_private": True}, ["help", "shared"]),
        ({"unscoped": "/tag"}, {}, ["help", "shared"]),
        ({"unscoped": "/tag", "needs_login": True}, {}, []),
    ],
    ids=["in bulk", "one by one", "a granular key", "no telling"],
)
def test_tags_that_are_only_for_staff_are_not_stored(keyed_forum, store, sync, settings, options, expected):
    vars(keyed_forum).update(settings, staff_tags={"legal-risk"})
    add_topics(keyed_forum, 2, tags=["help", {"id": 1, "name": "legal-risk"}, "shared"])
    problems = sync(keyed_forum.url, **options).problems
    assert store.questions()["tags"].to_list() == [expected] * 2
    assert ["only for staff" in problem for problem in problems] == [True] * (not expected)
    assert len(keyed_forum.asked("/tags.json")) == ("unscoped" in settings)


def test_nor_are_they_from_threads_that_staff_saved(forum, tmp_path):
    forum.staff_tags = {"legal-risk"}
    topic = as_json(forum.topics[forum.add_topic(0, tags=["help", "legal-risk"], category_id=None)])
    (tmp_path / "1.json").write_text(json.dumps(topic | {"draft_sequence": 0}))
    batch, notes = saved_discourse_source(tmp_path).batches(None)
    assert batch.posts["tags"].to_list() == [[]] and "tag_groups.json" in notes.problems[0]
    (tmp_path / "tag_groups.json").write_text(json.dumps(forum.tag_groups()))
    (batch,) = saved_discourse_source(tmp_path).batches(None)
    assert batch.posts["tags"].to_list() == [["help"]]


def test_a_thread_too_long_to_list_its_posts_comes_whole(forum, sync):
    forum.longest_stream = 30
    forum.add_topic(44)
    assert (tally := sync(url := f"{forum.url}/t/1")).added == 45 and not tally.problems
    del forum.topics[1]["posts"][30]
    assert sync(url).deleted == 1


def test_a_key_that_may_not_list_posts_gets_muted_categories_and_a_warning(keyed_forum, store, sync):
    keyed_forum.unscoped, keyed_forum.muted_categories = "/posts", {PUBLIC}
    keyed_forum.add_topic()
    (problem,) = sync(keyed_forum.url).problems
    assert "muted tag" in problem and threads(store) == {1}


def test_a_failed_list_page_keeps_what_was_listed_and_is_taken_up_there(forum, store, sync, no_rotation):
    forum.page_size, forum.lists_posts = 10, False
    everything = add_topics(forum, 60)
    forum.fail("page=4", *[Reply(b"", 500)] * 5)
    with pytest.raises(ThreadwiseError, match="goes on from where it stopped"):
        sync(forum.url)
    assert threads(store) == set(range(21, 61))
    forum.requests.clear()
    everything.add(forum.add_topic())
    sync(forum.url)
    assert threads(store) == everything
    assert len(forum.asked("/t/")) == 21
    assert not forum.asked("page=3")


def test_a_list_is_read_past_the_last_page_that_is_served(forum, store, sync):
    forum.page_size, forum.last_page, forum.lists_posts = 10, 1, False
    everything = add_topics(forum, 55)
    assert (sync(forum.url).problems, threads(store)) == ([], everything)


def test_accounts_replies_and_private_posts_are_marked(keyed_forum):
    keyed_forum.add_topic()
    keyed_forum.add_post(1, reply_to_post_number=2, user_id=41)
    keyed_forum.add_post(1, reply_to_post_number=1, user_id=-1, post_type=4)
    keyed_forum.add_topic(0, category_id=STAFF)
    batches = remote_source(keyed_forum.url, include_private=True).batches(None)
    posts = {post["id"]: post for batch in batches for post in batch.posts.to_dicts()}
    assert {id: (post["account"], post.get("reply_to"), post["private"]) for id, post in posts.items()} == {
        "t1": ("2", None, False),
        "2": ("3", None, False),
        "3": ("41", "2", False),
        "4": (None, None, True),
        "t2": ("1", None, True),
    }


@pytest.mark.parametrize(
    ("saved", "categories", "posts", "problem"),
    [
        ({"draft_sequence": None}, None, 2, None),
        ({"draft_sequence": 0}, None, 0, "left out"),
        ({}, [{"id": PUBLIC, "name": "Support"}], 0, "left out"),
        ({}, None, 2, "imported"),
    ],
    ids=["by a visitor", "logged in", "not among a visitor's categories", "no telling"],
)
def test_a_saved_thread_of_an_unknown_category(forum, tmp_path, saved, categories, posts, problem):
    (tmp_path / "1.json").write_text(
        json.dumps(as_json(forum.topics[forum.add_topic(category_id=STAFF)]) | saved)
    )
    if categories:
        (tmp_path / "site.json").write_text(json.dumps({"categories": categories}))
    batches = list(saved_discourse_source(tmp_path).batches(None))
    assert sum(batch.posts.height for batch in batches) == posts
    assert [problem in text for batch in batches for text in batch.problems] == [True] * bool(problem)
    (batch,) = saved_discourse_source(tmp_path, include_private=True).batches(None)
    assert batch.posts["private"].to_list() == [not posts] * 2
