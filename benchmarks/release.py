"""The released Threadwise, installed beside this one so that both are timed in one run."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

COMMIT = "acacd78"


@cache
def released_python() -> Path:
    """It is taken from this checkout's history, with the versions of its own lock file. That needs uv."""
    folder = user_cache_path("threadwise-benchmarks") / COMMIT
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "uv.lock").exists():
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    subprocess.run(["uv", "sync", "--quiet", "--locked", "--python", sys.executable], cwd=folder, check=True)
    return folder / ".venv" / "bin" / "python"


def released_command() -> Path:
    return released_python().with_name("threadwise")
