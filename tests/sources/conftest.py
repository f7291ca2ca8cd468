import json

import polars as pl
import pytest

from threadwise import Community
from threadwise.sources.sync import rotation


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a JSON value to a file of this name, and give its path."""

    def written(name, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return written


@pytest.fixture
def community(tmp_path_factory):
    return Community(tmp_path_factory.mktemp("community") / "new")


@pytest.fixture
def imported(community, tmp_path_factory):
    """Import these sources, and give all the community's posts, oldest first."""

    def posts(*sources, **options):
        community.import_(*sources, **options)
        community.export(out := tmp_path_factory.mktemp("export") / "posts.parquet")
        return pl.read_parquet(out).sort("created", "id")

    return posts


@pytest.fixture
def no_rotation(monkeypatch):
    """A sync then fetches only the threads that its lists show to have changed."""
    monkeypatch.setattr(rotation, "NEWEST", 0)
    monkeypatch.setattr(rotation, "MOST", 0)
