"""Real processes that are killed at seeded random moments, run out of room, or write at once."""

import random
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx2
import polars as pl
import pytest

from threadwise import Community
from threadwise.sources.sample import sample_posts

THREADWISE = Path(sys.executable).with_name("threadwise")
# Repeats its work without end, so that a kill always lands in the midst of some.
REPEATING = """
import itertools, sys
import polars as pl
from threadwise import Community
community = Community(sys.argv[1])
for round in itertools.count(int(sys.argv[2])):
    {work}
    print(round, flush=True)
"""


def killed(work, folder, seed):
    """The last round that was acknowledged."""
    command = [sys.executable, "-c", REPEATING.format(work=work), folder, str(seed * 1000)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.6))
        process.kill()
        return int((first + process.stdout.read()).split()[-1])


def assert_sound(community):
    with community.store._database.reading() as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert len(connection.execute("PRAGMA index_list(posts)").fetchall()) == 5


def cramped(room, *arguments):
    """Run a command for which the disk is full once a file reaches `room` bytes."""
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [THREADWISE, *arguments],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@pytest.fixture
def table(tmp_path):
    sample_posts().write_parquet(tmp_path / "posts.parquet")
    return tmp_path / "posts.parquet"


def test_a_killed_import_is_all_or_nothing(table, tmp_path):
    work = f"community.import_(pl.read_parquet({str(table)!r}).with_columns(score=round))"
    for seed in range(3):
        acknowledged = killed(work, tmp_path / "c", seed)
        community = Community(tmp_path / "c")
        assert set(community.store.posts()["score"]) in ({acknowledged}, {acknowledged + 1})
        assert_sound(community)
    assert community.import_(table).added == 0


def test_a_killed_fit_leaves_models_that_work(own_sample):
    for seed in range(2):
        killed("community.fit(topics=4 + round % 3, sweeps=3, since='2026-05-01')", own_sample.folder, seed)
        assert own_sample.route("How do I start?").users and len(own_sample.topics()) >= 4
    assert own_sample.fit(topics=3, sweeps=2, since="2026-05-01").topics == 3


def test_a_killed_server_has_kept_all_that_it_acknowledged(own_sample, monkeypatch):
    monkeypatch.delenv("THREADWISE_TOKEN", raising=False)
    command = [THREADWISE, "serve", "-C", own_sample.folder, "--port", "0"]
    acknowledged, ids = [], (f"new-{number}" for number in count())
    for seed in range(2):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
            kill = threading.Timer(random.Random(seed).uniform(0, 0.3), server.kill)
            try:
                url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
                client = httpx2.Client(base_url=url, trust_env=False, timeout=60)
                with client, suppress(httpx2.TransportError):
                    for sent, id in enumerate(ids):
                        post = {"id": id, "created": "2020-01-01T10:00:00Z", "title": "Why?"}
                        client.post("/api/posts", json=[post]).raise_for_status()
                        acknowledged.append(id)
                        if not sent:
                            kill.start()
            finally:
                server.kill()
    assert own_sample.store.get(acknowledged).height == len(acknowledged) >= 2
    assert_sound(own_sample)


def test_a_full_disk_is_explained_and_loses_nothing(table, own_sample, tmp_path):
    assert "free space" in cramped(400_000, "import", table, "-C", tmp_path / "c")
    assert Community(tmp_path / "c").import_(table).added == pl.read_parquet(table).height

    topics = own_sample.topics()
    assert "Error" in cramped(
        40_000, "fit", "--topics", "3", "--since", "2026-05-01", "-C", own_sample.folder
    )
    assert own_sample.topics().equals(topics) and not list(own_sample.folder.glob("models/.*"))

    for name in ("out.csv", "out.parquet"):
        (tmp_path / name).write_text("An earlier export")
        cramped(40_000, "export", tmp_path / name, "-C", own_sample.folder)
        assert (tmp_path / name).read_text() == "An earlier export"


def test_two_imports_at_once_into_a_new_folder_both_count(table, tmp_path):
    posts = pl.read_parquet(table)
    posts.with_columns(pl.col("id", "parent_id") + "b").write_parquet(tmp_path / "more.parquet")
    files = [table, tmp_path / "more.parquet"]
    writers = [subprocess.Popen([THREADWISE, "import", file, "-C", tmp_path / "c"]) for file in files]
    assert [writer.wait() for writer in writers] == [0, 0]
    community = Community(tmp_path / "c")
    assert (community.store.posts(["id"]).height, len(community.sources())) == (2 * posts.height, 2)
    assert_sound(community)
