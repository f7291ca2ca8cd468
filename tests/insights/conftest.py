import shutil
from datetime import UTC, datetime, timedelta
from itertools import count

import polars as pl
import pytest

from threadwise.community import Community
from threadwise.posts import Post, to_table
from threadwise.sources.sample import sample_posts
from threadwise.store.database import Store

ANSWER = (
    "You should bleed the valve first, because trapped air stops the flow. Then set the pressure to 1.5 bar."
)


class Forum:
    """Threads written out by a test, dated in days before `end`."""

    def __init__(self, community, end):
        self.community, self.end, self._ids = community, end, count(1)
        self._pending = []

    def ask(
        self, days_ago, title="Why is my radiator cold?", body="It stays cold. Any ideas?", by="asker", **more
    ):
        return self._post(None, by, days_ago, body, title=title, **more)

    def reply(self, question, days_ago, by, body=ANSWER, **more):
        return self._post(question, by, days_ago, body, **more)

    def saved(self, *, stack_exchange=False):
        posts, self._pending = to_table(self._pending), []
        if stack_exchange:
            self.community.import_(
                posts.with_columns(url=pl.format("https://beer.stackexchange.com/q/{}", "id"))
            )
        else:
            self.community.store.add(posts)
        return self.community

    def _post(self, parent, by, days_ago, body, **more):
        id = f"p{next(self._ids)}"
        self._pending.append(Post(id, parent, by, self.end - timedelta(days_ago), body=body, **more))
        return id


@pytest.fixture
def forum(tmp_path):
    """An empty community, with no models."""
    Store(tmp_path / "community").create()
    return Forum(Community(tmp_path / "community"), datetime(2024, 6, 30, 12, 30, tzinfo=UTC))


@pytest.fixture(scope="session")
def fitted_sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    Store(folder).create().add(sample_posts())
    community = Community(folder)
    community.fit(topics=8, threads=1)
    community.health()
    community.store.close()
    return folder


@pytest.fixture
def sample(fitted_sample, tmp_path):
    """A copy of the fitted synthetic sample, where the `cli` fixture finds it."""
    return Community(shutil.copytree(fitted_sample, tmp_path / "community"))


@pytest.fixture
def sample_forum(sample):
    return Forum(sample, sample.now())
