"""Every feature through Python, the command line and HTTP, on real communities and on odd shapes.

uv run python benchmarks/everywhere.py [small large long-thread busy-user many-tags many-topics]

Python and HTTP give the first call, then the median of later ones. The command line starts cold.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx2
import polars as pl
from commands import THREADWISE, measure, serving
from large_dump import spelled, write_dump
from real_data import DATA, community_file

from threadwise import Community
from threadwise.posts import IS_QUESTION
from threadwise.sources.recognise import read_posts

ROW = pl.int_range(pl.len())
# Each is a change to 40,000 synthetic posts, and the options of its fit.
SHAPES = {
    "long-thread": (
        lambda posts: posts.with_columns(
            parent_id=pl.when(~IS_QUESTION, (~IS_QUESTION).cum_sum() <= 10_000)
            .then(pl.lit("1"))
            .otherwise("parent_id")
        ),
        {},
    ),
    "busy-user": (
        lambda posts: posts.with_columns(
            author=pl.when(ROW % 2 == 1).then(pl.lit("busy")).otherwise("author")
        ),
        {},
    ),
    "many-tags": (
        lambda posts: posts.with_columns(
            tags=pl.concat_list(
                pl.lit(spelled(50_000)).gather((IS_QUESTION.cum_sum() * 4 + n) % 50_000) for n in range(4)
            )
        ),
        {},
    ),
    "many-topics": (lambda posts: posts, {"topics": 300}),
}
REAL = {
    "small": lambda: DATA / "dumps" / "beer.stackexchange.com.7z",
    "large": lambda: community_file("urho3d"),
}


def features(community: Community, scratch: Path) -> dict:
    """Each as a call, a command and an address, on the community's busiest user and longest thread."""
    posts = community.store.posts(["id", "parent_id", "author", "title"])
    user, thread = (posts[name].drop_nulls().mode().min() for name in ("author", "parent_id"))
    text, out, report = posts["title"].drop_nulls()[-1], scratch / "out.parquet", scratch / "report.html"
    return {
        "status": (lambda c: c.status(), ["status"], "/api/status"),
        "topics": (lambda c: c.topics(), ["topics"], "/api/topics"),
        "one topic": (lambda c: c.topic(1), ["topics", 1], "/api/topics/1"),
        "trends": (lambda c: c.trends(), ["trends"], "/api/trends"),
        "user": (lambda c: c.user(user), ["user", user], f"/api/users/{user}"),
        "route": (lambda c: c.route(text), ["route", text], httpx2.URL("/api/route", params={"text": text})),
        "route ttea-act": (
            lambda c: c.route(text, method="ttea-act"),
            ["route", text, "--method", "ttea-act"],
            None,
        ),
        "experts": (lambda c: c.experts(topic=1), ["experts", "--topic", 1], "/api/experts?topic=1"),
        "sort": (lambda c: c.sort(thread), ["sort", thread], f"/api/sort?thread={thread}"),
        "queue": (lambda c: c.queue(), ["queue"], "/api/queue"),
        "roster": (lambda c: c.roster(), ["roster", "--format", "json"], "/api/roster"),
        "proposals": (lambda c: c.roster_proposals(), ["roster", "--propose"], "/api/proposals"),
        "impact": (lambda c: c.impact(), ["impact"], "/api/impact"),
        "notify": (lambda c: c.notify(), ["notify"], None),
        "health": (lambda c: c.health(), ["health"], "/api/health"),
        "unmarked": (lambda c: c.unmarked_solutions(20), ["unmarked"], "/threads/solved"),
        "export": (lambda c: c.export(out), ["export", out], None),
        "report": (None, ["report", report], None),
        "overview page": (None, None, "/"),
    }


def milliseconds(call, *arguments) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def first_and_later(call, *arguments) -> str:
    first, *later = (milliseconds(call, *arguments) for _ in range(4))
    return f"{first:9,.0f}{median(later):9,.1f}"


def run(name: str, scratch: Path) -> None:
    if name in REAL:
        source, options = REAL[name](), {}
    else:
        reshape, options = SHAPES[name]
        reshape(read_posts(write_dump(40_000, scratch))).write_parquet(source := scratch / "posts.parquet")
    folder = scratch / "community"
    print(f"{name:18}{'Python':>18}{'command line':>14}{'HTTP':>18}  (ms)")
    flags = [part for option, value in options.items() for part in (f"--{option}", value)]
    for command in (["import", source], ["fit", *flags]):
        print(
            f"  {command[0]:34}{measure(THREADWISE, *command, '-C', folder).seconds * 1000:14,.0f}",
            flush=True,
        )
    rows = {}
    for feature, (call, command, _) in (wanted := features(Community(folder), scratch)).items():
        cold = f"{measure(THREADWISE, *command, '-C', folder).seconds * 1000:,.0f}" if command else ""
        rows[feature] = f"{first_and_later(call, Community(folder)) if call else '':18}{cold:>14}"
    with serving(folder) as url, httpx2.Client(base_url=url, timeout=300, trust_env=False) as client:
        for feature, (_, _, address) in wanted.items():
            http = (
                first_and_later(lambda address: client.get(address).raise_for_status(), address)
                if address
                else ""
            )
            print(f"  {feature:16}{rows[feature]}{http}", flush=True)


for name in sys.argv[1:] or [*REAL, *SHAPES]:
    with tempfile.TemporaryDirectory() as scratch:
        run(name, Path(scratch))
