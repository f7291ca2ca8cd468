"""Synthetic deliveries, shaped as by Discourse's serializers and in GitHub's published examples."""

import hmac
import json
from itertools import permutations
from urllib.parse import urlencode

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sources.services.loopback import Reply, Server
from tests.sources.services.mock_discourse import KEY, PUBLIC, STAFF, MockDiscourse
from tests.sources.services.mock_github import ISSUES, REPOSITORY, TOKEN, MockGitHub
from threadwise.community import Community
from threadwise.store.database import Store
from threadwise.web.access import Secrets

SECRET = "a-synthetic-secret"
T0, T1, T2 = (f"2024-06-01T1{hour}:00:00Z" for hour in range(3))


class Hooks:
    def __init__(self, client, community):
        self.client, self.community = client, community

    def send(self, service, name, payload, secret=SECRET, **headers):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        if service == "github":
            headers |= {"X-GitHub-Event": name, "X-Hub-Signature-256": signature}
        else:
            headers |= {"X-Discourse-Event": name, "X-Discourse-Event-Signature": signature}
        return self.client.post(f"/webhooks/{service}", content=body, headers=headers)

    def twice(self, service, name, payload):
        first = self.send(service, name, payload)
        assert first.status_code == 200, first.text
        change = self.community.store.last_change()
        assert self.send(service, name, payload).status_code == 200
        assert self.community.store.last_change() == change
        return first.json()

    def discourse(self, name, payload):
        return self.twice("discourse", name, payload)

    def github(self, action, discussion=None, repository=None, **parts):
        payload = github_event(action, discussion, repository, **parts)
        return self.twice("github", "discussion_comment" if "comment" in parts else "discussion", payload)

    def issue(self, action, issue=None, **parts):
        name = "issue_comment" if "comment" in parts else "issues"
        return self.twice("github", name, issue_event(action, issue, **parts))

    def column(self, name):
        return dict(self.community.store.posts(["id", name]).rows())


@pytest.fixture
def forum(monkeypatch):
    monkeypatch.delenv("THREADWISE_DISCOURSE_KEY", raising=False)
    with MockDiscourse() as forum:
        monkeypatch.setenv("THREADWISE_DISCOURSE_URL", forum.url)
        yield forum


@pytest.fixture
def hooks(serve, forum, tmp_path):
    Store(tmp_path / "live").create()
    community = Community(tmp_path / "live")
    return Hooks(serve(community, secrets=Secrets("a-token-that-webhooks-lack", SECRET, SECRET)), community)


def post(number=2, topic=1, **fields):
    base = {"id": 100 * topic + number, "post_number": number, "post_type": 1, "topic_id": topic}
    base |= {"username": f"member{number}", "user_id": 10 + number, "created_at": T0, "updated_at": T0}
    base |= {"topic_title": "How?", "topic_slug": "how", "topic_archetype": "regular", "category_id": PUBLIC}
    return {"post": base | {"cooked": "<p>First</p>", "accepted_answer": False} | fields}


def topic(number=1, **fields):
    base = {"id": number, "title": "How?", "created_at": T0, "category_id": PUBLIC, "tags": ["kettle"]}
    return {"topic": base | {"visible": True, "created_by": {"id": 11, "username": "member1"}} | fields}


def comment(id=9, **fields):
    user = {"login": f"user{id}", "type": "User"}
    return {"id": id, "user": user, "body": "First", "created_at": T0, "updated_at": T0} | fields


def github_event(action, discussion=None, repository=None, **parts):
    category = {"name": "Q&A", "slug": "q-a", "is_answerable": True}
    about = {"number": 4, "title": "How?", "state": "open", "category": category, "labels": []}
    return {
        "action": action,
        "discussion": comment(1) | about | (discussion or {}),
        "repository": {"full_name": "Owner/Name", "private": False, "id": None} | (repository or {}),
        **parts,
    }


def issue_event(action, issue=None, **parts):
    about = {"number": 5, "title": "It fails", "state": "open", "state_reason": None, "labels": []}
    repository = {"full_name": "synthetic/project", "private": False, "id": 77}
    return {"action": action, "issue": comment(1) | about | (issue or {}), "repository": repository, **parts}


