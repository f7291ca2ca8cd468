"""Reading words and refitting beside the released version, and a fresh fit beside tomotopy, on real text.

uv run python benchmarks/fitting.py [words|refit|fresh]...

Each figure is the median of three runs. Fits are whole commands, start-up included.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from commands import THREADWISE, measure
from peer_lda import fit_lda
from real_data import community_file, real_posts
from release import COMMIT, released_command, released_python

from threadwise.posts import in_threads
from threadwise.topics.corpus import Corpus

RUNS = 3
# Both versions run this. A fit loads its kernels whatever it reads, so that is left out.
READ_WORDS = f"""
import statistics, sys, timeit, polars
from threadwise.posts import conform, in_threads
from threadwise.topics.corpus import Corpus
posts = in_threads(conform(polars.read_parquet(sys.argv[1])))
Corpus.learn(posts.head(100))
print(statistics.median(timeit.repeat(lambda: Corpus.learn(posts), number=1, repeat={RUNS})))
"""


def compare(what: str, ours: float, theirs: float, peer: str = COMMIT) -> None:
    print(f"{what:44}{ours:6.2f} s, {peer} {theirs:6.2f} s: {theirs / ours:4.1f} times as fast", flush=True)


def words(scratch: Path) -> None:
    for name in ("onstartups", "urho3d", "redash"):
        seconds = [
            float(subprocess.check_output([python, "-c", READ_WORDS, community_file(name)]))
            for python in (sys.executable, released_python())
        ]
        compare(f"markup to bags, {name}", *seconds)


def seconds_to_fit(command: Path, folder: Path, *options: str) -> float:
    """Each run is on a copy of the folder as it is now."""
    seconds = []
    for _ in range(RUNS):
        copy = shutil.copytree(folder, folder.with_name("copy"))
        seconds.append(measure(command, "fit", "-C", copy, *options).seconds)
        shutil.rmtree(copy)
    return median(seconds)


def refit(scratch: Path) -> None:
    for name in ("onstartups", "urho3d"):
        posts, file, seconds = (
            real_posts(name).sort("created", maintain_order=True),
            scratch / "posts.parquet",
            [],
        )
        for command in (THREADWISE, released_command()):
            folder = scratch / f"{name}-{len(seconds)}"
            posts.head(round(posts.height / 1.01)).write_parquet(file)
            measure(command, "import", file, "-C", folder)
            measure(command, "fit", "-C", folder)
            posts.write_parquet(file)
            measure(command, "import", file, "-C", folder)
            seconds.append(seconds_to_fit(command, folder))
        compare(f"a refit after 1% more posts, {name}", *seconds)


def fresh(scratch: Path) -> None:
    """The peer's time is that of its sweeps alone, on the words that we read."""
    for name in ("onstartups", "urho3d"):
        folder = scratch / name
        measure(THREADWISE, "import", community_file(name), "-C", folder)
        measure(THREADWISE, "fit", "-C", folder)
        peer = fit_lda(Corpus.learn(in_threads(real_posts(name))).words, 30, 400, workers=2)[1]
        compare(f"fit --fresh, {name}", seconds_to_fit(THREADWISE, folder, "--fresh"), peer, "tomotopy")
        shutil.rmtree(folder / "words")
        compare(
            "  with its words not yet read", seconds_to_fit(THREADWISE, folder, "--fresh"), peer, "tomotopy"
        )


PARTS = {part.__name__: part for part in (words, refit, fresh)}
for chosen in sys.argv[1:] or PARTS:
    with TemporaryDirectory() as temporary:
        PARTS[chosen](Path(temporary))
