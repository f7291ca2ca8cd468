import time

import pytest

from threadwise.community import Community
from threadwise.web import sessions
from threadwise.web.access import Access, Secrets
from threadwise.web.security import MOST_BODY_BYTES

TOKEN = "a-synthetic-token-for-tests"
LABEL = {"id": "nothing", "is_answer": True}


@pytest.fixture
def guarded(serve, sample):
    return serve(sample, secrets=Secrets(TOKEN))


def test_only_loopback_names_are_answered(client):
    del client.headers["Origin"]
    for host in ("localhost:8000", "LOCALHOST", "127.0.0.1:1", "[::1]:8000"):
        assert client.get("/api/topics", headers={"Host": host}).status_code == 200
    for host in ("forum.example", "localhost.forum.example", "127.0.0.1.example:80", "a@localhost", "[", ""):
        refused = client.get("/api/topics", headers={"Host": host})
        assert (refused.status_code, "THREADWISE_TOKEN" in refused.text) == (403, True), host


def test_a_proxy_needs_a_token(client):
    assert client.get("/api/topics", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403


def test_other_sites_can_link_but_not_read_or_post(client):
    own = client.headers.pop("Origin")
    for headers in (
        {"Origin": "https://forum.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": own, "Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "cors"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ):
        assert client.post("/api/labels", json=LABEL, headers=headers).status_code == 403
        assert client.get("/api/topics", headers=headers).status_code == 403
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert client.get("/api/docs", headers=link).status_code == 200
    assert client.post("/api/labels", json=LABEL, headers=link).status_code == 403
    assert client.post("/api/labels", json=LABEL).status_code == 404


def test_a_form_must_say_where_it_came_from(guarded):
    del guarded.headers["Origin"]
    assert guarded.post("/login", data={"token": TOKEN}).status_code == 403
    vouched = guarded.post("/login", data={"token": TOKEN}, headers={"Sec-Fetch-Site": "same-origin"})
    assert vouched.status_code == 303


def test_the_token_guards_pages_and_api_alike(guarded):
    for path in ("/", "/api/topics", "/api/openapi.json", "/static/anything", "/webhooks"):
        assert guarded.get(path).status_code == 401
        assert guarded.get(path, params={"token": TOKEN}).status_code == 401
        assert guarded.get(path, headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert guarded.get("/api/topics", headers={"Authorization": "Bearer é".encode()}).status_code == 401
    del guarded.headers["Origin"]
    headers = {"Authorization": f"bearer {TOKEN}", "Host": "forum.example", "X-Forwarded-For": "192.0.2.1"}
    assert guarded.get("/api/topics", headers=headers).status_code == 200


def test_a_browser_logs_in_and_goes_on_to_its_page(guarded):
    form = guarded.get("/api/topics?limit=1", headers={"Accept": "text/html"}, follow_redirects=True)
    assert 'name="next" value="/api/topics?limit=1"' in form.text
    assert guarded.post("/login", data={"token": "wrong"}).status_code == 401
    done = guarded.post("/login", data={"token": TOKEN, "next": "/api/topics?limit=1"})
    cookie = done.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
    assert len(guarded.get(done.headers["Location"]).json()["items"]) == 1


def test_logging_in_never_leads_to_another_site(guarded):
    for address in ("https://forum.example", "//forum.example", "/\\forum.example", "/\t/forum.example"):
        assert guarded.post("/login", data={"token": TOKEN, "next": address}).headers["Location"] == "/"


def test_a_session_cannot_be_prolonged_and_ends(guarded, sample, monkeypatch):
    def status(cookie):
        return guarded.get("/api/topics", headers={"Cookie": f"{ours.cookie}={cookie}"}).status_code

    ours, others = (sessions.Sessions(Secrets(token), sample.store) for token in (TOKEN, "another token"))
    good = ours.begin(Access.FULL)
    assert status(good) == 200
    wrong = [f"{int(time.time()) + 10**9}.{good.partition('.')[2]}", others.begin(Access.FULL), "x", ""]
    monkeypatch.setattr(sessions, "SESSION_SECONDS", -1)
    assert {status(cookie) for cookie in [*wrong, ours.begin(Access.FULL)]} == {401}


def signed_in(client):
    return {"Cookie": client.post("/login", data={"token": TOKEN}).headers["Set-Cookie"].partition(";")[0]}


def test_signing_out_voids_that_cookie_alone(guarded):
    first, second = (signed_in(guarded) for _ in "12")
    assert "Max-Age=0" in guarded.post("/logout", headers=first).headers["Set-Cookie"]
    assert [guarded.get("/api/topics", headers=one).status_code for one in (first, second)] == [401, 200]


def test_signing_out_outlasts_a_restart_and_a_restore(guarded, serve, sample, tmp_path):
    gone, kept = (signed_in(guarded) for _ in "12")
    sample.backup(tmp_path / "before")
    guarded.post("/logout", headers=gone)
    sample.store.restore(tmp_path / "before")
    restarted = serve(Community(sample.folder), secrets=Secrets(TOKEN))
    assert [restarted.get("/api/marks", headers=one).status_code for one in (gone, kept)] == [401, 200]


def test_where_nothing_can_be_written_a_session_ends_with_its_server(serve, sample, monkeypatch):
    monkeypatch.setattr(sample.store, "is_writable", lambda: False)
    first, restarted = (serve(sample, secrets=Secrets(TOKEN)) for _ in "12")
    cookie = signed_in(first)
    assert [one.get("/api/marks", headers=cookie).status_code for one in (first, restarted)] == [200, 401]
    first.post("/logout", headers=cookie)
    assert first.get("/api/marks", headers=cookie).status_code == 401


def test_nothing_of_the_community_shows_without_the_token(guarded):
    page = {"Accept": "text/html"}
    assert (
        "Sample community"
        in guarded.get("/nothing", headers=page | {"Authorization": f"Bearer {TOKEN}"}).text
    )
    for path in ("/login", "/logout", "/plain.css", "/webhooks/", "/webhooks/github", "/queue", "/nothing"):
        for method in ("GET", "POST", "PUT", "DELETE", "PATCH", "OPTIONS"):
            text = guarded.request(method, path, headers=page, files={"token": b"not a text"}).text
            assert "Sample community" not in text and "newest post" not in text, (method, path)


def test_a_browser_is_refused_with_a_page(client):
    for headers in ({"Host": "forum.example"}, {"Origin": "https://forum.example"}):
        refused = client.post("/queue/snooze", headers=headers | {"Accept": "text/html"})
        assert refused.status_code == 403 and "<h1>That did not work</h1>" in refused.text


def test_oversized_bodies_get_413(client):
    body = b" " * (MOST_BODY_BYTES + 1)
    for path in ("/api/posts", "/webhooks/github", "/login"):
        assert client.post(path, content=body).status_code == 413
    assert client.post("/api/posts", content=iter([body[:100], body[100:]])).status_code == 413
    assert client.get("/api/topics").status_code == 200


def test_every_response_has_the_strict_policy(guarded):
    token = {"Authorization": f"Bearer {TOKEN}"}
    for path, headers in (("/login", {}), ("/api/topics", {}), ("/api/docs", token), ("/nothing", token)):
        policy = guarded.get(path, headers=headers).headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )


def test_secrets_are_not_shown():
    assert "hush" not in repr(Secrets("hush", "hush", "hush", "hush"))
