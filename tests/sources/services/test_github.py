import os
import time
from pathlib import Path

import pytest
from graphql import build_schema, parse, validate

from tests.sources.services.loopback import DROP, Reply
from tests.sources.services.mock_github import REPOSITORY, TIMED_OUT, TOKEN
from threadwise.errors import ThreadwiseError
from threadwise.sources.github import graphql, queries
from threadwise.sources.remote import fetch_thread
from threadwise.store.merging import Tally

SECONDARY = {"message": "You have exceeded a secondary rate limit. Please wait a few minutes."}


def test_queries_fit_the_published_schema():
    if not (path := os.environ.get("THREADWISE_GITHUB_SCHEMA")):
        pytest.skip(
            "set THREADWISE_GITHUB_SCHEMA to schema.graphql of the npm package @octokit/graphql-schema"
        )
    schema = build_schema(Path(path).read_text(encoding="utf-8"), assume_valid=True)
    for query in (queries.DISCUSSIONS, queries.DISCUSSION, queries.REPLIES, queries.ISSUES, queries.ISSUE):
        assert validate(schema, parse(query)) == []
    assert validate(schema, parse(queries.DISCUSSION.replace("isAnswer ", "isAnswered ")))


def test_discussions_comments_and_replies_are_all_paged(github, store, sync, no_rotation):
    long = github.add_discussion(120, labels=[{"name": "bug"}], locked=True)
    answer = github.add_comment(long, isAnswer=True)
    for _ in range(170):
        github.add_comment(long, under=answer)
    for _ in range(104):
        github.add_discussion()
    assert sync(REPOSITORY).added == 292 + 208
    question, *replies = store.threads([str(long)]).to_dicts()
    assert (question["tags"], question["category"], question["closed"]) == (["bug"], "Q&A", True)
    assert [reply["id"] for reply in replies if reply["accepted"]] == ["c121"]
    github.requests.clear()
    assert sync(REPOSITORY) == Tally()
    assert len(github.requests) == 1


def test_what_is_deleted_or_hidden_leaves(github, store, sync, no_rotation):
    kept, gone = github.add_discussion(0), github.add_discussion()
    hidden, deleted = github.add_comment(kept), github.add_comment(kept)
    github.add_comment(kept, under=deleted, author=None)
    github.add_comment(kept, author={"__typename": "Bot", "login": "helper-bot"})
    sync(REPOSITORY)
    hidden["isMinimized"], deleted["deletedAt"] = True, "2024-02-01T00:00:00Z"
    github.add_comment(kept)
    del github.discussions[gone]
    tally = sync(REPOSITORY)
    assert (tally.added, tally.deleted, tally.skipped) == (1, 4, {"hidden": 1, "deleted": 1})
    assert store.posts()["author"].null_count() == 2


def test_limits_and_faults(github, sync):
    for _ in range(4):
        github.add_discussion()
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time())}
    limited = {"errors": [{"type": "RATE_LIMITED", "message": "Spent."}]}
    github.fail(
        "query Discussions", Reply(limited, headers=spent), Reply({}, 403, spent), Reply(b"", 429), DROP
    )
    github.fail('"number":1', Reply({"message": "Slow down"}, 429, {"Retry-After": 0}), Reply(b"", 502))
    github.fail('"number":2', {"errors": [{"type": "FORBIDDEN", "message": f"Not for {TOKEN}"}]})
    github.fail('"number":3', Reply(b"", 410))
    tally = sync(REPOSITORY)
    assert (tally.added, len(tally.problems)) == (4, 2)
    assert TOKEN not in str(tally.problems)
    assert sync(REPOSITORY).added == 4


def test_a_spent_hour_keeps_what_was_fetched(github, store, sync):
    for _ in range(3):
        github.add_discussion()
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    github.fail(
        '"number":1', Reply({"errors": [{"type": "RATE_LIMITED", "message": "Spent."}]}, headers=spent)
    )
    with pytest.raises(ThreadwiseError, match="50 minutes"):
        sync(REPOSITORY)
    assert store.posts().height == 4
    assert sync(REPOSITORY) == Tally(added=2)


