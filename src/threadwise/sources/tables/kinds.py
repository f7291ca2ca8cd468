"""Tables that say what kind each row is, and may hold forums and pages beside posts, as WordPress's does."""

import polars as pl

from threadwise.errors import ThreadwiseError

# Why a row is no post, if it is none; and the forum that a question stands in.
FAULT, BOARD = "fault", "board"
SUBJECT = "subject"
_KIND, _ID, _PARENT = pl.col("kind").str.to_lowercase(), pl.col("id"), pl.col("parent_id")
_IS_BOARD = _KIND.is_in(["forum", "board", "category"])
_IS_QUESTION = _KIND.is_in(["topic", "thread", "question", "discussion"])
_IS_REPLY = _KIND.is_in(["reply", "answer", "comment"])
_WORDPRESS_KINDS = ["page", "revision", "attachment", "nav_menu_item"]


def board_names(rows: pl.DataFrame) -> dict[str, str]:
    if not {"kind", "title"} <= set(rows.columns):
        return {}
    return dict(rows.filter(_IS_BOARD).select("id", "title").drop_nulls().iter_rows())


def with_subjects(rows: pl.DataFrame) -> pl.DataFrame:
    """With a digest of each title that is no "Re:", which outlasts the title's wait on disk."""
    if not {"title", "parent_id"} <= set(rows.columns) or "kind" in rows.columns:
        return rows
    title = pl.col("title")
    return rows.with_columns(
        pl.when(~title.str.contains("(?i)^(?:re|aw|reply to):")).then(title.hash()).alias(SUBJECT)
    )


def with_kinds_from_shape(posts: pl.DataFrame) -> pl.DataFrame:
    """The top rows are forums where each row under them has a title of its own, and none lower does."""
    if SUBJECT not in posts.columns:
        return posts
    is_second = _PARENT.is_not_null() & ~_PARENT.is_in(_ID.filter(_PARENT.is_not_null()).implode())
    second, lower = (
        posts.filter(is_second)[SUBJECT],
        posts.filter(_PARENT.is_not_null() & ~is_second)[SUBJECT],
    )
    is_own = not second.has_nulls() and second.n_unique() > max(1, 0.8 * len(second))
    is_own = is_own and not second.is_in(posts.filter(_PARENT.is_null())[SUBJECT].implode()).any()
    if is_own and len(lower) and not lower.count():
        kind = pl.when(is_second).then(pl.lit("topic")).when(_PARENT.is_null()).then(pl.lit("forum"))
        posts = posts.with_columns(kind=kind.otherwise(pl.lit("reply")))
    return posts.drop(SUBJECT)


def by_kind(posts: pl.DataFrame, table: str) -> pl.DataFrame:
    """With no question under a forum, and a `FAULT` for each row that is no post."""
    if "kind" not in posts.columns or posts.filter(_IS_QUESTION).is_empty():
        return posts.drop("kind", strict=False)
    if not {"parent_id", "thread"} & set(posts.columns):
        if posts.filter(_KIND.is_in(["reply", "answer"])).height:
            raise ThreadwiseError(
                f"{table} has replies, but no column that is known to give their question. Name it, as in "
                "--column parent_id=NAME, or one that a thread's posts share, as in --column thread=NAME."
            )
        return posts.drop("kind")
    is_bbpress = (_KIND == "topic").any() & _KIND.is_in(["forum", *_WORDPRESS_KINDS]).any()
    is_other = _IS_BOARD | (is_bbpress & ~_IS_QUESTION & ~_IS_REPLY)
    posts = posts.with_columns(pl.when(is_other).then(pl.lit("neither question nor reply")).alias(FAULT))
    if "parent_id" in posts.columns:
        in_board = _PARENT.is_in(_ID.filter(_IS_BOARD).implode()) | (_KIND == "topic")
        posts = posts.with_columns(
            pl.when(in_board).then(_PARENT).alias(BOARD),
            parent_id=pl.when(~in_board.fill_null(False)).then(_PARENT),
        )
    return posts.drop("kind")


def with_hidden_deleted(posts: pl.DataFrame) -> pl.DataFrame:
    """What is hidden, or stands in a hidden forum or thread, counts as deleted."""
    if "hidden" not in posts.columns:
        return posts
    posts = posts.with_columns(pl.col("hidden").fill_null(False))
    for above in (name for name in (BOARD, BOARD, BOARD, "parent_id") if name in posts.columns):
        is_inside = pl.col(above).is_in(_ID.filter("hidden").implode()).fill_null(False)
        posts = posts.with_columns(hidden=pl.col("hidden") | is_inside)
    deleted = pl.any_horizontal(pl.selectors.by_name("hidden", "deleted", require_all=False))
    return posts.with_columns(deleted=deleted.fill_null(False)).drop("hidden")
