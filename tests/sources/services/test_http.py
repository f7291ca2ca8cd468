import gzip
import logging
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.sources.services.loopback import DROP, STALL, Reply, Server
from threadwise.errors import ThreadwiseError
from threadwise.sources import http
from threadwise.sources.http import Client, FetchError, RateLimitError


def gaps(server):
    return [later.time - earlier.time for earlier, later in pairwise(server.requests)]


def redirect(to):
    return Reply(status=302, headers={"Location": to})


def test_says_who_it_is_and_keeps_its_pace(server):
    server.pages["/"] = Reply(b"ok")
    client = Client(interval=0.05)
    start = time.monotonic()
    assert [client.get(server.url).text for _ in range(4)] == ["ok"] * 4
    assert time.monotonic() - start >= 0.15
    assert server.requests[0].headers["User-Agent"].startswith("Threadwise/")


@pytest.mark.parametrize(
    "refusal",
    [
        Reply(b"Slow down", 429, {"Retry-After": "0.2"}),
        Reply({"extras": {"wait_seconds": 0.2}}, 429),
        Reply(b"", 503, {"Retry-After": "0.2"}),
        Reply(b"", 403, {"Retry-After": "0.2"}),
    ],
)
def test_waits_as_long_as_it_is_asked(server, refusal):
    server.pages["/"] = Reply(b"ok")
    server.fail("/", refusal)
    assert Client().get(server.url).text == "ok"
    assert gaps(server)[0] >= 0.2


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_wait_ends_the_run(server, as_date):
    wait = formatdate(time.time() + 7200, usegmt=True) if as_date else "7200"
    server.fail("/", Reply(b"", 429, {"Retry-After": wait}))
    with pytest.raises(RateLimitError, match=r"pause of 1\d\d minutes"):
        Client().get(server.url)
    assert len(server.requests) == 1


def test_retries_what_may_pass(server):
    server.pages["/"] = Reply(b"ok")
    server.fail("/", DROP, Reply(b"cut", headers={"Content-Length": 100}), STALL, Reply(b"", 502))
    assert Client(timeout=0.3).get(server.url).text == "ok"


@pytest.mark.parametrize(
    ("status", "error", "attempts"), [(500, FetchError, 5), (429, RateLimitError, 5), (410, FetchError, 1)]
)
def test_retries_are_bounded(server, status, error, attempts):
    server.pages["/"] = Reply(b"", status)
    with pytest.raises(error):
        Client().get(server.url)
    assert len(server.requests) == attempts


def test_redirects_are_bounded_and_stay_on_the_site(server):
    with Server() as other:
        server.pages |= {
            "/loop": redirect("/loop"),
            "/away": redirect(other.url),
            "/odd": redirect("mailto:a"),
        }
        for path, message in (
            ("/loop", "more than 8"),
            ("/away", "not followed"),
            ("/odd", "no web address"),
        ):
            with pytest.raises(FetchError, match=message):
                Client().get(server.url + path)
        assert not other.requests


def test_size_is_counted_after_decompression(server, monkeypatch):
    monkeypatch.setattr(http.client, "MAX_BYTES", 2**20)
    server.pages["/"] = Reply(gzip.compress(bytes(2**22)), headers={"Content-Encoding": "gzip"})
    with pytest.raises(FetchError, match="larger than 1 MB"):
        Client().get(server.url)


def test_a_key_goes_only_to_its_host_and_never_to_the_log(server, caplog):
    caplog.set_level(logging.INFO)
    with Server() as other:
        server.pages["/"], other.pages["/"] = redirect(other.url), Reply(b"ok")
        client = Client()
        client.authorise(server.url, {"Api-Key": "secret-one"}, query_key="secret-two")
        client.get(server.url, may_follow=lambda url: True)
    assert (server.requests[0].headers["Api-Key"], server.requests[0].get("key")) == (
        "secret-one",
        "secret-two",
    )
    assert "secret" not in repr(other.requests)
    assert server.url in caplog.text
    assert "secret" not in caplog.text


def test_a_key_is_refused_where_it_would_be_exposed():
    with pytest.raises(ThreadwiseError, match="unencrypted"):
        Client().authorise("http://forum.example.org", {"Api-Key": "secret"})
    with pytest.raises(ThreadwiseError, match="Copy it again") as error:
        Client().authorise("https://forum.example.org", {"Api-Key": "secret\nmore"})
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "url", ["ftp://name:secret@example.org", "http://", "http://example.org:99999", "forum"]
)
def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(ThreadwiseError, match="not a web address") as error:
        http.parse_url(url)
    assert "secret" not in str(error.value)


def test_a_bad_rate_is_named(monkeypatch):
    monkeypatch.setenv(http.RATE_VARIABLE, "fast")
    with pytest.raises(ThreadwiseError, match=http.RATE_VARIABLE):
        Client()