def test_one_category_or_discussion(github, sync):
    github.add_discussion(category={"name": "Ideas", "slug": "ideas", "isAnswerable": False})
    github.add_discussion(3)
    assert fetch_thread(f"{REPOSITORY}/2#discussioncomment-3").height == 4
    assert len(github.requests) == 1
    assert sync(f"{REPOSITORY}/categories/ideas").added == 2


@pytest.mark.parametrize(
    ("url", "token", "message"),
    [
        (f"{REPOSITORY}/1", "", "only with a token"),
        (f"{REPOSITORY}/1", "wrong", "refused the token"),
        (f"{REPOSITORY}/1", TOKEN, "no discussion 1"),
        (REPOSITORY, TOKEN, "lists many threads"),
        ("https://github.com/synthetic/other/discussions/1", TOKEN, "does not exist"),
        ("https://github.com/orgs/synthetic/discussions/1", TOKEN, "OWNER/NAME"),
    ],
)
def test_mistakes_are_explained(github, monkeypatch, url, token, message):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    with pytest.raises(ThreadwiseError, match=message):
        fetch_thread(url)


@pytest.mark.parametrize("status", [200, 403])
@pytest.mark.parametrize("body", [SECONDARY, {"errors": [SECONDARY]}])
def test_a_secondary_limit_is_waited_out_for_longer_each_time(github, sync, monkeypatch, status, body):
    monkeypatch.setattr(graphql, "USUAL_WAIT_SECONDS", 0.05)
    github.add_discussion()
    github.fail('"number":1', *[Reply(body, status)] * 2)
    assert sync(REPOSITORY) == Tally(added=2)
    first, second, third = (request.time for request in github.asked('"number":1'))
    assert second - first >= 0.05 and third - second >= 0.1


@pytest.mark.parametrize(
    "cut_off",
    [
        Reply(TIMED_OUT, 502),
        Reply(b"", 504),
        TIMED_OUT,
        {
            "data": {"repository": None},
            "errors": [{"type": "RESOURCE_LIMITS_EXCEEDED", "message": "Too much."}],
        },
    ],
)
def test_a_query_that_is_cut_off_is_asked_in_smaller_pages(github, sync, cut_off):
    github.most_nodes, github.cut_off = 8, cut_off
    comment = github.add_comment(github.add_discussion(20))
    for _ in range(12):
        github.add_comment(1, under=comment)
        github.add_discussion(0)
    assert sync(REPOSITORY) == Tally(added=22 + 24)


def test_a_failed_list_page_keeps_what_was_listed_and_is_taken_up_there(github, store, sync, no_rotation):
    for _ in range(105):
        github.add_discussion(0)
    github.fail('"after":"100"', *[Reply(b"", 500)] * 5)
    with pytest.raises(ThreadwiseError, match="goes on from where it stopped"):
        sync(REPOSITORY)
    assert store.posts().height == 100
    assert sync(REPOSITORY) == Tally(added=5)


def test_an_edit_and_an_old_deletion_are_found_in_rotation(github, store, sync):
    for _ in range(30):
        github.add_discussion()
    sync(REPOSITORY)
    github.discussions[2]["comments"][0]["body"] = "Edited"
    del github.discussions[1]
    tally = sync(REPOSITORY)
    assert (tally.updated, tally.deleted, tally.problems) == (1, 2, [])


def test_another_repository_under_the_old_name_deletes_nothing(github, store, sync):
    github.add_discussion()
    sync(REPOSITORY)
    github.number, github.discussions = 78, {}
    with pytest.raises(ThreadwiseError, match="another repository"):
        sync(REPOSITORY)
    assert store.posts().height == 2


def test_accounts_and_replies_are_marked(github):
    github.add_comment(github.add_discussion(0), author={"__typename": "Bot", "login": "helper-bot"})
    github.add_comment(1, under=github.discussions[1]["comments"][0])
    assert fetch_thread(f"{REPOSITORY}/1").select("id", "account", "reply_to", "private").rows() == [
        ("1", "501", None, False),
        ("c1", None, None, False),
        ("c2", "503", "c1", False),
    ]
