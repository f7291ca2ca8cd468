import polars as pl

from threadwise import Community
from threadwise.derived.bots import bots_among

NAMES = {"7": "Release Bot", "8": "Ann Talbot", "forum:9": "GreeterBot"}
BOTS = {"7", "forum:9", "discobot", "forum:system", "bot-3"}


def test_bots_are_told_by_their_ids_on_their_own_sites_or_by_their_names(tmp_path):
    community = Community(tmp_path / "community")
    question = {"created": "2024-01-01", "body": "Why?"}
    community.import_([question | {"id": user, "author": user, "author_name": NAMES[user]} for user in NAMES])
    users = [*BOTS, "8", "abbot", "system:ann", None]
    assert bots_among(community.store, pl.Series(users)) == BOTS
