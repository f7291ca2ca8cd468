"""Reply sorting: replies a second in bulk, and the time for one thread of 20 replies.

    uv run python benchmarks/sorting.py

The peer is scikit-learn's TF-IDF and logistic regression on words and pairs, which reads the reply
alone and gives no reasons. Accuracy comes from `threadwise evaluate replies`.
"""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
import real_data
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from threadwise import Community
from threadwise.posts import IS_QUESTION, conform
from threadwise.store.database import Store

DATA = real_data.DATA / "communities"


def read(name: str) -> pl.DataFrame:
    return conform(pl.read_parquet(DATA / f"{name}.parquet"))


def seconds(work: Callable[[], object], repeat: int) -> float:
    work()
    return sorted(timeit.repeat(work, number=1, repeat=repeat))[repeat // 2]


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
        "scikit-learn": lambda posts: peer.predict_proba(posts.filter(~IS_QUESTION)["body"].fill_null("")),
    }
    bulk = [read("qatar-test"), forum.head(8_000)]
    thread = forum.filter(pl.len().over(pl.coalesce("parent_id", "id")) == 21)
    thread = thread.filter(pl.coalesce("parent_id", "id") == thread["id"][0])
    print(f"{'':18}{'qatar-test':>14}{'urho3d':>14}{'20 replies':>13}")
    for name, sort in sorters.items():
        rates = [posts["parent_id"].count() / seconds(partial(sort, posts), 3) for posts in bulk]
        latency = 1000 * seconds(partial(sort, thread), 50)
        print(f"{name:18}{rates[0]:12,.0f}/s{rates[1]:12,.0f}/s{latency:10.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
