"""The real communities that benchmarks run on."""

import os
from pathlib import Path

import polars as pl

from threadwise.evaluation.splits import Period
from threadwise.posts import conform, to_time

DATA = Path(os.environ.get("THREADWISE_DATA", Path(__file__).parents[2] / "shared" / "data"))
# Where validation begins, and where the test does.
ROUTING_SPLITS = {
    "physics": ("2016-03-01", "2016-07-01"),
    "onstartups": ("2011-10-01", "2012-08-01"),
    "redash": ("2019-01-01", "2020-07-01"),
    "urho3d": ("2017-07-01", "2019-07-01"),
}


def community_file(name: str) -> Path:
    """A community of the data folder by name, or any posts table in Parquet by its path."""
    path = Path(name) if name.endswith(".parquet") else DATA / "communities" / f"{name}.parquet"
    if not path.is_file():
        raise SystemExit(f"There is no {path}. Set THREADWISE_DATA to the folder of real data.")
    return path


def real_posts(name: str) -> pl.DataFrame:
    return conform(pl.read_parquet(community_file(name)))


def routing_period(name: str, *, validation: bool) -> Period:
    first, second = map(to_time, ROUTING_SPLITS[name])
    return Period(None, first, second) if validation else Period(None, second, None)
