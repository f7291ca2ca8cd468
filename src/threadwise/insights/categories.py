"""Which of a forum's categories are for questions."""

import polars as pl

from threadwise.threads.status import Status

# A guess reads at most this many of a category's newest threads, and needs at least this many.
THREADS_READ, LEAST_THREADS = 60, 8
_MOST_CATEGORIES = 200
# A category is for questions if its threads ask at least this often, as a share of how often the most
# inquisitive category's do.
_RELATIVE_SHARE = 0.45


def with_categories(questions: pl.DataFrame) -> pl.DataFrame:
    """`id` and `category`. Some tables give the category as each question's only tag."""
    tags = questions["tags"]
    only_tag = tags.list.first()
    is_category = (
        questions["category"].is_null().all()
        and (tags.list.len() <= 1).all()
        and only_tag.null_count() <= len(tags) / 10
        and only_tag.n_unique() <= _MOST_CATEGORIES
    )
    return questions.select("id", category=only_tag if is_category else "category")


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
