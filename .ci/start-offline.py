"""Run the installed `start` with the network gone: before the sentence model was ever fetched, and after.

Usage: ENVIRONMENT/bin/python start-offline.py POSTS, in a scratch folder.
"""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

# Only a hang takes so long. Hugging Face's client, left to itself, goes on trying for longer.
PATIENCE_SECONDS = 120
THREADWISE = str(Path(sys.executable).with_name("threadwise"))
ONLINE = {**os.environ, "HF_HOME": str(Path("models").resolve()), "THREADWISE_VECTORS": "on"}


@contextmanager
def started(environment: dict[str, str], *arguments: str) -> Iterator[tuple[str, str]]:
    """The dashboard's address, and what was printed before it."""
    log, deadline = Path("start.log"), time.monotonic() + PATIENCE_SECONDS
    command = [THREADWISE, "start", *arguments, "-C", "offline", "--no-browser"]
    with log.open("w") as out, subprocess.Popen(command, env=environment, stdout=out, stderr=out) as server:
        try:
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield address[0], " ".join(log.read_text().split())
        finally:
            server.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()


def ask(url: str, payload: object = None) -> str:
    body = json.dumps(payload).encode() if payload else None
    request = Request(url, body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS) as response:
        return str(response.read().decode())


def words_only_because(address: str) -> str | None:
    assert "Overview" in ask(address)
    reason: str | None = json.loads(ask(f"{address}/api/similar", {"text": "Why?"}))["words_only"]
    return reason


def main(posts: str) -> None:
    # Every request goes to a proxy that refuses it: a port that is held here, and not listened on.
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{nowhere.getsockname()[1]}"
        offline = {name: value for name, value in ONLINE.items() if not name.lower().endswith("_proxy")}
        offline |= {"http_proxy": proxy, "https_proxy": proxy}

        with started(offline, posts) as (address, printed):
            assert "by words alone" in printed and "Check the connection" in printed, printed
            assert words_only_because(address) == "no_model"
        print("Without the network or the model, start says so and serves.")

        fetch = [sys.executable, "-c", "from threadwise.text import encoder; encoder.fetch()"]
        has_model = subprocess.run(fetch, env=ONLINE, capture_output=True, check=False).returncode == 0
        with started(offline) as (address, _):
            assert words_only_because(address) == (None if has_model else "no_model")
        print(f"It starts again without the network, {'using' if has_model else 'still without'} the model.")


main(sys.argv[1])
