"""Ids for replies that have none, or that are numbered apart from the questions and so share theirs.

Such a reply's id is its question's and its own together, as in `12-3`.
"""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from threadwise.sources.tables.nesting import ABOVE, LEVEL, ROW

_ID, _PARENT = pl.col("id"), pl.col("parent_id")


def names_questions(names: Mapping[str, str]) -> bool:
    """Whether the column that places replies is called the question's id, so that it can be no reply's."""
    return names.get("thread", names.get("parent_id")) == "questionid"


def shares_ids(posts: pl.DataFrame, names: Mapping[str, str], *, has_levels: bool) -> bool:
    """Whether a table shows by itself that its replies are numbered apart."""
    if has_levels:
        # An accepted answer may be listed twice.
        distinct = posts.select("id", "created", pl.col(LEVEL) == "").drop_nulls("id").unique()
        return distinct["id"].is_duplicated().any()
    if not names_questions(names) or "title" in names:
        return False
    question = pl.col("thread" if "thread" in names else "parent_id")
    is_taken = _ID.is_in(question.implode()) & (question != _ID)
    return bool(posts.select(is_taken.any() & question.is_not_null().all()).item())


def numbered_apart(posts: pl.DataFrame) -> pl.DataFrame:
    """For a table of questions, of replies, or of both, whose replies name their questions."""
    given = set(posts.columns)
    if "accepted_reply" in given:
        posts = posts.with_columns(accepted_reply=_ID + "-" + pl.col("accepted_reply"))
    if not given & {"thread", "parent_id"}:
        return posts
    question = pl.col("thread" if "thread" in given else "parent_id")
    if ABOVE in given:
        question = pl.when(pl.col(ABOVE).is_null() & (pl.col(LEVEL) != "")).then(question)
    if given >= {"thread", "parent_id"} or "reply_to" in given:
        posts = posts.with_columns(
            reply_to=question + "-" + pl.col("reply_to" if "reply_to" in given else "parent_id")
        )
    posts = posts.with_columns(id=pl.coalesce(question + "-" + _ID, _ID), parent_id=question)
    return posts.drop("thread", strict=False)


def from_nesting(posts: pl.DataFrame, *, apart: bool) -> pl.DataFrame:
    """With the post that each stands inside as its parent, and without the columns that said so."""
    if ABOVE in posts.columns and posts[ABOVE].count():
        ids: dict[int, str | None] = {}
        unnamed = Counter[str]()
        for row, above, level, id, created in posts.select(ROW, ABOVE, LEVEL, "id", "created").iter_rows():
            if above is not None and not ids.get(above):
                id = None
            elif above is not None and id is None and created:
                unnamed[id := f"{ids[above]}-{created:%Y%m%d%H%M%S}"] += 1
                id = id if unnamed[id] == 1 else f"{id}-{unnamed[id]}"
            elif above is not None and id and apart:
                # Answers and comments may each count from 1.
                id = f"{ids[above]}-{'c' * (level == '.comments')}{id}"
            ids[row] = id
        inside = pl.Series([ids.get(above) for above in posts[ABOVE]], dtype=pl.String)
        posts = posts.with_columns(id=pl.Series(ids.values(), dtype=pl.String))
        stated = _PARENT if "parent_id" in posts.columns else pl.lit(None, pl.String)
        is_sound = pl.col(ABOVE).is_null() | stated.is_in(posts["id"].implode()) & (not apart)
        posts = posts.with_columns(parent_id=pl.when(is_sound).then(stated).otherwise(inside))
    return posts.drop(ROW, ABOVE, LEVEL, strict=False)
