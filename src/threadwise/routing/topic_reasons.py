"""Reasons for a ranking by the papers' methods, which give none of their own: facts from the user's topic."""

from datetime import datetime, timedelta

import polars as pl

from threadwise.posts import HELPS_ANOTHER
from threadwise.routing.live.adviser import Advice, Suggestion
from threadwise.routing.protocol import Goal, Ranking
from threadwise.routing.reasons import Caveat, Reason, ReasonKind
from threadwise.topics.users import UserTopics

# With fewer answers above the lowest level than this, levels cannot tell users apart.
_LEAST_VOTED_ANSWERS = 30


def advice(
    users: UserTopics, ranking: Ranking, goal: Goal, topic: int | None, label: str, now: datetime
) -> Advice:
    """`topic`, from 0, is the question's main one, if it has any."""
    posts = users.posts.filter(pl.col("posted") <= now)
    counts = HELPS_ANOTHER if topic is None else HELPS_ANOTHER & (pl.col("topic") == topic)
    facts = (
        posts.filter(pl.col("author").is_in(ranking.users))
        .group_by("author")
        .agg(counts.sum().alias("answers"), pl.col("score").filter(counts).mean(), pl.col("posted").max())
        .rows_by_key("author", unique=True)
    )
    subject = None if topic is None else f"{topic + 1} ({label})"
    suggestions = []
    for user, score in zip(ranking.users, ranking.scores.tolist(), strict=True):
        replies, mean_score, last_active = facts.get(user, (0, None, None))
        reasons = [Reason(ReasonKind.replied, replies, subject=subject)]
        if goal == "best" and mean_score is not None:
            reasons.append(Reason(ReasonKind.mean_score, value=mean_score))
        if last_active is not None:
            days = (now - last_active) / timedelta(1)
            reasons.append(Reason(ReasonKind.last_posted, int(days), value=days, at=last_active))
        suggestions.append(Suggestion(user, score, None, reasons, [], last_active))

    has_few_votes = goal == "best" and posts.filter(counts, pl.col("level") > 1).height < _LEAST_VOTED_ANSWERS
    return Advice(
        suggestions, [], [Caveat.unknown_subject] * (topic is None) + [Caveat.few_votes] * has_few_votes
    )