def test_a_bad_signature_is_401(hooks, serve):
    for service in ("discourse", "github"):
        assert hooks.send(service, "post_created", post(), secret="wrong").status_code == 401
        assert hooks.client.post(f"/webhooks/{service}", json=post()).status_code == 401
        without_secret = Hooks(serve(hooks.community), hooks.community)
        assert without_secret.send(service, "post_created", post(), secret="").status_code == 401
        assert hooks.send(service, "ping", {"ping": "OK"}).status_code == 200
    assert hooks.column("body") == {}


def test_discourse_adds_edits_accepts_and_deletes(hooks):
    hooks.discourse("post_created", post(1))
    assert hooks.discourse("post_created", post())["added"] == 1
    hooks.community.add_posts([{"id": "102", "score": 5}])
    hooks.community.label("102", True)
    hooks.discourse("accepted_solution", {"solved": post(accepted_answer=True)["post"]})
    hooks.discourse("post_edited", post(cooked="Second", updated_at=T1))
    hooks.discourse("post_created", post())
    (reply,) = hooks.community.store.get(["102"], ["body", "accepted", "score", "is_answer"]).rows()
    assert reply == ("Second", True, 5, True)
    hooks.discourse("unaccepted_solution", {"solved": post()["post"]})
    assert hooks.column("accepted")["102"] is False
    assert hooks.discourse("post_destroyed", post(updated_at=T1))["deleted"] == 1
    hooks.discourse("post_edited", post(cooked="Second", updated_at=T1))
    assert list(hooks.column("body")) == ["t1"]
    hooks.discourse("post_recovered", post(updated_at=T1))
    assert hooks.discourse("topic_destroyed", topic())["deleted"] == 2
    hooks.discourse("topic_edited", topic())
    hooks.discourse("post_created", post(3))
    assert hooks.column("body") == {}


def test_discourse_events_may_come_in_any_order(hooks, forum):
    forum.add_topic(tags=["kettle", "urn"])
    for number, order in enumerate(permutations(range(4)), 1):
        events = [
            ("topic_created", topic(number)),
            ("post_created", post(1, number)),
            ("post_edited", post(1, number, cooked="Second", updated_at=T1)),
            ("topic_edited", topic(number, tags=[{"name": "urn"}], closed=True)),
        ]
        for place in order:
            assert hooks.send("discourse", *events[place]).status_code == 200
    questions = hooks.community.store.posts(["author", "body", "tags", "category", "closed"]).rows()
    assert questions == [("member1", "Second", ["urn"], "Support", True)] * 24


def test_a_webhook_and_an_import_agree(hooks, forum, monkeypatch):
    monkeypatch.delenv("THREADWISE_DISCOURSE_URL")
    forum.add_topic()
    hooks.community.import_(forum.url)
    about = {"topic_slug": "question-1", "category_id": PUBLIC}
    assert hooks.discourse("post_created", {"post": forum.add_post(1) | about})["added"] == 1
    synced = hooks.community.import_()
    assert (synced.added, synced.updated, synced.unchanged) == (0, 0, 3)


def test_private_posts_are_dropped(hooks, forum):
    forum.add_category(8, read_restricted=True)
    hooks.discourse("topic_created", topic(9, visible=False, title="Marker"))
    private = [{"post_type": 4}, {"hidden": True}, {"topic_archetype": "private_message"}]
    private += [{"category_id": STAFF}, {"category_id": 8}, {"topic_id": 9}]
    for number, fields in enumerate(private, 1):
        done = hooks.discourse("post_created", post(2, number, cooked="Marker", **fields))
        assert done["added"] == 0 and done["skipped"]
    event = hooks.github("created", {"body": "Marker"}, {"private": True})
    assert event["skipped"] == {"in a private repository": 1}
    files = [path for path in hooks.community.folder.rglob("*") if path.is_file()]
    assert not any(b"Marker" in file.read_bytes() for file in files)


