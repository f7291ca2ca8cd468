"""Against a real scheduler and worker processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

import threadwise
from threadwise import Community, ThreadwiseError, progress
from threadwise.cluster import connection
from threadwise.cluster.worker_shard import Changes
from threadwise.sources.sample import sample_posts
from threadwise.store import checkpoints, kept_words
from threadwise.store.database import Store
from threadwise.topics.kernels.bag_terms import Counts

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")

# More topics than the sample has subjects, so that posts keep moving.
SETTINGS = {"topics": 20, "seed": 3}
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
pytestmark = pytest.mark.usefixtures("quick_fits")


class Cluster:
    def __init__(self, folder):
        self.processes, file = [], folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count, **environment):
        arguments = ["worker", self.address, "--nthreads", "1", "--no-nanny"]
        workers = [self._start(*arguments, **environment) for _ in range(count)]
        with distributed.Client(self.address) as client:
            client.wait_for_workers(count, timeout=60)
        return workers

    def _start(self, *arguments, **environment):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        self.processes.append(
            subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    Store(folder).create().add(sample_posts().head(1_500))
    community = Community(folder)
    community.fit(**SETTINGS)
    community.store.close()
    return community


@pytest.fixture
def community(local, tmp_path, monkeypatch):
    """A copy of `local` that has another model, and whose text is read in many batches and lies in files."""
    shutil.copytree(local.folder, tmp_path / "copy")
    monkeypatch.setattr(kept_words, "POSITIONS_A_FILE", 100)
    monkeypatch.setattr("threadwise.text.spool.MOST_HELD_BYTES", 5_000)
    copy = Community(tmp_path / "copy")
    copy.fit(topics=2)
    shutil.rmtree(copy.folder / "words")
    return copy


@contextmanager
def interrupting(task, step, act):
    """Call `act` once that many steps of that task are done."""
    done = []

    @contextmanager
    def reporter(description, total):
        def advance(steps):
            if description == task:
                done.append(steps)
                if len(done) == step:
                    act()

        yield advance

    token = progress.reporter.set(reporter)
    try:
        yield
    finally:
        progress.reporter.reset(token)
        assert len(done) >= step


def assert_same_model(one, other):
    for table in ("topic-word", "user-topic"):
        assert one.distribution(table).equals(other.distribution(table))


def test_the_model_is_the_local_one_even_when_workers_are_killed(cluster, community, local):
    workers = cluster.add_workers(2)
    community.fit(cluster=cluster.address, **SETTINGS)
    assert_same_model(community, local)

    with interrupting("Fitting topics", 4, workers[0].kill):
        community.fit(cluster=cluster.address, fresh=True, **SETTINGS)
    assert_same_model(community, local)

    cluster.add_workers(2)
    shutil.rmtree(community.folder / "words")
    with interrupting("Reading words", 2, workers[1].kill):
        community.fit(cluster=cluster.address, fresh=True, **SETTINGS)
    assert_same_model(community, local)

    here = Community(shutil.copytree(local.folder, community.folder.with_name("here")))
    for one, where in ((community, cluster.address), (here, None)):
        one.store.add(sample_posts().head(1_700))
        assert one.fit(cluster=where, **SETTINGS).start == "continued"
    assert_same_model(community, here)


def test_a_fit_resumes_after_its_scheduler_is_lost(cluster, community, local, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_APART", 0)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)
    cluster.add_workers(1)
    with (
        interrupting("Fitting topics", 13, cluster.scheduler.kill),
        pytest.raises(ThreadwiseError, match="cluster failed"),
    ):
        community.fit(cluster=cluster.address, **SETTINGS)
    assert community.topics().height == 2
    assert community.fit(**SETTINGS).notes[0] == "Resumed an interrupted fit after sweep 10."
    assert_same_model(community, local)
    assert not (community.folder / checkpoints.FILE_NAME).exists()


def test_a_checkpoint_of_other_settings_is_ignored(community, local, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_APART", 0)
    with interrupting("Fitting topics", 12, sys.exit), pytest.raises(SystemExit):
        community.fit(topics=20, seed=4)
    assert (community.folder / checkpoints.FILE_NAME).exists()
    community.fit(**SETTINGS)
    assert_same_model(community, local)


def test_a_worker_with_other_code_is_refused(cluster, community, tmp_path):
    other = shutil.copytree(Path(threadwise.__file__).parent, tmp_path / "other" / "threadwise")
    (other / "topics" / "extra.py").write_text("CHANGED = True\n")
    cluster.add_workers(1, PYTHONPATH=str(other.parent))
    with pytest.raises(ThreadwiseError, match="Install the same version on every worker"):
        community.fit(cluster=cluster.address)
    assert community.topics().height == 2


def test_an_unreachable_scheduler_is_named(community, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ThreadwiseError, match=r"No Dask scheduler answers at tcp://127\.0\.0\.1"):
            community.fit(cluster=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert community.topics().height == 2


def test_local_workers_from_the_command_line(cli, community, local):
    cli("fit", "-C", community.folder, "--cluster", "local:2", "--topics", 20, "--seed", 3)
    assert_same_model(community, local)
    assert "local:N" in cli("fit", "-C", community.folder, "--cluster", "local:many", fails=True).stderr


def test_backtests_spread_over_the_cluster_give_the_same_figures(cluster, local):
    cluster.add_workers(2)
    options = {"methods": ["ttea-act", "lda", "bm25"], "runs": 2}
    here, there = (local.evaluate_routing(**options, cluster=address) for address in (None, cluster.address))
    assert there.figures.drop("fit_seconds").equals(here.figures.drop("fit_seconds"))
    here, there = (
        local.evaluate_topics(["ttea", "uqa"], cluster=address) for address in (None, cluster.address)
    )
    assert there.drop("fit_seconds").equals(here.drop("fit_seconds"))


@given(arrays(np.int16, (2, 3, 32)))
def test_changes_carry_counts_exactly(tables):
    old, new = (Counts(table, table[:1].copy(), None, None, 32) for table in tables.astype(np.int32))
    sent = old.items.copy()
    Changes.since(sent, new).apply(old)
    assert np.array_equal(old.items, new.items)
    assert np.array_equal(sent, new.items)
    assert np.array_equal(old.totals, new.totals)
