"""Cursors as version 0.1.0 saved them, after it imported the same synthetic sites."""

from tests.sources.services.mock_github import REPOSITORY
from tests.sources.services.mock_stack import SITE
from threadwise.sources.remote import remote_source

DISCOURSE = {
    "scope": "[] False",
    "synced": 1704132000.0,
    "retry": [],
    "states": {"t2": [1704132000.0, "702d8465"], "t1": [1704088800.0, "41c59ef8"]},
}
GITHUB = {
    "scope": "[]",
    "synced": 1704153600.0,
    "retry": [],
    "states": {"2": [1704153600.0, "ac274061"], "1": [1704110400.0, "b207e817"]},
}
STACK = {
    "": {
        "newest": 1700345600,
        "oldest": 1700043200,
        "taken": 8,
        "done": True,
        "states": {
            "15": [1700345600, "6a847c83"],
            "13": [1700302400, "2236c4b7"],
            "11": [1700259200, "b226108"],
            "9": [1700216000, "7be6c73d"],
            "7": [1700172800, "cbf6f4e6"],
            "1": [1700043200, "7db75cdd"],
        },
    }
}


def fetched(url, cursor):
    """How many posts each thread that was fetched has."""
    batches = list(remote_source(url).batches(cursor))
    threads = [
        parent or id for batch in batches for id, parent in batch.posts.select("id", "parent_id").rows()
    ]
    return {thread: threads.count(thread) for batch in batches for thread in batch.whole_threads}


def test_only_what_is_new_or_was_muted_is_fetched(forum, github, stack, no_rotation):
    for _ in range(3):
        forum.add_topic()
        github.add_discussion()
    forum.muted_tags, forum.topics[3]["tags"] = {"noise"}, ["noise"]
    for _ in range(9):
        stack.add_question()
    assert fetched(forum.url, DISCOURSE) == {"t3": 2}
    assert fetched(REPOSITORY, GITHUB) == {"3": 2}
    assert fetched(SITE, STACK) == {"17": 2}


def test_a_category_that_had_already_been_made_private_leaves(keyed_forum, no_rotation):
    for _ in range(2):
        category = keyed_forum.topics[keyed_forum.add_topic()]["category_id"]
    keyed_forum.categories[category]["read_restricted"] = True
    assert fetched(keyed_forum.url, DISCOURSE) == {"t1": 0, "t2": 0}


def test_the_rotation_learns_of_stack_exchange_threads_that_the_cursor_does_not_name(stack):
    for _ in range(8):
        stack.add_question()
    assert set(fetched(SITE, STACK)) == {str(id) for id in stack.questions}
