"""How fast the live router fits, replays and routes, and how that grows with history.

uv run python benchmarks/routing.py [route|tenfold|replay]...
"""

import sys
import time
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from commands import THREADWISE, measure
from real_data import real_posts

from threadwise.community import Community
from threadwise.posts import IS_QUESTION, Post, to_table
from threadwise.store.database import Store

QUESTIONS, COLD_RUNS = 1_000, 5


def stored(folder: Path, posts: pl.DataFrame) -> Community:
    Store(folder).create().add(posts)
    return Community(folder)


def seconds_of(function, *arguments, **options) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def command(folder: Path, *arguments: str) -> float:
    return measure(THREADWISE, *arguments, "-C", folder).seconds


def time_routing(folder: Path, posts: pl.DataFrame) -> None:
    """Through the facade: reasons, links and similar questions included."""
    community = stored(folder, posts)
    print(f"{posts.height:,} posts, fitted in {command(folder, 'fit'):.1f} s")
    asked = posts.filter(IS_QUESTION).sort("created").tail(QUESTIONS).select("id", "title", "tags").rows()
    community.route("warming up")
    for statuses in ("to be judged", "known"):
        warm = [seconds_of(community.route, title, tags=tags) for _, title, tags in asked]
        median, high = np.percentile(warm, [50, 95]) * 1e3
        print(f"  warm route, similar threads' statuses {statuses}: {median:.2f} ms, 95% {high:.2f} ms")
    cold = [command(folder, "route", title) for _, title, _ in asked[:COLD_RUNS]]
    print(f"  cold command line: median {np.median(cold):.2f} s")
    following = []
    for id, title, tags in asked[-50:]:
        reply = Post(f"reply to {id}", id, "newcomer", community.now() + timedelta(minutes=1), body=title)
        community.store.add(to_table([reply]))
        following.append(seconds_of(community.route, title, tags=tags))
    print(f"  first route after a new reply: median {np.median(following) * 1e3:.1f} ms")


def route(folder: Path) -> None:
    time_routing(folder, real_posts("physics"))


def tenfold(folder: Path) -> None:
    """Ten copies of physics, one after another, each with users of its own."""
    copies = [
        real_posts("physics").with_columns(
            pl.col("id", "parent_id", "author") + f"-{copy}", pl.col("created") - timedelta(731 * copy)
        )
        for copy in range(10)
    ]
    time_routing(folder, pl.concat(copies))


def replay(folder: Path) -> None:
    stored(folder, real_posts("physics"))
    seconds = command(folder, "evaluate", "routing", "--split", "2016-07-01", "--method", "live")
    print(f"evaluate routing on physics from 2016-07-01, training included: {seconds:.1f} s")


PARTS = {part.__name__: part for part in (route, tenfold, replay)}
for name in sys.argv[1:] or PARTS:
    with TemporaryDirectory() as scratch:
        PARTS[name](Path(scratch) / "community")
