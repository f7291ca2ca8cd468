"""Synthetic deliveries, shaped as by Discourse's serializers and in GitHub's published examples."""

import hmac
import json
from itertools import permutations
from urllib.parse import urlencode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sources.services.loopback import Reply, Server
from tests.sources.services.mock_discourse import PUBLIC, STAFF, MockDiscourse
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
    base |= {"username": f"user{number}", "user_id": number, "created_at": T0, "updated_at": T0}
    base |= {"topic_title": "How?", "topic_slug": "how", "topic_archetype": "regular", "category_id": PUBLIC}
    return {"post": base | {"cooked": "<p>First</p>", "accepted_answer": False} | fields}


def topic(number=1, **fields):
    base = {"id": number, "title": "How?", "created_at": T0, "category_id": PUBLIC, "tags": ["kettle"]}
    return {"topic": base | {"visible": True, "created_by": {"id": 1, "username": "user1"}} | fields}


def comment(id=9, **fields):
    user = {"login": f"user{id}", "type": "User"}
    return {"id": id, "user": user, "body": "First", "created_at": T0, "updated_at": T0} | fields


def github_event(action, discussion=None, repository=None, **parts):
    category = {"name": "Q&A", "slug": "q-a", "is_answerable": True}
    about = {"number": 4, "title": "How?", "state": "open", "category": category, "labels": []}
    return {
        "action": action,
        "discussion": comment(1) | about | (discussion or {}),
        "repository": {"full_name": "Owner/Name", "private": False} | (repository or {}),
        **parts,
    }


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


def test_discourse_events_may_come_in_any_order(hooks):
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
    assert questions == [("user1", "Second", ["urn"], "Support", True)] * 24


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
    assert not any(b"Marker" in file.read_bytes() for file in hooks.community.folder.iterdir())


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
    assert hooks.discourse("post_created", post())["added"] == 1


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


def test_github_as_a_form_and_from_one_repository_only(hooks):
    form = urlencode({"payload": json.dumps(github_event("created"))}).encode()
    assert hooks.twice("github", "discussion", form)["added"] == 1
    assert hooks.github("deleted", None, {"full_name": "Owner/Other"})["skipped"] == {"from another site": 1}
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
            ]
        )
    )
    key = data.draw(st.sampled_from([key for key in payload[part] if key != "category_id"]))
    assert hooks.send(service, name, payload | {part: payload[part] | {key: value}}).status_code in (200, 400)
