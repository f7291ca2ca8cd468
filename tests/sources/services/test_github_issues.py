import json

import pytest

from tests.sources.services.loopback import Reply
from tests.sources.services.mock_github import ISSUES, REPOSITORY
from threadwise.derived.links import LINKS
from threadwise.errors import ThreadwiseError
from threadwise.sources.recognise import read_posts
from threadwise.sources.remote import fetch_thread
from threadwise.store.merging import Tally

BOT = {"__typename": "Bot", "login": "github-actions"}
ASKS = "How do I export a file? It fails with an error."


def reactions(**counts):
    return [{"content": kind, "reactors": {"totalCount": count}} for kind, count in counts.items()]


def as_gh_lists(github):
    def listed(post, *fields):
        groups = [{"content": one["content"], "users": one["reactors"]} for one in post["reactionGroups"]]
        own = {name: post[name] for name in ("url", "body", "createdAt", *fields)}
        return own | {"author": {"login": post["author"]["login"]}, "reactionGroups": groups}

    return [
        listed(issue, "number", "title", "labels", "stateReason")
        | {"state": "CLOSED" if issue["closed"] else "OPEN"}
        | {"comments": [listed(one, "id", "isMinimized") for one in issue["comments"][:100]]}
        for issue in github.issues.values()
    ]


def test_issues_come_with_their_list_and_beside_discussions(github, store, sync, no_rotation):
    github.add_discussion()
    long = github.add_issue(130, labels=[{"name": "bug"}], reactionGroups=reactions(HEART=2, THUMBS_DOWN=5))
    github.add_issue_comment(long, author=BOT)
    github.add_issue_comment(long, isMinimized=True)
    github.add_issue(author=BOT)
    for _ in range(60):
        github.add_issue(2)
    tally = sync(ISSUES)
    assert (tally.added, tally.skipped) == (131 + 180, {"by a bot": 1, "hidden": 1})
    assert len(github.requests) == 2 + 2
    assert store.get([str(long)], ["tags", "category", "score"]).rows() == [(["bug"], "Issues", 2)]
    assert sync(REPOSITORY).added == 2 and len(store.sites.all()) == 1
    assert sync(ISSUES) == Tally()
    github.issues[63]["comments"][0]["body"] = "Edited"
    del github.issues[62]
    assert sync(ISSUES) == Tally(updated=1, unchanged=2, deleted=3)


def test_completed_is_solved_and_any_other_close_only_leaves_the_queue(github, community, imported, tmp_path):
    for reason in ("COMPLETED", "NOT_PLANNED", "DUPLICATE", None):
        number = github.add_issue(0, body=ASKS)
        if reason:
            github.close_issue(number, reason)
    imported(ISSUES).write_parquet(tmp_path / "posts.parquet")
    assert dict(community.threads()["id", "status"].rows()) == {"1": "solved"} | dict.fromkeys("234", "open")
    assert community.queue(days=36_500).questions["id"].to_list() == ["4"]
    assert community.import_(tmp_path / "posts.parquet") == Tally(unchanged=4)
    github.issues[1].update(closed=False, stateReason="REOPENED")
    community.import_()
    assert set(community.threads()["status"]) == {"open"}


def test_duplicates_link_to_what_they_repeat_even_after_a_failed_run(github, community):
    for _ in range(55):
        github.add_issue(0)
    github.close_issue(55, "DUPLICATE", 1)
    github.add_issue_comment(54, body="Duplicate of #2\n\n#3 0x7f in main\n```\nsee #4\n```")
    github.fail('"after":"50"', *[Reply(b"", 500)] * 5)
    with pytest.raises(ThreadwiseError, match="goes on from where it stopped"):
        community.import_(ISSUES)
    community.import_()
    links = community.derived.get(LINKS).between_threads
    assert sorted(links["thread", "target"].rows()) == [("54", "2"), ("55", "1")]


def test_one_issue_or_one_label(github, sync):
    github.add_issue(labels=[{"name": "Question"}]), github.add_issue(3)
    assert fetch_thread(f"{ISSUES}/2#issuecomment-3").height == 4
    assert sync(ISSUES, tags=["question"]).added == 2


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (f"{ISSUES}/9", "no issue 9"),
        (f"{ISSUES}?q=is%3Aopen", "choose labels with `tags`"),
        (ISSUES.replace("issues", "pull/3"), "Pull requests are not read"),
        (ISSUES.removesuffix("/issues"), f"Discussions turned off. For its issues, give {ISSUES}"),
    ],
)
def test_mistakes_are_explained(github, sync, url, message):
    github.has_discussions = False
    with pytest.raises(ThreadwiseError, match=message):
        sync(url)


def test_what_gh_lists_is_what_the_api_gives(github, community, imported, write):
    github.close_issue(
        github.add_issue(2, labels=[{"name": "bug"}], reactionGroups=reactions(EYES=1)), "COMPLETED"
    )
    github.add_issue_comment(github.add_issue(), author=BOT)
    github.add_issue(author={"__typename": "Bot", "login": "app/helper"})
    pull = as_gh_lists(github)[0] | {"number": 9, "url": ISSUES.replace("issues", "pull/9")}
    file = write("issues.json", json.dumps([*as_gh_lists(github), pull]).encode("utf-16"))
    assert community.import_(file) == Tally(added=5, skipped={"by a bot": 2, "a pull request": 1})
    listed = imported(file)
    assert imported(ISSUES).equals(listed)
    # Fields that were not asked for keep their values.
    few = [
        {name: issue[name] for name in ("number", "url", "title", "createdAt")}
        for issue in as_gh_lists(github)[:2]
    ]
    assert "lacks author, body, comments, state" in community.import_(write("few.json", few)).problems[0]
    assert imported(write("few.json", few)).equals(listed)


def test_what_gh_cut_short_or_mixed_is_reported(github, community, write):
    for comments in (120, *[0] * 29):
        github.add_issue(comments)
    issues = as_gh_lists(github)
    first, second = community.import_(write("issues.json", issues)).problems
    assert "give gh `--limit`" in first and "first 100 comments, so 1 may" in second
    issues[0]["url"] = "https://github.com/synthetic/other/issues/1"
    with pytest.raises(ThreadwiseError, match="Give each a file"):
        read_posts(write("mixed.json", issues))
