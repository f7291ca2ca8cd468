"""What a community's links teach: for a question, the earlier threads that someone pointed to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from threadwise.search.similar.archive import Archive
from threadwise.search.similar.index import days
from threadwise.search.similar.signals import Candidates, candidates

_PROMPT_DAYS = 7
# Another person's prompt reply is the case that matters. Other links teach the same thing less surely.
_WEIGHT = pl.when("in_question").then(0.25).when("is_prompt").then(1.0).otherwise(0.5)


class Lesson(NamedTuple):
    found: Candidates
    is_linked: np.ndarray
    weight: float
    # When the link was made, in days.
    known: float


def links_back(archive: Archive) -> pl.DataFrame:
    """The links to earlier threads, with when each was `known` and whether it `is_prompt`.

    A reply's link to a thread that its question had linked already is left out.
    """
    index, links = archive.index, archive.links
    asked = pl.DataFrame({"thread": pl.Series(index.threads, dtype=pl.String), "asked": index.asked})
    links = (
        links.with_columns(known=days(links["posted"]))
        .join(asked.filter(pl.col("asked").is_finite()), on="thread")
        .join(asked.select(target="thread", then="asked"), on="target")
        .filter(pl.col("then") < pl.col("asked"))
        .filter(pl.col("in_question") | ~pl.col("in_question").any().over("thread", "target"))
    )
    is_soon = pl.col("known") - pl.col("asked") < _PROMPT_DAYS
    is_prompt = is_soon & ~pl.col("by_asker") & ~pl.col("in_question")
    return links.with_columns(is_prompt=is_prompt).sort("known", "thread", "target")


def teaching_links(archive: Archive) -> pl.DataFrame:
    """Oldest first. Of a thread's replies only the first with links counts, so no later one changes a row."""
    links, each = links_back(archive), ("thread", "in_question")
    return (
        links.filter(pl.col("known") == pl.col("known").min().over(each))
        .group_by(each, maintain_order=True)
        .agg("target", pl.col("known").first(), weight=_WEIGHT.max())
    )


def lessons(archive: Archive, teaching: pl.DataFrame, questions: pl.DataFrame) -> Iterator[Lesson]:
    """For some of `teaching_links`, given the posts that are their questions."""
    numbers = archive.index.numbers
    for row in teaching.join(questions, left_on="thread", right_on="id", maintain_order="left").to_dicts():
        query = archive.as_asked(row | {"id": row["thread"]})
        if archive.meanings and query.vectors is None:
            continue
        found = candidates(archive, query, None if row["in_question"] else archive.known_to(row["thread"]))
        is_linked = np.isin(found.threads, [numbers[target] for target in row["target"]])
        yield Lesson(found, is_linked, row["weight"], row["known"])
