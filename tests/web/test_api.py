import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import timedelta

import polars as pl

from tests.sources.services.loopback import Server
from threadwise.community import Community
from threadwise.posts import IS_QUESTION
from threadwise.store import connections

QUESTION = {"id": "new", "created": "2024-01-01T10:00:00Z", "title": "How?", "author": "ann"}


def got(response):
    assert response.status_code == 200, response.text
    return response.json()


def a_question(community):
    return community.store.posts().filter(IS_QUESTION).row(-1, named=True)


def test_suggestions_are_the_facades(client, sample):
    post = a_question(sample)
    asked = {"text": post["title"], "tags": post["tags"], "n": 3}
    for verb in ("route", "experts"):
        expected = [(one.user, one.reasons) for one in getattr(sample, verb)(**asked).users]
        for response in (client.post(f"/api/{verb}", json=asked), client.get(f"/api/{verb}", params=asked)):
            assert [(one["user"], one["reasons"]) for one in got(response)["users"]] == expected
        assert len(expected) == 3
    assert (
        got(client.get("/api/experts?topic=1"))["users"][0]["user"] == sample.experts(topic=1).users[0].user
    )
    stored = got(client.get("/api/route", params={"question": post["id"], "n": 100}))["users"]
    assert stored and post["author"] not in [one["user"] for one in stored]


def test_a_new_post_counts_in_the_next_suggestion(client, sample):
    post, time = a_question(sample), str(sample.now() + timedelta(hours=1))
    asked = {"text": post["title"], "tags": post["tags"], "n": 1000}

    def suggested():
        return [one["user"] for one in got(client.post("/api/route", json=asked))["users"]]

    assert "newcomer" not in suggested()
    reply = {"id": "r", "parent_id": post["id"], "author": "newcomer", "created": time, "body": post["body"]}
    assert got(client.post("/api/posts", json=[reply]))["added"] == 1
    assert "newcomer" in suggested()
    assert got(client.delete("/api/posts/r"))["deleted"] == 1
    assert "newcomer" not in suggested()


def test_pages_of_a_list_add_up(client, sample):
    total = got(client.get("/api/trends?limit=1"))["total"]
    pages = [got(client.get(f"/api/trends?limit=50&offset={start}")) for start in range(0, total + 50, 50)]
    assert len(pages) > 2
    assert [item for page in pages for item in page["items"]] == sample.trends().to_dicts()


def test_topics_users_queue_and_health(client, sample):
    assert got(client.get("/api/topics"))["items"] == sample.topics().to_dicts()
    movers = sample.movers().with_columns(pl.col("since", "split", "until").dt.strftime("%FT%TZ"))
    assert got(client.get("/api/movers"))["items"] == movers.to_dicts()
    assert got(client.get("/api/report?period=2026-Q1"))["summary"] == sample.report("2026-Q1").summary
    user = got(client.get("/api/topics/1"))["users"][0]
    assert (
        got(client.get(f"/api/users/{user['user']}"))["topics"] == sample.user(user["user"]).topics.to_dicts()
    )
    queue = got(client.get("/api/queue?days=90&limit=1000"))
    assert [item["id"] for item in queue["items"]] == sample.queue(90).questions["id"].to_list() != []
    assert got(client.get("/api/health"))["overall"] == asdict(sample.health().overall)
    assert got(client.get("/api/status"))["questions"] == sample.status().questions


def test_users_are_listed_and_searched(client, sample):
    users = got(client.get("/api/users?limit=1000"))
    assert users["total"] == sample.status().users
    assert (
        sum(user["replies"] for user in users["items"])
        == sample.store.posts().drop_nulls(["parent_id", "author"]).height
    )
    got(client.post("/api/posts", json=[QUESTION | {"author_name": "Éa (mod)"}]))
    (found,) = got(client.get("/api/users", params={"search": "éA ("}))["items"]
    assert (found["user"], found["questions"], found["replies"]) == ("ann", 1, 0)


def test_impossible_times_are_refused(client):
    for path, name in (("route", "at"), ("queue", "at"), ("trends", "since"), ("trends", "timezone")):
        for value in ("0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59-05:00", "*"):
            assert client.get(f"/api/{path}", params={name: value}).status_code in (400, 422)


def test_posts_are_added_once_and_edited_in_part(client, sample):
    post = QUESTION | {"id": "a/b", "tags": ["x"], "url": "javascript:alert(1)", "body": "<script>é</script>"}
    assert got(client.post("/api/posts", json=[post]))["added"] == 1
    assert got(client.post("/api/posts", json=[post]))["unchanged"] == 1
    reply = {"id": 7_000_007, "parent_id": "a/b", "created": "2024-01-02", "body": "So."}
    done = got(client.post("/api/posts", json=[{"id": "a/b", "score": 3}, reply]))
    assert (done["added"], done["updated"]) == (1, 1)
    question, _ = got(client.get("/api/threads/7000007"))["items"]
    assert question.items() >= (post | {"score": 3, "url": None}).items()
    assert got(client.delete("/api/posts/a/b"))["deleted"] == 2
    assert got(client.delete("/api/posts/a/b"))["deleted"] == 0


