import pytest

from threadwise.sources.sync import rotation


@pytest.fixture
def no_rotation(monkeypatch):
    """A sync then fetches only the threads that its lists show to have changed."""
    monkeypatch.setattr(rotation, "NEWEST", 0)
    monkeypatch.setattr(rotation, "MOST", 0)
