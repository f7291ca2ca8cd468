"""Running the installed command, and measuring its time and memory."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

THREADWISE = Path(sys.executable).with_name("threadwise")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: object) -> Cost:
    """The wall time and peak resident memory of a command, which must succeed."""
    with tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=messages
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            messages.seek(0)
            raise SystemExit(f"{command} failed: {messages.read().decode()}")
    return Cost(seconds, megabytes(usage))


def megabytes(usage: resource.struct_rusage) -> float:
    # macOS counts bytes, and Linux kilobytes.
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """The address of a server on loopback. It is then killed, with no chance to tidy up."""
    arguments = [THREADWISE, "serve", "-C", folder, "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = server.stderr.readline()
            if not (url := re.search(r"http://127\.0\.0\.1:\d+", said)):
                raise SystemExit(said + server.stderr.read())
            yield url[0]
        finally:
            server.kill()


def wait_for_indexes(client) -> None:
    """Until the server has built what it builds as it starts."""
    asked = {"text": "How fast?"}
    while client.post("/api/similar", json=asked).raise_for_status().json()["words_only"] == "not_yet":
        time.sleep(5)
    for path in ("/api/search?q=fast", "/api/recurring", "/api/threads?status=open"):
        client.get(path).raise_for_status()
