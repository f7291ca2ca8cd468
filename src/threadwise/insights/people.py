"""Who carries the load, who is fading or rising, and how far someone is an expert."""

from datetime import datetime, timedelta
from enum import StrEnum, auto

import polars as pl

from threadwise.insights.health import BEYOND_NOISE, covers, in_window

# One short window is too noisy to say what is usual for someone.
_LEAST_BASELINE_DAYS = 90
_EXPERT_ANSWERS, _NEWCOMER_ANSWERS = 6, 3
_FADED_TO = 1 / 3
_JUDGED_ANSWERS = 3
_CORE_SHARE, _CORE_ANSWERS, MOST_CORE = 0.1, 10, 5


class Expertise(StrEnum):
    # The first of the topic's experts.
    leads = auto()
    leads_on_few = auto()
    # How their answers were received, against the topic's median answer, by more than a standard error.
    above_most = auto()
    like_most = auto()
    below_most = auto()
    too_few = auto()
    no_votes = auto()
    no_answers = auto()
    # Excluded from suggestions, or a bot.
    not_ranked = auto()


def expertise_of() -> pl.Expr:
    """On a user's `answers` in a topic, their `rank` and `lead` there, and whether it `has_votes`."""
    is_first = (pl.col("rank") == 1) & pl.col("has_votes")
    tests = {
        Expertise.leads: is_first & (pl.col("answers") >= _JUDGED_ANSWERS),
        Expertise.leads_on_few: is_first,
        Expertise.no_answers: pl.col("answers") == 0,
        Expertise.too_few: pl.col("answers") < _JUDGED_ANSWERS,
        Expertise.not_ranked: pl.col("rank").is_null(),
        Expertise.no_votes: ~pl.col("has_votes"),
        Expertise.above_most: pl.col("lead") >= 1,
        Expertise.below_most: pl.col("lead") <= -1,
        Expertise.like_most: pl.lit(True),
    }
    return pl.coalesce(pl.when(test).then(pl.lit(level.value)) for level, test in tests.items())


def tallied(answers: pl.DataFrame, of: int | None = None) -> pl.DataFrame:
    """From an `Activity`'s answers, busiest first: `user`, `answers`, their `share`, and `last_answer`.

    A share is `of` so many answers, or else of these.
    """
    counts = answers.group_by("user").agg(answers=pl.len().cast(pl.Int64), last_answer=pl.max("posted"))
    return counts.select(
        "user", "answers", share=pl.col("answers") / (of or answers.height), last_answer="last_answer"
    ).sort("answers", "last_answer", "user", descending=[True, True, False])


def carriers(answers: pl.DataFrame) -> list[str]:
    """The few who carry the load. Where it is well spread, there are none."""
    return heaviest(tallied(answers))


def heaviest(users: pl.DataFrame) -> list[str]:
    """The `carriers` among users who are `tallied`."""
    heavy = users.filter(pl.col("share") >= _CORE_SHARE, pl.col("answers") >= _CORE_ANSWERS)
    return heavy["user"].head(MOST_CORE).to_list()


def baseline_days(days: int) -> int:
    """How long a stretch before the window a user's answers are compared with."""
    return max(days, _LEAST_BASELINE_DAYS)


def answerers(answers: pl.DataFrame, oldest: datetime, now: datetime, days: int) -> pl.DataFrame:
    """Each `user`'s `answers` in the window, those `before` it, and the `usual` number for such a window.

    `topic` and `category` are where they answered most. Only users with enough answers to judge are listed.
    """
    start = now - timedelta(days)
    baseline = min(baseline_days(days), (start - oldest) / timedelta(1))
    recent = pl.col("posted") > start
    return (
        answers.filter(in_window("posted", now, days + baseline_days(days)))
        .group_by("user")
        .agg(
            recent.sum().cast(pl.Int64).alias("answers"),
            (~recent).sum().cast(pl.Int64).alias("before"),
            ((~recent).sum() * days / max(baseline, days)).alias("usual"),
            pl.col("topic", "category").drop_nulls().mode().min(),
        )
        .filter((pl.col("answers") >= _NEWCOMER_ANSWERS) | (pl.col("before") >= _EXPERT_ANSWERS))
    )


def fading(users: pl.DataFrame) -> pl.DataFrame:
    """Those `answerers` who gave a third of their usual answers or fewer, beyond noise. Worst loss first."""
    answers, before, usual = pl.col("answers"), pl.col("before"), pl.col("usual")
    # At a steady rate, each of a user's answers would fall in the window with this chance.
    chance, total = usual / (usual + before), answers + before
    shortfall = (total * chance - answers + 0.5) / (total * chance * (1 - chance)).sqrt()
    return users.filter(
        before >= _EXPERT_ANSWERS, answers <= _FADED_TO * usual, shortfall >= BEYOND_NOISE
    ).sort(answers - usual, "user")


def rising(users: pl.DataFrame, oldest: datetime, now: datetime, days: int) -> pl.DataFrame:
    """Those `answerers` whose `first_seen` is recent, and who answer more than at first. Busiest first."""
    span = baseline_days(days)
    return users.filter(
        # Where history starts, everyone looks new.
        pl.lit(covers(oldest, now, span + days)),
        in_window("first_seen", now, span),
        pl.col("answers") >= _NEWCOMER_ANSWERS,
        pl.col("answers") > pl.col("before"),
    ).sort("answers", "user", descending=[True, False])
