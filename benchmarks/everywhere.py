"""Every feature through Python, the command line and HTTP, on real communities and on odd shapes.

uv run python benchmarks/everywhere.py [INPUT ...] [--only PART_OR_FEATURE ...]

The inputs are small and large or, if named, long-thread, busy-user, many-tags and many-topics. The parts are
reading, changing and evaluating. The command line goes first and starts cold, so it also builds whatever is
saved on first use. Python and HTTP give their first call, then the median of later ones.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx2
import polars as pl
from commands import THREADWISE, measure, serving
from features import PARTS, Feature, missing
from large_dump import spelled, write_dump
from real_data import DATA, community_file

from threadwise import Community
from threadwise.posts import IS_QUESTION
from threadwise.sources.recognise import read_posts
from threadwise.web.access import Secrets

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


def milliseconds(call, *arguments) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def first_and_later(once: bool, call, *arguments) -> str:
    first, *later = (milliseconds(call, *arguments) for _ in range(1 if once else 3))
    return f"{first:9,.0f}" + (f"{median(later):9,.1f}" if later else "")


def cold(command: list, folder: Path) -> str:
    named = [] if "-C" in command or command[0] == "extract" else ["-C", folder]
    return f"{measure(THREADWISE, *command, *named).seconds * 1000:,.0f}"


def show(name: str, python: str = "", command: str = "", http: str = "") -> None:
    print(f"  {name:20}{command:>14}  {python:18}{http}", flush=True)


def locally(feature: Feature, folder: Path) -> dict[str, str]:
    command = feature.command() if callable(feature.command) else feature.command
    return {
        "command": cold(command, folder) if command else "",
        "python": first_and_later(feature.once, feature.call, Community(folder)),
    }


def over_http(feature: Feature, client: httpx2.Client) -> str:
    def send() -> None:
        request = feature.request
        method, address, body = request() if callable(request) else ("GET", request, None)
        client.request(method, address, json=body).raise_for_status()

    return first_and_later(feature.once, send) if feature.request else ""


def prepare(name: str, scratch: Path) -> Path:
    """Import and fit on the command line, and import and refit in Python."""
    if name in REAL:
        source, options = REAL[name](), {}
    else:
        reshape, options = SHAPES[name]
        reshape(read_posts(write_dump(40_000, scratch))).write_parquet(source := scratch / "posts.parquet")
    folder = scratch / "community"
    flags = [part for option, value in options.items() for part in (f"--{option}", value)]
    importing = first_and_later(True, Community(scratch / "imported").import_, source)
    show("import", importing, cold(["import", source], folder))
    show("fit", command=cold(["fit", *flags], folder))
    show("refit", first_and_later(True, (community := Community(folder)).refit))
    community.store.close()
    return folder


def run(name: str, only: list[str], scratch: Path) -> None:
    print(f"{name:22}{'command line':>14}{'Python':>20}{'HTTP':>18}  (ms)")
    folder, names, timed = prepare(name, scratch), set(), []
    # The server comes last and has a copy, so that its background work neither slows nor serves the others.
    served = shutil.copytree(folder, scratch / "served")
    for part, features_of in PARTS.items():
        for title, feature in features_of(Community(folder), scratch).items():
            names.add(title)
            if not only or {part, title} & {*only}:
                timed.append((title, feature, locally(feature, folder)))
    started = time.perf_counter()
    with serving(served) as url:
        headers = {"Origin": url, "Authorization": f"Bearer {Secrets.from_environment().token}"}
        with httpx2.Client(base_url=url, headers=headers, timeout=300, trust_env=False) as client:
            client.get("/api/status").raise_for_status()
            show("serve", command=f"{1000 * (time.perf_counter() - started):,.0f}")
            for title, feature, times in timed:
                show(title, **times, http=over_http(feature, client))
    if lacking := missing(names) | {*only} - names - {*PARTS}:
        raise SystemExit(f"There is no feature for: {', '.join(sorted(lacking))}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="*", default=[*REAL], metavar="INPUT")
    parser.add_argument("--only", nargs="+", default=[], metavar="PART_OR_FEATURE")
    options = parser.parse_args()
    for name in options.inputs:
        with tempfile.TemporaryDirectory() as scratch:
            run(name, options.only, Path(scratch))


if __name__ == "__main__":
    main()
