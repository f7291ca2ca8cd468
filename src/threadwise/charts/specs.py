"""The parts that every chart is made of. A chart is a Vega-Lite specification, as a plain dictionary."""

import json
from typing import Any

import polars as pl

Spec = dict[str, Any]
# On rows that have `topic` and `label`.
TOPIC_NAME = pl.format("{}. {}", "topic", "label").alias("name")


def chart(rows: pl.DataFrame, **parts: Any) -> Spec:
    return {"data": {"values": json.loads(rows.write_json())}, **parts}


def quantity(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """In the order of the rows."""
    return {"field": field, "type": "nominal", "sort": None, "title": title, **more}


def periods(**more: Any) -> Spec:
    return category("period", type="ordinal", **more)


POSTS, SHARE = quantity("posts", "Posts", format=","), quantity("share", "Share", format=".1%")
