"""A community that can only be read answers as it would otherwise."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

THREADWISE = Path(sys.executable).with_name("threadwise")
# Without this, permissions do not bind root.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.name == "posix" and not os.geteuid() else []


@pytest.fixture
def read_only(tmp_path):
    if os.name != "posix" or (UNPRIVILEGED and not shutil.which("setpriv")):
        pytest.skip("permissions cannot be made to bind here")

    def run(folder, *arguments):
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o555 if path.is_dir() else 0o444)
        command = [*UNPRIVILEGED, THREADWISE, *arguments, "-C", folder]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    yield run
    for path in tmp_path.rglob("*"):
        path.chmod(0o755)


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "search chain",
        "similar chain",
        "recurring",
        "queue",
        "route chain",
        "health",
        "unmarked",
        "export out.csv",
    ],
)
def test_reading_commands_work(own_sample, read_only, cli, command):
    arguments = command.split() + ["--format", "json"] * ("export" not in command)
    done = read_only(own_sample.folder, *arguments)
    assert done.returncode == 0, done.stderr
    assert (done.stdout, done.stderr) == (
        (same := cli(*arguments, "-C", own_sample.folder)).stdout,
        same.stderr,
    )


def test_a_write_is_refused_clearly(own_sample, read_only):
    for arguments in (["queue", "--dismiss", "1"], ["fit"]):
        done = read_only(own_sample.folder, *arguments)
        assert done.returncode == 1 and "permissions" in done.stderr


def test_format_1_is_read_without_being_changed(read_only, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "store" / "format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    before = (tmp_path / "community" / "community.sqlite").read_bytes()
    assert "Named by a test" in read_only(tmp_path / "community", "topics").stdout
    assert (tmp_path / "community" / "community.sqlite").read_bytes() == before
