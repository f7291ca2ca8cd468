import os
import shutil
import socket
from copy import deepcopy

import pytest

from tests.outreach.delivery.services import PUMP, VALVE, WRITE_KEY, MailServer, WritableDiscourse
from tests.sources.services.loopback import Server
from tests.web.conftest import serve  # noqa: F401
from threadwise import Community

QUICK = "THREADWISE_REQUESTS_PER_SECOND", "10000"


@pytest.fixture(autouse=True)
def no_settings_of_the_developer(monkeypatch):
    for name in list(os.environ):
        if name.startswith(
            tuple(f"THREADWISE_{one}" for one in ("DISCOURSE", "GITHUB_WRITE", "MAIL", "TEAM", "CONTACT"))
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv(*QUICK)


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    look_up = socket.getaddrinfo

    def confined(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A test tried to reach {host}.")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", confined)


@pytest.fixture(scope="session")
def _history(tmp_path_factory):
    """A synthetic forum, imported and fitted. Vera, Walt and Cora answer, at about this time of day."""
    with WritableDiscourse() as forum, pytest.MonkeyPatch.context() as patch:
        patch.setenv(*QUICK)
        forum.reset()
        for day in range(8, 38):
            part, text = ("pump", PUMP) if day % 2 else ("valve", VALVE)
            number = forum.ask(
                f"Trouble with the {part}, day {day}", text, 24 * day + 2, ("ann", "bob")[day % 2]
            )
            forum.reply(number, ("vera", "cora", "walt")[day % 3], hours_ago=24 * day + day % 7 / 60)
        community = Community(tmp_path_factory.mktemp("forum") / "community")
        community.import_(forum.url)
        community.fit(topics=2)
        community.set_asking_terms(wait="1d", least_chance=0)
        community.prepare_similar()
        community.queue(days=60)
        community.store.close()
        yield forum, deepcopy(forum.topics), community.folder


@pytest.fixture(scope="session")
def _mail_server():
    with MailServer() as server:
        yield server


@pytest.fixture
def mail(_mail_server, monkeypatch):
    _mail_server.reset()
    monkeypatch.setenv("THREADWISE_MAIL_URL", _mail_server.url)
    return _mail_server


@pytest.fixture
def forum(_history, monkeypatch):
    forum, topics, _ = _history
    forum.reset()
    forum.topics = deepcopy(topics)
    monkeypatch.setenv("THREADWISE_DISCOURSE_URL", forum.url)
    monkeypatch.setenv("THREADWISE_DISCOURSE_WRITE_KEY", WRITE_KEY)
    monkeypatch.setenv("THREADWISE_DISCOURSE_WRITE_USER", "manager")
    return forum


@pytest.fixture
def community(_history, tmp_path):
    return Community(shutil.copytree(_history[2], tmp_path / "community"))


@pytest.fixture
def ask(forum, community):
    """Post a question on the forum and import it. Gives its id."""

    def ask(title="My pump rattles", **fields):
        number = forum.ask(title, **fields)
        community.import_(f"{forum.url}/t/{number}")
        return f"t{number}"

    return ask


@pytest.fixture
def answer(forum, community):
    def answer(question, by="walt"):
        post = forum.reply(int(question[1:]), by)
        community.import_(f"{forum.url}/t/{question[1:]}")
        return str(post["id"])

    return answer


@pytest.fixture
def due(ask, community, mail):
    """The id of a question that is due, with Vera a volunteer who takes mail."""
    community.set_roster("vera", role="volunteer", address="vera.secret@example.org")
    return ask()


@pytest.fixture
def hook():
    """A webhook that takes anything at `/secret`. Its `address` is for Apprise."""
    with Server() as server:
        server.pages["/secret"] = {}
        server.address = f"{server.url.replace('http', 'json')}/secret"
        yield server
