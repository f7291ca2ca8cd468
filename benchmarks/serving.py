"""How many suggestions a second the server gives while posts are being added.

    python benchmarks/serving.py [COMMUNITY]

The newest posts are held back from the fit. Their questions are then routed, over and over, while the
posts themselves are added one a request: first as the server starts, then once it has built its indexes.
It fails if a request fails or an acknowledged post is not stored.
"""

import argparse
import asyncio
import json
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import numpy as np
from commands import serving, wait_for_indexes
from real_data import real_posts

from threadwise.community import Community
from threadwise.posts import IS_QUESTION
from threadwise.store.database import Store
from threadwise.web.access import Secrets

HELD_BACK = 3_000


class Connection:
    """The least HTTP that will do: a full client would take a good part of the processor from the server."""

    def __init__(self, reader, writer, statuses):
        self.reader, self.writer, self.statuses = reader, writer, statuses
        self.token = Secrets.from_environment().token

    async def post(self, path, body):
        """The seconds that it took, and whether it succeeded."""
        started = time.perf_counter()
        head = (
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.writer.write(head.encode() + body)
        head = await self.reader.readuntil(b"\r\n\r\n")
        await self.reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        status = int(head.split()[1])
        self.statuses[status] += 1
        return time.perf_counter() - started, status == 200


async def load(port, posts, options):
    statuses, waits, acknowledged = Counter(), [], []
    questions = cycle(
        json.dumps({"text": f"{title or ''}\n{body or ''}", "tags": tags, "asker": author}).encode()
        for title, body, tags, author in posts.filter(IS_QUESTION)["title", "body", "tags", "author"].rows()
    )
    writer, *readers = [
        Connection(*await asyncio.open_connection("127.0.0.1", port), statuses)
        for _ in range(options.clients + 1)
    ]
    await writer.post("/api/route", next(questions))
    started = time.perf_counter()
    end = started + options.seconds

    async def ask(connection):
        while time.perf_counter() < end:
            waits.append((await connection.post("/api/route", next(questions)))[0])

    async def add():
        for place, post in enumerate(posts.iter_rows(named=True)):
            await asyncio.sleep(started + place / options.posts_per_second - time.perf_counter())
            if time.perf_counter() > end:
                return
            if (await writer.post("/api/posts", json.dumps([post], default=str).encode()))[1]:
                acknowledged.append(post["id"])

    await asyncio.gather(add(), *map(ask, readers))
    return statuses, waits, acknowledged, time.perf_counter() - started


def under_load(when, url, posts, options):
    """The ids of the posts that were acknowledged, and how many requests failed."""
    statuses, waits, acknowledged, seconds = asyncio.run(load(urlsplit(url).port, posts, options))
    median, slow, slowest = np.percentile(waits, [50, 99, 100]) * 1000
    print(f"{when}: {len(waits) / seconds:.0f} suggestions a second for {options.clients} clients")
    print(f"  waits: median {median:.1f} ms, 99th percentile {slow:.1f} ms, longest {slowest:.0f} ms")
    return acknowledged, statuses.total() - statuses[200]


def measure(folder, posts, options):
    half, headers = posts.height // 2, {"Authorization": f"Bearer {Secrets.from_environment().token}"}
    # The server is killed at the end, so only what was on disk when acknowledged is found.
    with serving(folder) as url:
        early, early_errors = under_load("While it builds its indexes", url, posts.head(half), options)
        with httpx2.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as client:
            wait_for_indexes(client)
        late, late_errors = under_load("Once they are built", url, posts.slice(half), options)
    acknowledged, errors = early + late, early_errors + late_errors
    lost = len(acknowledged) - Store(folder).get(acknowledged, ["id"]).height
    print(f"{len(acknowledged)} posts acknowledged, {lost} lost, {errors} errors")
    return errors + lost


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("community", nargs="?", default="physics")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--posts-per-second", type=float, default=5)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the fit for the next run.")
    options = parser.parse_args()
    posts = real_posts(options.community).sort("created", maintain_order=True)
    held = min(HELD_BACK, posts.height // 10)
    with tempfile.TemporaryDirectory() as scratch:
        fitted = Community(options.keep or Path(scratch) / "fitted")
        if not fitted.is_fitted():
            fitted.import_(posts.head(-held))
            fitted.fit()
        fitted.store.close()
        folder = shutil.copytree(fitted.folder, Path(scratch) / "served")
        sys.exit(bool(measure(folder, posts.tail(held), options)))


if __name__ == "__main__":
    main()
