"""A stretch of a community's history, as the questions asked and the answers given."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.threads.status import HAS_ANSWER, Status
from threadwise.threads.titles import CLOSED_IN_TITLE


@dataclass(frozen=True)
class Activity:
    # Oldest first: thread, title, asker, asked, category, closed, is_question, status, confidence,
    # decided_by, replies, repliers, and first_answer, which is empty where there has been none.
    threads: pl.DataFrame
    # thread, user, posted and post: each user's first answer to each of other people's questions.
    answers: pl.DataFrame

    @classmethod
    def of(
        cls, questions: pl.DataFrame, turns: pl.DataFrame, left_out: Collection[str], bots: Collection[str]
    ) -> "Activity":
        """From threads' questions and their turns so far. The categories `left_out` are not for questions."""
        author, posted = pl.col("author"), pl.col("posted")
        is_reply = (pl.col("id") != pl.col("thread")) & ~author.is_in(list(bots)).fill_null(False)
        is_deciding = pl.col("decided_by") == pl.col("id")
        courses = turns.group_by("thread").agg(
            pl.col("status", "confidence", "decided_by").last(),
            replies=is_reply.sum().cast(pl.Int64),
            repliers=author.filter(is_reply).drop_nulls(),
            # The asker may find the answer too, and may say so only in the title.
            first_answer=pl.coalesce(
                posted.filter(pl.col("answers") | (HAS_ANSWER & is_reply & is_deciding)).min(),
                posted.filter(HAS_ANSWER & is_reply).max(),
                posted.filter(HAS_ANSWER).min(),
            ),
        )
        is_elsewhere = pl.col("category").is_in(list(left_out)).fill_null(False)
        threads = (
            questions.select(
                "title",
                "category",
                pl.col("closed").fill_null(False) | CLOSED_IN_TITLE,
                thread="id",
                asker="author",
                asked="created",
            )
            .sort("asked", maintain_order=True)
            .join(courses, on="thread", maintain_order="left")
            .with_columns(is_question=(pl.col("status") != Status.not_a_question) & ~is_elsewhere)
        )
        answers = turns.filter("answers", is_reply, author.is_not_null()).join(
            threads.filter("is_question"), on="thread", how="semi"
        )
        return cls(
            threads, answers.group_by("thread", user="author").agg(posted.min(), post=pl.col("id").first())
        )


def had_an_answer(by: datetime) -> pl.Expr:
    """On an `Activity`'s threads. A question is unanswered until this holds."""
    return (pl.col("first_answer") <= by).fill_null(False)
