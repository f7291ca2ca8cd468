import os
import shutil
from functools import cache
from pathlib import Path

import polars as pl
import pytest
from hypothesis import settings

from tests.command import run_command, run_installed
from threadwise import Community
from threadwise.posts import conform
from threadwise.text import encoder

# So that no test needs the network, but those that ask for `with_vectors`.
os.environ["THREADWISE_VECTORS"] = "off"
# For the processes that tests start, which share the cores: idle threads would spin on them.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"}
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_SLOWEST = ("tests/web/", "tests/cluster/", "tests/test_docs.py")


def pytest_collection_modifyitems(items):
    """Workers take whole files in turn. With the slowest first, none is left with a long one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(_SLOWEST))


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is not part of the project."""
    folder = Path(os.environ.get("THREADWISE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set THREADWISE_DATA to its folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def real_posts(data):
    """The posts table of a real community, by name."""
    return cache(lambda name: conform(pl.read_parquet(data / "communities" / f"{name}.parquet")))


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    """The folder of the synthetic sample, fitted. It is only ever copied."""
    community = Community(tmp_path_factory.mktemp("fitted") / "sample")
    community.make_sample()
    community.store.close()
    return community.folder


@pytest.fixture(scope="session")
def sample(sample_folder, tmp_path_factory):
    """The fitted synthetic sample, for tests that only read."""
    return Community(shutil.copytree(sample_folder, tmp_path_factory.mktemp("shared") / "sample"))


@pytest.fixture
def with_vectors(monkeypatch):
    """Turns question vectors on, with the real model."""
    monkeypatch.delenv("THREADWISE_VECTORS")
    try:
        encoder.fetch()
    except encoder.NoEncoderError as error:
        pytest.skip(str(error))


@pytest.fixture
def quick_fits(monkeypatch):
    """For tests that fit often and judge no ranking. Training the router is most of a small fit."""
    monkeypatch.setattr("threadwise.routing.live.training._MOST_QUESTIONS", 100)
    monkeypatch.setattr("threadwise.routing.live.waiting._USUAL_EXAMPLES", 30)


@pytest.fixture
def own_sample(sample, tmp_path):
    """A copy of the fitted sample to change."""
    sample.store.close()
    return Community(shutil.copytree(sample.folder, tmp_path / "own-sample"))


@pytest.fixture
def cli(tmp_path):
    """Run the command in a scratch folder. It must succeed, or with `fails=True` fail cleanly.

    It needs a process of its own for a variable that a library reads only when it is imported.
    """

    def run(*arguments, fails=False, stdin=None, own_process=False):
        done = (run_installed if own_process else run_command)(
            list(map(str, arguments)), tmp_path, stdin or ""
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done

    return run
