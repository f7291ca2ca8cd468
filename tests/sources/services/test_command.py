"""The services through the installed command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sources.services import mock_discourse, mock_github, mock_stack
from tests.sources.services.loopback import DROP, STALL

KEYS = (mock_discourse.KEY, mock_github.TOKEN, mock_stack.KEY.rstrip("("))


@pytest.fixture(params=["discourse", "github", "stack"])
def service(request, keyed_forum, github, stack, monkeypatch):
    """A server, its address, how it adds a thread, how many it has, and how to tell two of its requests.

    The first request is for the newest thread, and the second for one that is fetched later.
    """
    monkeypatch.setenv("THREADWISE_STACK_KEY", mock_stack.KEY)
    server, url, add, threads, *requests = {
        "discourse": (keyed_forum, keyed_forum.url, keyed_forum.add_topic, 85, "before=121", "before=21"),
        "github": (github, mock_github.REPOSITORY, github.add_discussion, 12, '"number":12', '"number":5'),
        "stack": (stack, mock_stack.SITE, stack.add_question, 120, "/239;", ";5;3;1/"),
    }[request.param]
    for _ in range(threads):
        add()
    return server, url, add, threads, *requests


def test_a_killed_import_resumes_and_no_key_is_kept(service, cli, store, tmp_path):
    server, url, add, threads, newest, later = service
    server.fail(later, STALL)
    command = [Path(sys.executable).with_name("threadwise"), "import", url, "-C", tmp_path / "community"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        stalled = server.stalled.wait(60)
        process.kill()
    assert stalled
    assert 0 < store.counts().questions < threads

    server.requests.clear()
    add()
    resumed = cli("import")
    assert (store.counts().questions, store.counts().replies) == (threads + 1, threads + 1)
    assert server.asked(later)
    # Stack Exchange's rotation costs two requests, so it does not wait for the import to finish.
    assert not server.asked(newest) or url == mock_stack.SITE

    kept = b"".join(file.read_bytes() for file in (tmp_path / "community").rglob("*") if file.is_file())
    assert not any(key.encode() in kept or key in resumed.stdout + resumed.stderr for key in KEYS)


def test_sorting_a_live_thread_stores_nothing(forum, cli, tmp_path):
    forum.add_topic(25)
    replies = json.loads(cli("sort", f"{forum.url}/t/question-1/1", "--format", "json").stdout)
    assert len(replies) == 25
    assert forum.asked("/t/1") == forum.requests
    assert not list(tmp_path.iterdir())


def test_start_opens_what_it_fetched_before_when_the_forum_is_out_of_reach(forum, cli, quick_fits):
    for _ in range(6):
        forum.add_topic(tags=["kettle"])
    cli("import", forum.url)
    forum.answer = lambda request: DROP
    said = " ".join(cli("start", forum.url, "--no-serve").stderr.split())
    assert "could not be fetched" in said and "fetched before" in said
    assert "6 questions" in cli("start", "--no-serve", "-C", "community").stdout
    assert "could not be fetched" in cli("start", forum.url, "--no-serve", "-C", "new", fails=True).stderr
