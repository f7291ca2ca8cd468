"""The eight distributions of the paper's Table 1, as long tables. `a-b` is the chance of b given a."""

from typing import Any, Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.topics.periods import period_name, period_number
from threadwise.topics.settings import check_choice
from threadwise.topics.users import UserTopics

Distribution = Literal[
    "user-topic",
    "topic-user",
    "topic-word",
    "topic-tag",
    "topic-time",
    "time-topic",
    "user-topic-time",
    "user-topic-level",
]

# The paper's prior in Equations 5, 8 and 9. The default fit's far larger one would flatten these tables.
_SLIGHT_PRIOR = 0.01


def distribution(users: UserTopics, name: str) -> pl.DataFrame:
    """Columns for what is given and what is drawn, then `count` and `probability`. Topics count from 1."""
    check_choice("--table", name, get_args(Distribution))
    return _of_every_number(users, name).filter(~(pl.col("topic") - 1).is_in(users.model.retired))


def _of_every_number(users: UserTopics, name: str) -> pl.DataFrame:
    model = users.model
    match name:
        case "user-topic":
            return _long("user", users.ids, users.post_counts, users.interest, by_topic=False)
        case "topic-user":
            return _long("user", users.ids, users.post_counts, users.activity)
        case "topic-word":
            return _long("word", model.encoder.vocabulary.words, model.word_counts, model.word_probabilities)
        case "topic-tag":
            return _long("tag", model.encoder.tags, model.tag_counts, model.tag_probabilities)
        case "user-topic-level":
            scored = users.posts.filter(pl.col("level") > 0)
            return _sparse(scored, "level", model.settings.levels, model.settings.priors.level)
    by = model.settings.time_bin
    posts = model.posts.with_columns(period=period_number(pl.col("posted"), by))
    numbers, rows = np.unique(posts["period"], return_inverse=True)
    names = [period_name(number, by) for number in numbers.tolist()]
    if name == "user-topic-time":
        table = _sparse(posts.drop_nulls("author"), "period", len(names), _SLIGHT_PRIOR)
        return table.with_columns(pl.col("period").replace_strict(numbers, names, return_dtype=pl.String))
    counts = np.zeros((len(names), model.topic_count), np.int64)
    np.add.at(counts, (rows, posts["topic"].to_numpy()), 1)
    by_topic = name == "topic-time"
    weights = counts + _SLIGHT_PRIOR * (model.is_live | by_topic)
    shares = weights / weights.sum(axis=0 if by_topic else 1, keepdims=True)
    return _long("period", names, counts, shares, by_topic=by_topic)


def _long(
    column: str, names: list[str], counts: NDArray[Any], chances: NDArray[Any], *, by_topic: bool = True
) -> pl.DataFrame:
    """From (names, topics) tables."""
    rows, topics = np.indices(counts.shape).reshape(2, -1)
    table = pl.DataFrame(
        {
            column: pl.Series(names, dtype=pl.String).gather(rows),
            "topic": topics + 1,
            "count": counts.ravel().astype(np.int64),
            "probability": chances.ravel().astype(np.float64),
        }
    )
    return (
        table.select("topic", pl.exclude("topic")).sort("topic", maintain_order=True) if by_topic else table
    )


def _sparse(posts: pl.DataFrame, column: str, choices: int, prior: float) -> pl.DataFrame:
    """Equations 6 and 9, for the cells that have posts. A user's other cells share what is left equally."""
    cells = posts.group_by(pl.col("author").alias("user"), pl.col("topic").cast(pl.Int64) + 1, column)
    count = pl.col("count")
    return (
        cells.agg(count=pl.len().cast(pl.Int64))
        .with_columns(probability=(count + prior) / (count.sum().over("user", "topic") + choices * prior))
        .sort("user", "topic", column)
    )