def test_tags_that_are_only_for_staff_are_dropped(hooks, forum, monkeypatch):
    forum.staff_tags = {"legal-risk"}
    forum.add_topic(tags=["kettle", "urn", "legal-risk"])
    hooks.discourse("topic_created", topic(tags=["kettle", "legal-risk"]))
    assert hooks.column("tags") == {"t1": ["kettle"]}
    edited = topic(tags=["kettle", "urn", "legal-risk"], title="Why?")
    forum.fail("/tags.json", *[Reply(b"A firewall", 403)] * 2)
    hooks.discourse("topic_edited", edited)
    assert (hooks.column("tags"), hooks.column("title")) == ({"t1": ["kettle"]}, {"t1": "Why?"})
    forum.needs_login = True
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", KEY)
    hooks.discourse("topic_edited", edited)
    assert hooks.column("tags") == {"t1": ["kettle", "urn"]}


def test_what_becomes_private_leaves_and_can_return(hooks):
    for number in (1, 2, 3):
        hooks.discourse("post_created", post(number))
    hooks.discourse("post_edited", post(hidden=True, updated_at=T1))
    hooks.discourse("post_created", post())
    assert list(hooks.column("body")) == ["t1", "103"]
    hooks.discourse("post_edited", post(updated_at=T2))
    assert hooks.discourse("topic_edited", topic(category_id=STAFF))["deleted"] == 3
    hooks.discourse("topic_created", topic())
    hooks.discourse("post_created", post(3))
    assert hooks.column("body") == {}
    hooks.discourse("topic_edited", topic())
    assert hooks.discourse("post_created", post(4))["added"] == 1
    hooks.discourse("post_created", post(5, category_id=STAFF))
    assert list(hooks.column("body")) == ["t1", "104"]


def test_a_category_is_never_taken_on_trust(hooks, forum, monkeypatch):
    forum.fail("/c/5/", Reply(b"A firewall", 403))
    assert hooks.send("discourse", "post_created", post()).status_code == 503
    with Server() as claimed:
        headers = {"X-Discourse-Instance": claimed.url}
        assert hooks.send("discourse", "post_created", post(), **headers).status_code == 400
        monkeypatch.delenv("THREADWISE_DISCOURSE_URL")
        assert "may be restricted" in hooks.send("discourse", "post_created", post(), **headers).text
        assert claimed.requests == []
    assert hooks.column("body") == {}
    hooks.discourse(
        "category_updated", {"category": {"id": PUBLIC, "name": "Help", "read_restricted": False}}
    )
    assert hooks.discourse("post_created", post(1))["added"] == 1
    assert hooks.discourse("post_created", post())["added"] == 1
    for name, number in (("post_created", 2), ("post_edited", 1)):
        assert hooks.discourse(name, post(number, 7))["skipped"] == {"in a thread that may be unlisted": 1}


def test_a_refused_key_is_no_restricted_category(hooks, forum, monkeypatch):
    forum.add_topic()
    hooks.community.import_(forum.url)
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", "revoked")
    refused = hooks.send("discourse", "post_created", post(3))
    assert refused.status_code == 503 and "refused the key" in refused.text
    assert len(hooks.column("body")) == 2


def test_an_unlisted_thread_is_not_let_in_by_its_posts(hooks, forum):
    forum.add_topic(visible=False)
    for name, number in (("post_created", 2), ("post_edited", 1), ("post_created", 3)):
        assert hooks.discourse(name, post(number, updated_at=T1))["skipped"] == {"in an unlisted thread": 1}
    assert hooks.column("body") == {}


def category(number=PUBLIC, **fields):
    return {"category": {"id": number, "name": "Support", "read_restricted": True} | fields}


def test_a_category_made_private_leaves_by_its_webhook_and_returns_by_a_sync(hooks, forum):
    forum.add_topic()
    forum.add_topic(category_id=forum.add_category(8, name="Support"))
    hooks.community.import_(forum.url)
    hooks.discourse("post_created", post(1, 3))
    hooks.discourse("post_created", post(1, 4, category_id=8))
    assert hooks.discourse("category_updated", category(name="Renamed"))["deleted"] == 3
    assert set(hooks.column("body")) == {"t2", "4", "t4"}
    assert hooks.discourse("post_created", post(3))["added"] == 0
    hooks.community.import_()
    assert {"t1", "2"} <= set(hooks.column("body"))


def test_a_new_thread_shows_that_its_category_was_closed_unannounced(hooks, forum):
    hooks.discourse("post_created", post(1))
    forum.categories[PUBLIC]["read_restricted"] = True
    assert hooks.discourse("post_created", post(1, 2))["deleted"] == 1
    assert hooks.column("body") == {}


