"""The read-only token opens every page, and changes nothing."""

import re
import sqlite3
from contextlib import closing

import pytest
from fastapi.routing import iter_route_contexts

from threadwise.store.database import FILE_NAME
from threadwise.web.access import Secrets
from threadwise.web.app import create_app
from threadwise.web.login import LOGOUT, OPEN_PATHS
from threadwise.web.origins import READING
from threadwise.web.security import ONLY_ASKING, WEBHOOKS

SECRETS = Secrets("a-synthetic-token-for-tests", read_only="a-synthetic-read-only-token")


@pytest.fixture
def colleague(serve, sample):
    client = serve(sample, secrets=SECRETS)
    assert client.post("/login", data={"token": SECRETS.read_only}).status_code == 303
    return client


def routes(community):
    """The method and a path of every route."""
    return [
        (method, re.sub(r"{.*?}", "1", route.path))
        for route in iter_route_contexts(create_app(community).routes)
        for method in route.methods or ()
    ]


def stored(community):
    """All of the database but its list of derived files."""
    with closing(sqlite3.connect(community.folder / FILE_NAME)) as database:
        return [line for line in database.iterdump() if "saved_models" not in line]


def test_every_route_that_changes_is_refused(colleague, sample):
    changing = [
        (method, path)
        for method, path in routes(sample)
        if method not in READING and path not in (*ONLY_ASKING, *OPEN_PATHS) and not path.startswith(WEBHOOKS)
    ]
    assert {("POST", "/queue/dismiss"), ("DELETE", "/api/posts/1")} < set(changing)
    for method, path in [*changing, ("POST", "/a/later/route"), ("DELETE", "/api/route")]:
        for headers in ({}, {"Authorization": f"Bearer {SECRETS.read_only}"}):
            refused = colleague.request(method, path, headers=headers)
            assert (refused.status_code, "read-only" in refused.text) == (403, True), path
    full = {"Authorization": f"Bearer {SECRETS.token}"}
    assert colleague.post("/api/labels", headers=full).status_code == 422


def test_all_that_is_allowed_works_and_changes_nothing(colleague, sample, addresses):
    pages = addresses(sample)
    before = stored(sample)
    post = {"id": "q", "body": "How do I water a fern?", "created": "2024-01-01"}
    for path in ONLY_ASKING:
        body = (
            {"question": post, "replies": [post | {"id": "r"}]} if "sort" in path else {"text": post["body"]}
        )
        sent = colleague.post(path, **{"json" if "/api/" in path else "data": body})
        assert sent.status_code == 200, sent.text
    others = {path for method, path in routes(sample) if method == "GET" and "vega" not in path} - {*pages}
    for address in [*pages, *others]:
        page = colleague.get(address)
        assert page.status_code not in (401, 403, 500), address
        assert page.status_code == 200 or address in others, address
        # No control is offered that would be refused.
        forms = re.findall(r'<form[^>]* method="post"[^>]*>', page.text)
        actions = {re.search(r'action="([^"?]*)', form)[1] for form in forms}
        assert actions <= {*OPEN_PATHS, *ONLY_ASKING}, address
        assert LOGOUT in actions or address in others, address
    assert stored(sample) == before
