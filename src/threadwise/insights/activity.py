"""A stretch of a community's history, as the questions asked and the real answers given."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from threadwise.insights.thread_purpose import CLOSED_IN_TITLE, SOLVED_IN_TITLE
from threadwise.posts import HELPS_ANOTHER, IS_QUESTION
from threadwise.replies.standing import Standing


@dataclass(frozen=True)
class Activity:
    # thread, title, asker, asked, category, closed, is_question, replies, repliers, solved, stuck, and
    # first_answer, which is empty where there is none.
    threads: pl.DataFrame
    # thread, user and posted: each user's first real answer to each of other people's questions.
    answers: pl.DataFrame

    @classmethod
    def of(
        cls, posts: pl.DataFrame, standing: Standing, others: Collection[str], bots: Collection[str]
    ) -> "Activity":
        """From whole threads, as `in_threads` gives them. `others` are the threads that ask nothing."""
        verdicts = standing.threads.select("thread", "looks_solved", "stuck")
        threads = (
            posts.filter(IS_QUESTION)
            .join(verdicts, on="thread", how="left", maintain_order="left")
            .select(
                "thread",
                "title",
                "asker",
                "asked",
                "category",
                pl.col("closed").fill_null(False) | CLOSED_IN_TITLE,
                is_question=~pl.col("thread").is_in(list(others)) & ~_is_among("asker", bots),
                solved=pl.col("looks_solved").fill_null(False) | SOLVED_IN_TITLE,
                stuck=pl.col("stuck").fill_null(False) & ~SOLVED_IN_TITLE,
            )
        )
        chance = pl.col("probability")
        replies = (
            posts.join(standing.replies.select("id", "probability"), on="id", maintain_order="left")
            .join(threads.select("thread", "solved", "is_question"), on="thread", maintain_order="left")
            .filter(~_is_among("author", bots) | pl.col("accepted").fill_null(False))
        )
        # An asker's own posts mostly add detail. They answer only for certain, or in a solved thread.
        by_asker = (pl.col("author") == pl.col("asker")).fill_null(False)
        is_answer = (chance > 0.5) & (~by_asker | (chance == 1) | pl.col("solved"))
        per_thread = replies.group_by("thread").agg(
            replies=pl.len().cast(pl.Int64),
            repliers=pl.col("author").drop_nulls(),
            first_answer=pl.col("posted").filter(is_answer).min(),
            last_reply=pl.col("posted").max(),
        )
        # A solved thread was answered by its last reply, or by an edit of the question.
        solved_by = pl.when("solved").then(pl.coalesce("last_reply", "asked"))
        threads = threads.join(per_thread, on="thread", how="left", maintain_order="left").with_columns(
            pl.col("replies").fill_null(0),
            pl.col("repliers").fill_null([]),
            first_answer=pl.coalesce("first_answer", solved_by),
        )
        answers = replies.filter(is_answer, HELPS_ANOTHER, "is_question", ~_is_among("author", bots))
        return cls(
            threads.drop("last_reply"),
            answers.group_by("thread", user="author").agg(pl.col("posted").min()),
        )


def _is_among(column: str, users: Collection[str]) -> pl.Expr:
    return pl.col(column).is_in(list(users)).fill_null(False)
