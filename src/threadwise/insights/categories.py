"""Which of a forum's categories are for questions."""

import polars as pl

from threadwise.threads.status import Status

# A guess reads at most this many of a category's newest threads, and needs at least this many.
THREADS_READ, LEAST_THREADS = 60, 8
_MOST_CATEGORIES = 200
# A category is for questions if its threads ask at least this often, as a share of how often the most
# inquisitive category's do.
_RELATIVE_SHARE = 0.45

ONLY_TAG = pl.when(pl.col("tags").list.len() == 1).then(pl.col("tags").list.first())


def category_column(questions: pl.DataFrame) -> str:
    """`category`, or else `only_tag`, since some tables give the category as each question's only tag."""
    only_tag = questions["only_tag"]
    is_category = (
        not questions["category"].count()
        and (questions["tag_count"] <= 1).all()
        and only_tag.null_count() <= len(only_tag) / 10
        and only_tag.n_unique() <= _MOST_CATEGORIES
    )
    return "only_tag" if is_category else "category"


def guess_question_categories(questions: pl.DataFrame) -> dict[str, bool]:
    """For each `category` with enough threads, given with their `status`, whether people ask there."""
    shares = (
        questions.select("category", asks=pl.col("status") != Status.not_a_question)
        .group_by("category")
        .agg(pl.len(), share=pl.col("asks").mean())
        .filter(pl.col("len") >= LEAST_THREADS)
    )
    share = pl.col("share")
    return dict(shares.select("category", share >= _RELATIVE_SHARE * share.max()).iter_rows())
