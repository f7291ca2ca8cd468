"""A stretch of a community's history, as the questions asked and the answers given."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.insights.categories import ONLY_TAG
from threadwise.threads.status import HAS_ANSWER, Status
from threadwise.threads.titles import CLOSED_IN_TITLE

_OLDEST_FIRST = ["asked", "position"]


@dataclass(frozen=True)
class Courses:
    """What an `Activity` holds of some threads, whichever categories are for questions."""

    # In place of `is_question`, these have `only_tag`, their `position` in the source and their `last_post`.
    threads: pl.DataFrame
    answers: pl.DataFrame

    @classmethod
    def of(cls, questions: pl.DataFrame, turns: pl.DataFrame, bots: Collection[str]) -> "Courses":
        """From threads' questions and their turns so far."""
        author, posted = pl.col("author"), pl.col("posted")
        is_reply = (pl.col("id") != pl.col("thread")) & ~author.is_in(list(bots)).fill_null(False)
        is_deciding = pl.col("decided_by") == pl.col("id")
        courses = (
            turns.lazy()
            .group_by("thread")
            .agg(
                pl.col("status", "confidence", "decided_by").last(),
                replies=is_reply.sum().cast(pl.Int64),
                repliers=author.filter(is_reply).drop_nulls(),
                # The asker may find the answer too, and may say so only in the title.
                first_answer=pl.coalesce(
                    posted.filter(pl.col("answers") | (HAS_ANSWER & is_reply & is_deciding)).min(),
                    posted.filter(HAS_ANSWER & is_reply).max(),
                    posted.filter(HAS_ANSWER).min(),
                ),
                last_post=posted.max(),
            )
        )
        threads = (
            questions.lazy()
            .select(
                *("title", "category", "position"),
                pl.col("closed").fill_null(False) | CLOSED_IN_TITLE,
                only_tag=ONLY_TAG,
                thread="id",
                asker="author",
                asked="created",
            )
            .join(courses, on="thread")
            .sort(_OLDEST_FIRST)
        )
        answers = (
            turns.lazy()
            .filter("answers", is_reply, author.is_not_null())
            .group_by("thread", user="author")
            .agg(posted.min(), post=pl.col("id").first())
        )
        return cls(*pl.collect_all([threads, answers]))

    def only(self, wanted: pl.Expr) -> "Courses":
        """Those whose row of `threads` passes."""
        threads = self.threads.filter(wanted)
        if threads.height == self.threads.height:
            return self
        return Courses(threads, self.answers.filter(pl.col("thread").is_in(threads["thread"].implode())))

    def without(self, threads: Collection[str]) -> "Courses":
        is_kept = ~pl.col("thread").is_in(list(threads))
        return Courses(self.threads.filter(is_kept), self.answers.filter(is_kept))

    def joined(self, others: "Courses") -> "Courses":
        # The others are mostly recent, so only the end is sorted again.
        first = min(
            self.threads["asked"].search_sorted(others.threads["asked"][:1], "left"),
            default=self.threads.height,
        )
        end = pl.concat([self.threads[first:], others.threads]).sort(_OLDEST_FIRST)
        threads = pl.concat([self.threads[:first], end], rechunk=True)
        return Courses(threads, pl.concat([self.answers, others.answers], rechunk=True))


@dataclass(frozen=True)
class Activity:
    # Oldest first: thread, title, asker, asked, category, closed, is_question, status, confidence,
    # decided_by, replies, repliers, and first_answer, which is empty where there has been none.
    threads: pl.DataFrame
    # thread, user, posted and post: each user's first answer to each of other people's questions.
    answers: pl.DataFrame

    @classmethod
    def of(cls, courses: Courses, category: str, left_out: Collection[str]) -> "Activity":
        """`category` names the column to take as that. The categories `left_out` are not for questions."""
        is_elsewhere = pl.col(category).is_in(list(left_out)).fill_null(False)
        threads = courses.threads.with_columns(
            category=category, is_question=(pl.col("status") != Status.not_a_question) & ~is_elsewhere
        ).drop("only_tag", "position", "last_post")
        others = threads["thread"].filter(~threads["is_question"])
        return cls(threads, courses.answers.filter(~pl.col("thread").is_in(others.implode())))


def had_an_answer(by: datetime) -> pl.Expr:
    """On an `Activity`'s threads. A question is unanswered until this holds."""
    return (pl.col("first_answer") <= by).fill_null(False)
