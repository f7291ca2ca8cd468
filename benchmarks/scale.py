"""Time and peak memory of import, fit, refit and the read commands on synthetic dumps, beside the release.

uv run --extra cluster python benchmarks/scale.py [SMALL LARGE]

The default sizes are 40,000 and 5,000,000 posts, which take about 15 GB of the temporary folder. The release
starts every fit from nothing, so its first fit stands for its refit too.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from commands import THREADWISE, Cost, measure, megabytes
from release import COMMIT, released_command

DAILY = ["status", "queue", "health", "unmarked"]
OTHERS = ["topics", "topics 1", "trends", "user 121", "route babi", "experts --topic 1", "sort 1"]
SITE = "large.stackexchange.com"


def fit_in_stages(folder: str, out: str, cluster: str | None = None) -> None:
    """Fit, and write the seconds of each stage that reports progress, and this process's peak memory."""
    from threadwise import Community, progress

    seconds = Counter()

    @contextmanager
    def timed(description, total):
        started = time.perf_counter()
        yield lambda steps: None
        seconds[description] += time.perf_counter() - started

    progress.reporter.set(timed)
    report = Community(folder).fit(vectors=False, cluster=cluster, fresh=bool(cluster))
    own = megabytes(resource.getrusage(resource.RUSAGE_SELF))
    Path(out).write_text(json.dumps({"seconds": seconds, "sweeps": report.sweeps, "megabytes": own}))


def fit_costs(name: str, folder: Path, *cluster: str) -> dict[str, Cost]:
    stages = folder.with_name("stages.json")
    whole = measure(sys.executable, __file__, "--fit", folder, stages, *cluster)
    fit = json.loads(stages.read_text())
    print(f"  {name}: {fit['sweeps']} sweeps", flush=True)
    parts = {f"  {name}: {stage.lower()}": Cost(seconds, 0) for stage, seconds in fit["seconds"].items()}
    return {name: Cost(whole.seconds, fit["megabytes"])} | parts


def read_costs(command: Path, folder: Path, reads: list[str], label: str = "") -> dict[str, Cost]:
    return {read + label: measure(command, *read.split(), "-C", folder) for read in reads}


def later_queue(command: Path, folder: Path) -> dict[str, Cost]:
    """By then, no suggestion that was kept still stands."""
    queue = json.loads(subprocess.check_output([command, "queue", "--format", "json", "-C", folder]))
    print(f"  {len(queue):,} questions in the queue", flush=True)
    at = max(datetime.fromisoformat(question["asked"]) for question in queue) + timedelta(days=1)
    return {"queue, a day later": measure(command, "queue", "--at", at.isoformat(), "-C", folder)}


def our_costs(scratch: Path) -> dict[str, Cost]:
    folder = scratch / "ours"
    found = {"import": measure(THREADWISE, "import", scratch / "first" / SITE, "-C", folder)}
    found |= fit_costs("fit", folder)
    found |= read_costs(THREADWISE, folder, DAILY) | read_costs(THREADWISE, folder, DAILY, ", again")
    found |= later_queue(THREADWISE, folder) | read_costs(THREADWISE, folder, OTHERS)
    measure(THREADWISE, "import", scratch / "more" / SITE, "-C", folder)
    found |= fit_costs("refit", folder) | read_costs(THREADWISE, folder, DAILY, ", after the refit")
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"  {size / 2**30:.1f} GB on disk", flush=True)
    shutil.rmtree(folder / "words")
    found |= fit_costs("client of two workers", folder, "local:2")
    shutil.rmtree(folder)
    return found


def released_costs(scratch: Path) -> dict[str, Cost]:
    command, folder = released_command(), scratch / "released"
    found = {"import": measure(command, "import", scratch / "first" / SITE, "-C", folder)}
    found["fit"] = found["refit"] = measure(command, "fit", "-C", folder)
    found |= read_costs(command, folder, DAILY) | read_costs(command, folder, DAILY, ", again")
    return found | later_queue(command, folder)


def costs(posts: int) -> tuple[dict[str, Cost], dict[str, Cost]]:
    print(f"{posts:,} posts", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        dumps = (scratch / part / SITE for part in ("first", "more"))
        measure(sys.executable, Path(__file__).with_name("large_dump.py"), posts, *dumps)
        return our_costs(scratch), released_costs(scratch)


def cell(cost: Cost | None) -> str:
    if cost is None:
        return " " * 19
    return f"{cost.seconds:7.1f} s" + (f"{cost.megabytes:7,.0f} MB" if cost.megabytes else " " * 10)


def main(sizes: list[int]) -> None:
    (small, _), (large, released) = map(costs, sizes)
    print(f"{'':40}{sizes[0]:>19,}{sizes[1]:>19,}{COMMIT:>19}  times as fast")
    for step, cost in large.items():
        ratio = f"{released[step].seconds / cost.seconds:8.1f}" if step in released else ""
        print(f"{step:40}{cell(small.get(step))}{cell(cost)}{cell(released.get(step))}{ratio}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--fit"]:
        fit_in_stages(*sys.argv[2:])
    else:
        main([int(size) for size in sys.argv[1:]] or [40_000, 5_000_000])
