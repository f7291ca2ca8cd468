"""Cutting a community's history into what a method may learn from and what it is tested on."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.posts import HELPS_ANOTHER, IS_QUESTION, between
from threadwise.topics.corpus import Corpus

Protocol = Literal["replay", "paper"]
Needs = Literal["answers", "posts"]

# With no split given, the last fifth of the answered questions is tested, but no more than this many.
_USUAL_TESTS = 3_000
_FEWEST_USERS = 2
_DAY = timedelta(days=1)
_SIGNED = pl.col("author").is_not_null()


@dataclass(frozen=True)
class Period:
    """Methods learn from `since` to `split`, and are tested from there to `until`."""

    since: datetime | None
    split: datetime
    until: datetime | None

    @classmethod
    def within(
        cls,
        posts: pl.DataFrame,
        since: datetime | None,
        split: datetime | None,
        until: datetime | None,
        needs: Needs = "answers",
    ) -> "Period":
        """A period with what it `needs` on both sides of its split, or an error with the dates of one."""
        usable = posts.filter(HELPS_ANOTHER if needs == "answers" else _SIGNED)
        if not (whole := _split_range(usable)):
            raise ThreadwiseError(
                f"A backtest needs {needs} by known users, and more in threads that began on a later day. "
                "Import more history, with its authors."
            )
        usable = usable.filter(between("asked", None, until), between("posted", since, None))
        dates = _split_range(usable)
        if dates and split is None:
            asked = usable.unique("thread")["asked"].sort()
            split = max(_midnight(asked[-min(len(asked) // 5 + 1, _USUAL_TESTS)]), dates[0])
        if dates and split and usable["posted"][0] < split <= usable["asked"].sort()[-1]:
            return cls(since, split, until)
        cause = f"--split {split:%F} leaves" if dates else "--since and --until leave"
        first, last = dates or whole
        raise ThreadwiseError(
            f"{cause} no {needs} to learn from, or none to test on. "
            f"Use a --split from {first:%F} to {last:%F}, after any --since and before any --until."
        )


@dataclass(frozen=True)
class Sample:
    """The posts of one backtest, from `in_threads`."""

    protocol: Protocol
    period: Period
    # All that methods may ever see, before the split and after it.
    posts: pl.DataFrame
    # With `asked` as the time at which each is routed.
    questions: pl.DataFrame
    # `question` (a row of `questions`), `user`, `is_asker`, `is_best` and `is_newcomer`, for each answerer.
    answerers: pl.DataFrame

    @cached_property
    def training(self) -> pl.DataFrame:
        return self.posts.filter(between("posted", None, self.period.split))

    @cached_property
    def corpus(self) -> Corpus:
        """For topic models, which under the paper's protocol read only the regulars' posts."""
        return Corpus.learn(self.training.filter(_SIGNED) if self.protocol == "paper" else self.training)


def replay_sample(posts: pl.DataFrame, period: Period, after: timedelta = timedelta()) -> Sample:
    """Every question from the split on that a known user other than its asker replied to.

    With `after`, only those that waited at least so long for the first such reply.
    """
    seen = posts.filter(between("posted", period.since, period.until))
    tested = posts.filter(between("asked", period.split, period.until))
    replies = tested.filter(HELPS_ANOTHER).filter(
        (pl.col("posted") - pl.col("asked")).min().over("thread") >= after
    )
    if replies.is_empty():
        raise ThreadwiseError(
            f"No question from {period.split:%F} on waited as long as --after for its first answer. "
            "Shorten --after, or use an earlier --split."
        )
    questions = tested.filter(IS_QUESTION, pl.col("id").is_in(replies["thread"].implode()))
    questions = questions.with_columns(pl.col("asked") + after)
    answerers = _answerers(questions, replies, seen.filter(HELPS_ANOTHER))
    return Sample("replay", period, seen, questions, answerers)


def paper_sample(posts: pl.DataFrame, period: Period, min_posts: int) -> Sample:
    """The window's regulars, and their later questions that have two or more replies by known users."""
    written = regulars_posts(posts, period, min_posts)
    is_regular = pl.col("author").is_in(written["author"].unique().implode())
    tested = posts.filter(between("asked", period.split, period.until))
    replies = tested.filter(~IS_QUESTION, _SIGNED).filter(pl.len().over("thread") >= 2)
    answered = tested.filter(IS_QUESTION, pl.col("id").is_in(replies["thread"].implode()))
    questions = answered.filter(is_regular)
    if questions.is_empty():
        raise ThreadwiseError(
            f"No user with {min_posts:,} posts before {period.split:%F} asked a later question that has two "
            f"replies. Lower --min-posts, or use --protocol replay. {_dates(posts)}"
        )
    # Others' questions stay, with no author, since the regulars' replies are found through them.
    seen = posts.filter(between("posted", period.since, period.split), IS_QUESTION | is_regular)
    seen = seen.with_columns(pl.when(is_regular).then("author"))
    return Sample("paper", period, seen, questions, _answerers(questions, replies, written))


def regulars_posts(posts: pl.DataFrame, period: Period, min_posts: int) -> pl.DataFrame:
    """The posts before the split of the users who have at least `min_posts` there."""
    signed = posts.filter(between("posted", period.since, period.split), _SIGNED)
    sizes = signed["author"].value_counts()["count"].sort(descending=True)
    if (sizes >= min_posts).sum() < _FEWEST_USERS:
        lower = (
            f", or use --min-posts {sizes[_FEWEST_USERS - 1]} or less" if len(sizes) >= _FEWEST_USERS else ""
        )
        raise ThreadwiseError(
            f"Fewer than {_FEWEST_USERS} users have {max(min_posts, 1):,} posts in the training window. "
            f"Widen it with --since and --split{lower}. {_dates(posts)}"
        )
    return signed.filter(pl.len().over("author") >= min_posts)


def _answerers(questions: pl.DataFrame, replies: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """The best of several has the single top score, above 0. Where there are no scores, the accepted one."""
    mark = "score" if (replies["score"] != 0).any() else "accepted"
    score = pl.col("score")
    leads = score == score.max()
    return (
        replies.group_by("thread", "author")
        .agg(score=pl.col(mark).cast(pl.Int64).fill_null(0).max())
        .join(questions.select("thread", "asker", "asked").with_row_index("question"), on="thread")
        .join(known.group_by("author").agg(arrived=pl.col("posted").min()), on="author", how="left")
        .select(
            "question",
            user="author",
            is_asker=pl.col("author").eq_missing(pl.col("asker")),
            is_best=(leads & (leads.sum() == 1) & (score > 0) & (pl.len() > 1)).over("question"),
            is_newcomer=(pl.col("arrived") >= pl.col("asked")).fill_null(True),
        )
        .sort("question", "user")
    )


def _split_range(posts: pl.DataFrame) -> tuple[datetime, datetime] | None:
    """The first and last days that have one of the posts before them, and one's question from them on."""
    if posts.is_empty():
        return None
    first, last = _midnight(posts["posted"][0]) + _DAY, _midnight(posts["asked"].sort()[-1])
    return (first, last) if first <= last else None


def _midnight(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0)


def _dates(posts: pl.DataFrame) -> str:
    return f"The posts run from {posts['posted'][0]:%F} to {posts['posted'][-1]:%F}."