def test_a_bad_post_is_named_and_none_is_stored(client, sample):
    before = sample.store.last_change()
    for fault, cause in (
        ({"created": None}, "no date"),
        ({"title": ""}, "no text"),
        ({"created": "2999-01-01"}, "future"),
        ({"created": "0001-01-01T00:00:00+05:00"}, "year 1"),
        ({"created": "yesterday"}, "created"),
        ({"parent_id": "bad"}, "own parent"),
        ({"id": "new"}, "Two of these"),
        ({"body": "é" * 600_000}, "1 MB"),
        ({"body": "\ud800"}, "body"),
        ({"titel": "x"}, "titel"),
        ({"id": a_question(sample)["id"], "created": "2001-01-01", "body": "Other"}, "Two different posts"),
    ):
        body = json.dumps([QUESTION, QUESTION | {"id": "bad"} | fault])
        refused = client.post("/api/posts", content=body, headers={"Content-Type": "application/json"})
        assert refused.status_code in (400, 422) and cause in refused.json()["detail"], refused.text
    assert sample.store.last_change() == before


def test_malformed_bodies_get_their_cause(client):
    for body, kind, cause in (
        (b'{"text": ', "application/json", "not JSON"),
        (b"\xff\xfe\xfd", "application/json", "body"),
        (b"[" * 100_000, "application/json", "body"),
        (b'{"text": "x"}', "text/plain", "Content-Type"),
        (b'{"n": 0}', "application/json", "body.n"),
        (b'{"\\ud800": 0}', "application/json", "body"),
    ):
        refused = client.post("/api/route", content=body, headers={"Content-Type": kind})
        assert refused.status_code in (400, 422) and cause in refused.json()["detail"], refused.text


def test_what_is_missing_is_404_and_what_is_not_fitted_409(client, sample):
    for path in ("topics/99", "users/nobody", "threads/none", "route?question=none", "nothing"):
        assert client.get(f"/api/{path}").status_code == 404
    next(sample.folder.glob("models/router*")).unlink()
    refused = client.get("/api/route?text=x")
    assert refused.status_code == 409 and "threadwise fit" in refused.json()["detail"]


def test_a_post_that_cannot_be_stored_is_not_acknowledged(client, sample, monkeypatch):
    monkeypatch.setattr(connections, "WAIT_SECONDS", 0)
    other = sqlite3.connect(sample.folder / "community.sqlite", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    assert client.post("/api/posts", json=[QUESTION]).status_code == 503
    assert got(client.get("/api/route?text=x"))["users"]
    other.close()
    assert got(client.post("/api/posts", json=[QUESTION]))["added"] == 1


def test_sorting_and_labelling(client, sample):
    thread = sample.store.posts()["parent_id"].drop_nulls().mode().min()
    replies = got(client.get("/api/sort", params={"thread": thread}))["items"]
    assert replies == sample.sort(thread).to_dicts()
    got(client.post("/api/labels", json={"id": replies[0]["id"], "is_answer": False}))
    assert sample.store.get([replies[0]["id"]])["is_answer"].to_list() == [False]
    before = sample.store.last_change()
    sent = {
        "question": {"author": "ann", "title": "How do I descale a kettle?", "body": "My kettle is furred."},
        "replies": [
            {"author": "bob", "body": "Same here, any news?"},
            {"author": "cy", "body": "You can descale the kettle with vinegar: boil it, then rinse twice."},
        ],
    }
    assert [reply["id"] for reply in got(client.post("/api/sort", json=sent))["items"]] == ["2", "1"]
    assert sample.store.last_change() == before


def test_no_file_or_url_that_a_request_names_is_opened(client, sample, tmp_path):
    file = tmp_path / "posts.csv"
    file.write_text("id,parent_id,created,body\n1,,2024-01-01,How?\n2,1,2024-01-02,So.\n")
    assert sample.sort(str(file)).height == 1
    with Server() as site:
        for name in (str(file), f"{site.url}/t/1"):
            assert client.get("/api/sort", params={"thread": name}).status_code == 404
            got(client.post("/api/posts", json=[QUESTION | {"id": name, "url": name}]))
            assert got(client.get("/api/sort", params={"thread": name}))["items"] == []
        assert site.requests == []


def test_a_refit_elsewhere_is_picked_up_with_no_failed_request_or_lost_post(client, sample):
    added = 0
    with ThreadPoolExecutor() as pool:
        fitting = pool.submit(Community(sample.folder).fit, topics=3, sweeps=5)
        while not fitting.done():
            added += got(client.post("/api/posts", json=[QUESTION | {"id": f"new{added}"}]))["added"]
            assert got(client.get("/api/route?text=help"))["users"]
            assert got(client.get("/api/topics"))["items"]
        fitting.result()
    topics = got(client.get("/api/topics"))["items"]
    assert len(topics) == 3 and added > 0
    assert sum(topic["posts"] for topic in topics) == sample.store.posts(["id"]).height


def test_the_reference_names_every_path_and_needs_nothing_from_outside(client):
    page = client.get("/api/docs").text
    assert all(path in page for path in got(client.get("/api/openapi.json"))["paths"])
    assert "<script" not in page and "style=" not in page and '="http' not in page
    assert client.get("/plain.css").headers["Content-Type"].startswith("text/css")
