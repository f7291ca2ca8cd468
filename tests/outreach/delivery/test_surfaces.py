"""The commands, the API, the page and the server's timer."""

import json
import time
from datetime import timedelta

import pytest
import typer

from tests.outreach.delivery.services import hang_up
from threadwise.cli.app import app
from threadwise.web import job_process
from threadwise.web.access import Secrets
from threadwise.web.jobs import Job, Jobs, Sending


@pytest.fixture
def run(community, capsys):
    def run(*arguments):
        status = typer.main.get_command(app)([*arguments, "-C", str(community.folder)], standalone_mode=False)
        return status or 0, "".join(
            capsys.readouterr()
        ) if "json" not in arguments else capsys.readouterr().out

    return run


def test_the_commands_show_send_and_send_again(run, mail, due):
    status, shown = run("notify")
    assert status == 0 and "vera (v…@e….org): ready to send." in shown and "“My pump rattles”" in shown
    assert due in run("notify", "--format", "csv")[1] and mail.mails == []
    mail.at_end = hang_up
    assert run("notify", "--send")[0] == 1
    assert "may or may not have gone" in run("outbox")[1]
    assert run("outbox", "--send-again", "1")[0] == 1
    run("outbox", "--dismiss", "2")
    assert [one["state"] for one in json.loads(run("outbox", "--format", "json")[1])] == ["settled"] * 2
    assert len(mail.mails) == 2


def test_a_server_without_send_only_shows(serve, community, mail, due):
    client = serve(community)
    for shown in (client.get("/api/notify"), client.post("/api/notify", json={})):
        assert [one["state"] for one in shown.json()["messages"]] == ["ready"]
    page = client.get("/outbox").text
    assert "My pump rattles" in page and "vera.secret" not in page and "/outbox/send" not in page
    refused = [
        client.post("/api/notify", json={"send": True}),
        client.post("/api/outbox/send-again", json={"number": 1}),
        client.post("/outbox/send", data={"back": "/"}),
        client.post("/outbox/send-again", data={"number": 1, "back": "/"}),
    ]
    assert [one.status_code for one in refused] == [403] * 4 and mail.mails == []


def test_no_request_names_an_address_and_no_reader_sends(serve, community, mail, due, hook):
    secrets = Secrets("a-token-that-may-change", read_only="a-token-that-only-reads")
    client = serve(community, secrets=secrets, jobs=Jobs(sending=Sending(True)))
    client.headers["Authorization"] = f"Bearer {secrets.token}"
    assert client.post("/api/notify", json={"send": True, "to": hook.address}).status_code == 422
    client.headers["Authorization"] = f"Bearer {secrets.read_only}"
    assert client.post("/api/notify", json={"send": True}).status_code == 403
    assert client.post("/api/solutions", json={"reply": "2"}).status_code == 403
    assert "My pump rattles" in (page := client.get("/outbox").text) and "/outbox/send" not in page
    assert mail.mails == hook.requests == []


def test_the_page_sends_again_once_however_often_it_is_clicked(serve, community, mail, ask):
    community.set_roster("vera", address="vera@example.org")
    ask("<script>My pump</script>")
    client, mail.at_end = serve(community, jobs=Jobs(sending=Sending(True))), hang_up
    assert "<script>My" not in client.get("/outbox").text
    assert client.post("/api/notify", json={"send": True}).json()["messages"][0]["state"] == "unsure"
    assert "Send again" in (page := client.get("/outbox").text) and "<script>My" not in page
    assert "1 message may or may not have gone" in client.get("/queue").text
    mail.at_end = lambda _: None
    clicks = [client.post("/outbox/send-again", data={"number": 1, "back": "/outbox"}) for _ in range(2)]
    assert [one.status_code for one in clicks] == [303, 400] and len(mail.mails) == 2
    assert [one["state"] for one in client.get("/api/outbox").json()["items"]] == ["sent", "settled"]


def test_the_timer_sends_only_if_told_to(serve, community, mail, due, hook):
    jobs = Jobs(notify=Job(timedelta(hours=1)), sending=Sending(False, (hook.address,)))
    assert job_process._notify(community, **jobs._options("notify")) == (False, "Messages: 2 ready to send.")
    assert mail.mails == hook.requests == []

    jobs.sending = Sending(True, (hook.address,))
    serve(community, jobs=jobs)
    deadline = time.monotonic() + 120
    while jobs.notify.last is None and time.monotonic() < deadline:
        time.sleep(0.05)
    assert jobs.notify.last.message == "Messages: 2 sent." and len(mail.mails) == len(hook.requests) == 1
