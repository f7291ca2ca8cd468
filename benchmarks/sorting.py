"""Reply sorting: replies a second in bulk, and the time for one thread of 20 replies.

    uv run python benchmarks/sorting.py [--cpu]

The peer is scikit-learn's TF-IDF and logistic regression on words and pairs, which reads the reply
alone and gives no reasons. Each ratio is to it. `--cpu` counts CPU time instead of time on the clock.
Accuracy comes from `threadwise evaluate replies`.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import polars as pl
import real_data
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from threadwise import Community
from threadwise.posts import IS_QUESTION, conform
from threadwise.store.database import Store

DATA = real_data.DATA / "communities"
CLOCK = time.process_time if "--cpu" in sys.argv else time.perf_counter
PEER = "scikit-learn"


def read(name: str) -> pl.DataFrame:
    return conform(pl.read_parquet(DATA / f"{name}.parquet"))


def seconds(jobs: dict[str, Callable[[], object]], repeat: int) -> dict[str, float]:
    """Each job's median. They take turns, so that a busy moment slows them alike."""
    taken: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(1 + repeat):
        for name, job in jobs.items():
            start = CLOCK()
            job()
            taken[name].append(CLOCK() - start)
    return {name: median(times[1:]) for name, times in taken.items()}


def main(folder: Path) -> None:
    train, forum = read("qatar-train"), read("urho3d")
    Store(folder / "fitted").create().add(train)
    fitted = Community(folder / "fitted")
    fitted.fit_replies()
    labelled = train.drop_nulls("is_answer")
    peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression())
    peer.fit(labelled["body"].fill_null(""), labelled["is_answer"])
    sorters = {
        "context, bundled": Community(folder / "none").sort,
        "context, trained": fitted.sort,
        "nb": partial(fitted.sort, method="nb"),
        PEER: lambda posts: peer.predict_proba(posts.filter(~IS_QUESTION)["body"].fill_null("")),
    }
    bulk = [read("qatar-test"), forum.head(8_000)]
    thread = forum.filter(pl.len().over(pl.coalesce("parent_id", "id")) == 21)
    thread = thread.filter(pl.coalesce("parent_id", "id") == thread["id"][0])
    *totals, latency = (
        seconds({name: partial(sort, posts) for name, sort in sorters.items()}, repeat)
        for posts, repeat in zip([*bulk, thread], (9, 5, 50), strict=True)
    )
    print(f"{'':18}{'qatar-test':>22}{'urho3d':>22}{'20 replies':>13}")
    for name in sorters:
        rates = (
            f"{posts['parent_id'].count() / took[name]:12,.0f}/s{took[PEER] / took[name]:7.2f}x"
            for posts, took in zip(bulk, totals, strict=True)
        )
        print(f"{name:18}{''.join(rates)}{1000 * latency[name]:10.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
