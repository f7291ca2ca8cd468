import os

import pytest

from tests.sources.services import mock_discourse, mock_github, mock_stack
from tests.sources.services.loopback import Server
from threadwise.sources.remote import remote_source
from threadwise.store.database import Store
from threadwise.store.merging import Tally
from threadwise.store.pulling import Pull


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """No key of the developer's is used, and the services' own addresses are never asked."""
    for name in list(os.environ):
        if name.startswith(("THREADWISE_DISCOURSE", "THREADWISE_STACK")) or name in (
            "GITHUB_TOKEN",
            "GH_TOKEN",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("THREADWISE_REQUESTS_PER_SECOND", "1000")
    with mock_github.MockGitHub() as github, mock_stack.MockStack() as stack:
        monkeypatch.setenv("THREADWISE_GITHUB_API", f"{github.url}/graphql")
        monkeypatch.setenv("THREADWISE_STACK_API", stack.url)
        yield github, stack


@pytest.fixture
def github(only_loopback, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", mock_github.TOKEN)
    return only_loopback[0]


@pytest.fixture
def stack(only_loopback):
    return only_loopback[1]


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def forum():
    with mock_discourse.MockDiscourse() as forum:
        yield forum


@pytest.fixture
def keyed_forum(forum, monkeypatch):
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", mock_discourse.KEY)
    monkeypatch.setenv("THREADWISE_DISCOURSE_URL", forum.url)
    return forum


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "community").create()
    yield store
    store.close()


@pytest.fixture
def sync(store):
    """Import an address into `store`, and give the tally."""

    def run(url, **options):
        tally = Tally()
        store.pull([Pull(url, remote_source(url, **options))], tally)
        return tally

    return run
