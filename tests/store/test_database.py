import gzip
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from threadwise import ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.store.database import FILE_NAME, Store

WHEN = datetime(2020, 1, 1, 10, tzinfo=UTC)
QUESTION = Post("1", None, "a", WHEN, 2, title="Why?", body="Say why.", tags=["x"], author_name="Ay")
REPLY = Post("2", "1", "b", WHEN, body="Because.", is_answer=False)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path).create()
    store.add(to_table([QUESTION, REPLY]))
    return store


def test_changes_tell_additions_edits_and_deletions(store):
    with store.snapshot():
        store.add(to_table([QUESTION._replace(body="Edited."), REPLY._replace(id="3")]))
        store.delete(["2"])
        assert store.posts(["id"])["id"].to_list() == ["1", "2"]
    changes = store.changes(1)
    assert (changes.posts["id"].to_list(), changes.deleted, changes.threads) == (["1", "3"], ["2"], ["1"])
    assert store.changes(2).threads == ["1"] and not store.changes(store.last_change())


def test_a_transaction_reads_its_own_writes_and_is_undone_whole(store):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        store.delete(["2"])
        store.users.exclude("a")
        assert store.posts().height == 1 and Store(store.folder).posts().height == 2
        raise KeyboardInterrupt
    assert store.posts().height == 2 and not store.users.excluded()


def test_a_reimport_keeps_labels_and_the_columns_that_it_lacks(store):
    store.decisions.label("2", True)
    store.add(to_table([REPLY]))
    store.add(to_table([QUESTION._replace(score=9)]).select("id", "created", "score"))
    assert store.posts().equals(to_table([QUESTION._replace(score=9), REPLY._replace(is_answer=True)]))


def test_another_post_with_the_same_id_is_refused_whole(store):
    other = Post("1", None, "a", WHEN.replace(year=2021), title="Other", body="Another site's.")
    with pytest.raises(ThreadwiseError, match="different sites"):
        store.add(to_table([REPLY._replace(id="9"), other]))
    assert store.posts().equals(to_table([QUESTION, REPLY]))


def test_a_first_import_that_fails_late_leaves_the_indexes(tmp_path):
    store = Store(tmp_path).create()
    many = [QUESTION._replace(id=str(number)) for number in range(25_000)]
    with pytest.raises(ThreadwiseError, match="different"):
        store.add(to_table([*many, QUESTION._replace(created=WHEN.replace(year=2021), body="Other")]))
    indexes = store._database.rows("SELECT sql FROM sqlite_master WHERE type = 'index' ORDER BY name")
    assert store.add(to_table(many)).added == 25_000
    assert store._database.rows("SELECT sql FROM sqlite_master WHERE type = 'index' ORDER BY name") == indexes
    assert len(store._database.rows("PRAGMA index_list(posts)")) == 5


def test_replies_to_replies_move_under_the_question_and_a_ring_of_them_ends(store):
    chain = [REPLY._replace(id=str(number), parent_id=str(number - 1)) for number in range(300, 2, -1)]
    ring = [REPLY._replace(id=id, parent_id=parent) for id, parent in ("ab", "bc", "ca", "dd")]
    store.add(to_table([*chain, *ring]))
    assert store.threads(["1"]).height == 300


def test_writers_at_once_lose_nothing(tmp_path):
    def write(number):
        Store(tmp_path).create().add(to_table([QUESTION._replace(id=str(number))]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(12)))
    assert Store(tmp_path).counts().questions == 12


def test_a_killed_import_changes_nothing(store, tmp_path):
    script = """
import os, sys
from threadwise.sources.protocol import Batch
from threadwise.store.database import Pull, Store, Tally
store = Store(sys.argv[1])
class Dying:
    site = None
    def batches(self, cursor):
        yield Batch(store.posts().with_columns(score=5))
        os._exit(9)
store.pull([Pull("dying", Dying())], Tally())
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert store.add(to_table([QUESTION, REPLY])).unchanged == 2


def test_a_full_disk_is_explained_and_changes_nothing(store):
    with store._database.transaction() as connection:
        connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(ThreadwiseError, match="free space"):
        store.add(to_table([REPLY._replace(id="3", body="x" * 500_000)]))
    assert store.posts().height == 2


def test_a_newer_or_damaged_store_is_explained(store, tmp_path):
    store.close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(ThreadwiseError, match="Upgrade"):
        Store(tmp_path).posts()
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(ThreadwiseError, match="damaged"):
        Store(tmp_path).posts()


def test_a_store_of_format_1_always_opens(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(
        gzip.decompress(Path(__file__).with_name("format_1.sqlite.gz").read_bytes())
    )
    store = Store(tmp_path)
    assert store.posts().equals(to_table([QUESTION, REPLY._replace(is_answer=True)]))
    assert (store.users.excluded(), store.users.find("ay")) == ({"b"}, "a")
