"""Each reply's question, from the ways that tables say it."""

import polars as pl

_ID, _PARENT, _THREAD = pl.col("id"), pl.col("parent_id"), pl.col("thread")
_NO_PARENT = ("0", "-1", "0.0", "false", "none", "null", "nil", "undefined", "root", "[]", "{}")
_DEEPEST_DOUBLINGS = 20


def without_marks_for_none(posts: pl.DataFrame) -> pl.DataFrame:
    if "parent_id" not in posts.columns:
        return posts
    marks = set(_NO_PARENT) - set(posts["id"].filter(posts["id"].is_in(_NO_PARENT)))
    return posts.with_columns(parent_id=pl.when(~_PARENT.str.to_lowercase().is_in(marks)).then(_PARENT))


def with_questions(posts: pl.DataFrame, *, threads_are_questions: bool) -> pl.DataFrame:
    """The posts with `parent_id` as the question's id, where they have that column or a `thread`.

    `reply_to` is added where some reply responds to another.
    """
    if not {"parent_id", "thread"} & set(posts.columns):
        return posts.drop("reply_to", strict=False)
    absent = [name for name in ("parent_id", "reply_to") if name not in posts.columns]
    posts = posts.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    posts = posts.with_columns(parent_id=pl.when(_PARENT.ne_missing(_ID)).then(_PARENT))
    posts = posts.with_columns(reply_to=pl.coalesce("reply_to", _PARENT))
    if "thread" in posts.columns:
        posts = _from_threads(posts, threads_are_questions)
    posts = _from_nested(posts)
    known = posts.filter(_PARENT.is_not_null()).unique("id", keep="first")
    is_beside = pl.col("reply_to").replace_strict(known["id"], known["parent_id"], default=None) == _PARENT
    posts = posts.with_columns(reply_to=pl.when(is_beside & (pl.col("reply_to") != _ID)).then("reply_to"))
    return posts if posts["reply_to"].count() else posts.drop("reply_to")


def _from_threads(posts: pl.DataFrame, threads_are_questions: bool) -> pl.DataFrame:
    """A thread's question is the post with its id or, where threads have ids of their own, its first."""
    openers = (
        posts.drop_nulls(["id", "thread", "created"])
        .group_by("thread")
        .agg(first=_ID.sort_by("created", maintain_order=True).first(), named=(_ID == _THREAD).any())
    )
    # Where both count from 1, some posts have a thread's number by chance, but others then stand elsewhere.
    strays = posts.filter(_ID != _THREAD, _ID.is_in(openers["thread"].implode()))
    is_named = threads_are_questions or (openers["named"].sum() > openers.height / 2 and strays.is_empty())
    question = _THREAD.replace(openers["thread"], openers["thread" if is_named else "first"])
    # A reply to a post that is missing still belongs to its thread.
    is_lost = ~_PARENT.is_in(posts["id"].implode()) & (question != _ID)
    parent = pl.coalesce(pl.when(is_lost).then(question), _PARENT, question)
    return posts.with_columns(parent_id=pl.when(parent.ne_missing(_ID)).then(parent)).drop("thread")


def _from_nested(posts: pl.DataFrame) -> pl.DataFrame:
    """A reply to a reply belongs to the question above them both. Each round halves every chain."""
    for _ in range(_DEEPEST_DOUBLINGS):
        replies = posts.select("id", above="parent_id").drop_nulls()
        if not posts["parent_id"].is_in(replies["id"].implode()).any():
            break
        above = posts.select("parent_id").join(
            replies.unique("id", keep="first"),
            left_on="parent_id",
            right_on="id",
            how="left",
            maintain_order="left",
        )["above"]
        posts = posts.with_columns(parent_id=pl.coalesce(above, _PARENT))
    return posts