def test_threads_from_elsewhere_leave_by_the_name_of_their_category(hooks):
    names = ["Support", "Other"]
    hooks.community.import_(pl.DataFrame({"id": names, "created": T0, "title": "How?", "category": names}))
    hooks.discourse("category_updated", category())
    assert list(hooks.column("body")) == ["Other"]


def test_what_was_imported_with_its_private_posts_stays_and_is_marked(hooks, forum):
    forum.add_topic()
    forum.add_topic(category_id=forum.add_category(8))
    hooks.community.import_(forum.url, include_private=True)
    assert hooks.discourse("category_updated", category())["deleted"] == 0
    assert hooks.column("private") == {"t1": True, "2": True, "t2": False, "4": False}


def test_a_sync_follows_a_thread_that_only_a_webhook_has_seen(hooks, forum):
    forum.add_topic()
    hooks.community.import_(forum.url)
    forum.add_topic(category_id=forum.add_category(8))
    hooks.discourse("post_created", post(1, 2, category_id=8))
    forum.categories[8]["read_restricted"] = True
    assert hooks.community.import_().deleted == 1


def test_two_forums_do_not_share_their_categories(hooks, forum):
    with MockDiscourse() as other:
        other.categories[PUBLIC]["read_restricted"] = True
        other.add_topic(category_id=other.add_category(8, name="Support"), title="Elsewhere")
        hooks.discourse("post_created", post(1))
        hooks.community.import_(other.url, site="other")
        sent = hooks.send("discourse", "post_created", post(1, 9), **{"X-Discourse-Instance": other.url})
    assert sent.json()["skipped"] == {"in a restricted category": 1}
    assert set(hooks.column("body")) == {"t1", "other:t1", "other:2"}


def test_events_carry_accounts_and_what_a_reply_responds_to(hooks):
    for number in (1, 2, 3):
        hooks.discourse("post_created", post(number, reply_to_post_number=number - 1))
    assert hooks.community.store.posts(["account", "reply_to", "private"]).rows() == [
        ("11", None, False),
        ("12", None, False),
        ("13", "102", False),
    ]


def test_github_events_carry_them_too(hooks):
    hooks.github("created", comment=comment(10, parent_id=9, user={"login": "user10", "id": 510}))
    assert hooks.community.store.get(["c10"], ["account", "reply_to", "private"]).rows() == [
        ("510", "c9", False)
    ]


@pytest.mark.parametrize("known_by", ["a sync", "an event", "a stored discussion"])
def test_a_renamed_repository_is_still_heard(hooks, monkeypatch, known_by):
    if known_by == "a sync":
        with MockGitHub() as github:
            monkeypatch.setenv("THREADWISE_GITHUB_API", github.url)
            monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
            github.add_discussion(0)
            hooks.community.import_(REPOSITORY)
    else:
        hooks.github("created", None, {"id": 77} if known_by == "an event" else {})
    renamed = {"id": 77, "full_name": "Elsewhere/Renamed"}
    assert hooks.github("created", None, renamed, comment=comment())["added"]
    assert hooks.github("created", {"number": 5}, renamed)["added"] == 1
    assert {"c9", "5"} <= set(hooks.column("body"))
    for name in ("Owner/Name", "synthetic/project"):
        done = hooks.github("deleted", None, {"id": 78, "full_name": name})
        assert done["skipped"] == {"from another site": 1}


def test_github_adds_edits_accepts_and_deletes(hooks):
    assert hooks.github("created", comment=comment())["added"] == 2
    hooks.github("edited", comment=comment(body="Second", updated_at=T2))
    hooks.github("edited", comment=comment(body="Late", updated_at=T1))
    hooks.github("labeled", {"labels": [{"name": "bug"}], "updated_at": T1})
    hooks.github("created")
    assert hooks.column("body") == {"4": "First", "c9": "Second"}
    assert hooks.column("tags")["4"] == ["bug"]
    hooks.github("answered", {"updated_at": T1}, answer=comment())
    hooks.github("answered", {"updated_at": T2}, answer=comment(10))
    hooks.github("answered", {"updated_at": T1}, answer=comment())
    assert hooks.column("accepted") == {"4": None, "c9": False, "c10": True}
    hooks.github("unanswered", {"updated_at": T2}, old_answer=comment(10))
    assert not any(hooks.column("accepted").values())
    assert hooks.github("deleted", comment=comment())["deleted"] == 1
    hooks.github("created", comment=comment())
    assert hooks.github("deleted")["deleted"] == 2
    hooks.github("created", comment=comment(11))
    assert hooks.column("body") == {}


