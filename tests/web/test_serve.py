"""The `serve` command, and its timers."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import httpx2
import pytest

from tests.sources.services.loopback import Reply
from tests.sources.services.mock_discourse import MockDiscourse
from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.web import server
from threadwise.web.access import Secrets
from threadwise.web.jobs import Job, Jobs

TOKEN = "a-synthetic-token-for-tests"
MOMENT = timedelta(seconds=0.05)


def wait_for(client, job, wanted):
    deadline = time.monotonic() + 120
    while not ((last := client.get("/api/status").json()[job]["last"]) and wanted(last)):
        assert time.monotonic() < deadline, last
        time.sleep(0.1)
    return last


def test_it_serves_until_ctrl_c_and_logs_no_secret(sample):
    command = [Path(sys.executable).with_name("threadwise"), "serve", "-C", sample.folder, "--port", "0"]
    environment = os.environ | {"THREADWISE_TOKEN": TOKEN}
    with subprocess.Popen(
        [*command, "--refit-every", "1.5h"], env=environment, stdout=-1, stderr=-2, text=True
    ) as process:
        try:
            first = process.stdout.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+", first)[0]
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.get(f"/api/status?token={TOKEN}").status_code == 401
                status = client.get("/api/status", headers={"Authorization": f"Bearer {TOKEN}"}).json()
        finally:
            process.send_signal(signal.SIGINT)
        log = first + process.stdout.read()
    assert status["refit"]["every"] == "PT1H30M"
    assert process.returncode == 0 and TOKEN not in log and "Traceback" not in log


def test_mistakes_are_explained(cli):
    assert "no community" in cli("serve", "--port", 0, fails=True).stderr
    assert "10m" in cli("serve", "--sync-every", "10", fails=True).stderr


def test_any_address_but_loopback_needs_a_good_token():
    for host in ("127.0.0.1", "::1", "localhost"):
        server.check_tokens(host, Secrets())
    server.check_tokens("0.0.0.0", Secrets(TOKEN))
    for host, token in (
        ("0.0.0.0", None),
        ("", None),
        ("::", None),
        ("forum.example", None),
        ("::1", "short"),
    ):
        with pytest.raises(ThreadwiseError, match="THREADWISE_TOKEN"):
            server.check_tokens(host, Secrets(token))


def test_a_read_only_token_needs_a_full_one_that_differs():
    server.check_tokens("0.0.0.0", Secrets(TOKEN, read_only=TOKEN[::-1]))
    for token, read_only in ((None, TOKEN), (TOKEN, TOKEN), (TOKEN, "short")):
        with pytest.raises(ThreadwiseError, match="THREADWISE_READ_ONLY_TOKEN"):
            server.check_tokens("127.0.0.1", Secrets(token, read_only=read_only))


def test_a_busy_port_is_refused_if_named_and_else_passed_over(monkeypatch):
    with server.listen("127.0.0.1", 0) as busy:
        port = busy.getsockname()[1]
        with pytest.raises(ThreadwiseError, match=f"Port {port} is in use"):
            server.listen("127.0.0.1", port)
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with server.listen("127.0.0.1", None) as free:
            assert free.getsockname()[1] > port


def test_syncs_bring_new_posts_and_report_a_failure(serve, tmp_path):
    with MockDiscourse() as forum:
        forum.add_topic()
        community = Community(tmp_path / "live")
        community.import_(forum.url)
        forum.add_post(1)
        forum.fail("latest.json", Reply({"error_type": "not_logged_in"}, 403))
        client = serve(community, jobs=Jobs(sync=Job(MOMENT)))
        assert "needs a log-in" in wait_for(client, "sync", lambda last: last["failed"])["message"]
        assert "1 added" in wait_for(client, "sync", lambda last: not last["failed"])["message"]
        assert client.get("/api/threads/t1").json()["total"] == 3


def test_a_timed_refit_keeps_the_last_fits_options(serve, sample):
    sample.fit(topics=3, sweeps=5)
    sample.add_posts([{"id": "new", "created": sample.now(), "title": "How?"}])
    client = serve(sample, jobs=Jobs(refit=Job(MOMENT)))
    assert wait_for(client, "refit", bool)["message"].startswith("Fitted 3 topics")
    assert sample.is_fitted()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the list of processes from /proc")
def test_a_job_ends_when_its_server_is_killed(tmp_path):
    def is_running(pid):
        with suppress(OSError):
            return bool(Path(f"/proc/{pid}/cmdline").read_bytes())

    with MockDiscourse() as forum:
        forum.add_topic()
        Community(tmp_path).import_(forum.url)
        # With so long between two requests, the sync would go on for minutes.
        environment = os.environ | {"THREADWISE_REQUESTS_PER_SECOND": "0.02"}
        asked, command = len(forum.requests), [Path(sys.executable).with_name("threadwise"), "serve"]
        with subprocess.Popen(
            [*command, "-C", tmp_path, "--port", "0", "--sync-every", "1h"], env=environment
        ) as server:
            try:
                until(lambda: len(forum.requests) > asked)
                (job,) = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
                assert is_running(job)
            finally:
                server.kill()
        until(lambda: not is_running(job))


def until(is_so, seconds=40):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)
