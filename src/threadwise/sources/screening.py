"""What a row needs to be a post, whatever its source."""

from collections import Counter
from collections.abc import Collection, Sequence

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.posts import IS_QUESTION

MAX_POST_BYTES = 1_000_000
REPEATED, BY_A_BOT = "repeats an earlier id", "by a bot"

_TEXT = ("id", "parent_id", "author", "title", "body", "category", "author_name", "url")
_SIZE = pl.sum_horizontal(pl.col(*_TEXT).str.len_bytes(), pl.col("tags").list.join("").str.len_bytes())
_IS_BLANK = pl.col("title").is_null() & pl.col("body").is_null() & (pl.col("tags").list.len() == 0)
# What `forget` leaves of a question, which an export holds too.
_IS_STUB = pl.col("closed").fill_null(False) & pl.col("author").is_null()
_FAULTS = {
    "no id": pl.col("id").is_null(),
    "no date": pl.col("created").is_null(),
    "question with no text or tags": IS_QUESTION & _IS_BLANK & ~_IS_STUB,
    "larger than 1 MB": _SIZE > MAX_POST_BYTES,
}


def screen(posts: pl.DataFrame, skipped: Counter[str]) -> pl.DataFrame:
    """The usable rows of a posts table. The others are counted in `skipped`."""
    return leave_out(posts, _FAULTS, skipped)


def trimmed(posts: pl.DataFrame) -> pl.DataFrame:
    """Without spaces around titles, categories and names, whichever of them it has."""
    cells = pl.selectors.by_name("title", "category", "author_name", require_all=False).str.strip_chars()
    return posts.with_columns(pl.when(cells != "").then(cells))


def with_marks(posts: pl.DataFrame, marks: pl.DataFrame) -> pl.DataFrame:
    """With `accepted` set on the replies to the questions in `marks`, a batch's `accepted_replies`."""
    questions, replies = marks.select("question", "reply")
    is_marked = pl.col("parent_id").is_in(questions.implode())
    accepted = pl.when(is_marked).then(pl.col("id").is_in(replies.implode())).otherwise("accepted")
    return posts.with_columns(accepted=accepted)


def leave_out(rows: pl.DataFrame, faults: dict[str, pl.Expr], skipped: Counter[str]) -> pl.DataFrame:
    """The rows with none of these faults. Each of the others is counted in `skipped`, under its first."""
    first_fault = pl.coalesce(pl.when(test).then(pl.lit(reason)) for reason, test in faults.items())
    reasons = rows.select(first_fault).to_series()
    if reasons.null_count() == len(reasons):
        return rows
    skipped.update(reasons.drop_nulls())
    return rows.filter(reasons.is_null())


def require_columns(new_posts: pl.DataFrame, given: Collection[str]) -> None:
    """Raise if posts that are not stored yet come without a column that they need."""
    new_posts = new_posts.drop_nulls(["id", "created"])
    if not {"title", "body", "tags"} & set(given) and new_posts["parent_id"].has_nulls():
        raise ThreadwiseError(
            "The table has no title, body or tags column, and a new question needs one. "
            "Name the column that holds the text, as in --column body=NAME."
        )
    untitled = new_posts["title"].null_count()
    if "parent_id" not in given and 0 < untitled < new_posts.height:
        raise ThreadwiseError(
            "The table has no parent_id column, though its posts without a title look like replies. Name the "
            "column with their question's id, as in --column parent_id=NAME, or add an empty one."
        )


def no_posts_error(source: str, skipped: Counter[str], problems: Sequence[str]) -> ThreadwiseError:
    reasons = ", ".join(f"{reason} ({count:,})" for reason, count in skipped.most_common())
    cause = f"Every row was skipped: {reasons}." if skipped else "Check that it is the source you meant."
    return ThreadwiseError(" ".join([f"There are no posts in {source}.", cause, *problems[:3]]))
