"""The model-labelled threads that the status model learns from."""

import polars as pl
from real_data import DATA, real_posts

from threadwise.posts import in_threads

FORUMS = ("redash", "urho3d")


def labelled_posts() -> pl.DataFrame:
    """A frame from `in_threads` with each post's `source`, the `status` after it and its `act`."""
    posts = pl.concat(_training_posts(forum).with_columns(source=pl.lit(forum)) for forum in FORUMS)
    return posts.with_columns(
        (pl.col("source") + " " + pl.col(name)).alias(name)
        for name in ("id", "parent_id", "thread", "author", "asker")
    )


def _training_posts(forum: str) -> pl.DataFrame:
    labels = pl.read_csv(DATA / "statuses" / f"{forum}-train.csv", schema_overrides={"id": pl.String})
    labels = labels.select("id", "status", act=pl.when("best").then(pl.lit("attempts")))
    return in_threads(real_posts(forum)).join(labels, on="id", maintain_order="left")
