import polars as pl
import pytest

from threadwise import Community
from threadwise.derived.bots import bots_among

NAMES = {"7": "Release Bot", "8": "Ann Talbot", "forum:9": "GreeterBot"}
BOTS = {"7", "forum:9", "discobot", "forum:system", "bot-3"}


@pytest.mark.parametrize("others", [0, 500])
def test_bots_are_told_alike_among_few_users_and_many(tmp_path, others):
    community = Community(tmp_path / "community")
    question = {"created": "2024-01-01", "body": "Why?"}
    community.import_([question | {"id": user, "author": user, "author_name": NAMES[user]} for user in NAMES])
    users = [*BOTS, "8", "abbot", "system:ann", None, *(f"user {number}" for number in range(others))]
    assert bots_among(community.store, pl.Series(users)) == BOTS