def test_an_issue_is_opened_closed_and_reopened(hooks):
    def status():
        return hooks.community.threads()["status"].item()

    bot = {"login": "stale[bot]", "type": "Bot"}
    assert hooks.issue("created", {"pull_request": {"url": "x"}}, comment=comment())["skipped"] == {
        "a pull request": 1
    }
    assert hooks.issue("opened", {"user": bot})["skipped"] == {"by a bot": 1}
    assert hooks.issue("created", comment=comment(user=bot))["skipped"] == {"by a bot": 1}
    assert hooks.issue("created", comment=comment())["added"] == 2
    hooks.issue("closed", {"state": "closed", "state_reason": "completed", "updated_at": T1})
    hooks.issue("opened")
    assert (status(), hooks.column("closed")) == ("solved", {"5": True, "i9": None})
    hooks.issue("reopened", {"state_reason": "reopened", "updated_at": T2})
    assert status() != "solved" and not hooks.column("closed")["5"]
    assert hooks.issue("transferred", {"updated_at": T2})["deleted"] == 2


@pytest.mark.parametrize("address", [REPOSITORY, REPOSITORY.removesuffix("/discussions"), ISSUES])
def test_only_the_part_of_a_repository_that_was_imported_is_heard(hooks, monkeypatch, address):
    with MockGitHub() as github:
        monkeypatch.setenv("THREADWISE_GITHUB_API", github.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        github.add_discussion(0), github.add_issue(0)
        assert hooks.community.import_(address).added == 1
    heard = hooks.issue("opened")["added"], hooks.github("created", None, {"id": 77})["added"]
    assert heard == ((1, 0) if address == ISSUES else (0, 1))


def test_github_as_a_form_and_from_one_repository_only(hooks):
    form = urlencode({"payload": json.dumps(github_event("created"))}).encode()
    assert hooks.twice("github", "discussion", form)["added"] == 1
    another = hooks.github("deleted", {"created_at": T1}, {"full_name": "Owner/Other"})
    assert another["skipped"] == {"from another site": 1}
    assert hooks.github("deleted", {"created_at": "2020-01-01T00:00:00Z"})["deleted"] == 0
    assert list(hooks.column("body")) == ["4"]


def test_malformed_events_get_their_cause(hooks):
    for body, cause in ((b"{", "JSON"), (b"[]", "JSON"), (b"[" * 100_000, "JSON"), (b"{}", "has no")):
        for service, name in (("discourse", "post_created"), ("github", "discussion")):
            refused = hooks.send(service, name, body)
            assert refused.status_code == 400 and cause in refused.json()["detail"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.data(), st.sampled_from([None, True, -1, 10**30, 1.5, "", "x", "\ud800", [], [1], {}, {"a": 1}]))
def test_no_odd_value_is_a_server_error(hooks, forum, data, value):
    service, name, payload, part = data.draw(
        st.sampled_from(
            [
                ("discourse", "post_edited", post(), "post"),
                ("discourse", "post_edited", post(1), "post"),
                ("discourse", "topic_edited", topic(), "topic"),
                ("discourse", "category_updated", {"category": {"id": PUBLIC, "name": "Help"}}, "category"),
                ("github", "discussion", github_event("edited"), "discussion"),
                ("github", "discussion", github_event("edited"), "repository"),
                ("github", "discussion_comment", github_event("edited", comment=comment()), "comment"),
                ("github", "issues", issue_event("closed"), "issue"),
                ("github", "issue_comment", issue_event("edited", comment=comment()), "comment"),
            ]
        )
    )
    key = data.draw(st.sampled_from([key for key in payload[part] if key != "category_id"]))
    assert hooks.send(service, name, payload | {part: payload[part] | {key: value}}).status_code in (200, 400)
