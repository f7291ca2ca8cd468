"""Who carries a community's load, and who just behind them is worth inviting."""

from collections.abc import Collection

import polars as pl

from threadwise.insights.people import carriers, tallied
from threadwise.store.roster import Role

DAYS_READ = 180
# An invitation goes to those who lead the rest overall or, with this many answers, in a topic.
_LEADER_ANSWERS, _LEADING_A_TOPIC, _LEADING_OVERALL, _TOPICS_SHOWN = 2, 2, 10, 3


def proposals(answers: pl.DataFrame, core: Collection[str], around: Collection[str]) -> pl.DataFrame:
    """`tallied`, for those of `around` who are proposed, with the `role` and their main `topics`.

    `answers` have a `topic`, which is null before a fit. `core` are known to be core already.
    """
    core = {*core, *carriers(answers)}
    users = tallied(answers).filter(pl.col("user").is_in(list(around))).with_row_index("place")
    is_core = pl.col("user").is_in(list(core))
    behind = users.filter(~is_core)
    in_topics = (
        answers.drop_nulls("topic")
        .group_by("user", "topic")
        .len()
        .join(users["user", "place"], on="user")
        .sort("len", "place", "topic", descending=[True, False, False])
    )
    leaders = (
        in_topics.join(
            behind.filter(pl.col("answers") >= _LEADER_ANSWERS), on="user", how="semi", maintain_order="left"
        )
        .group_by("topic")
        .head(_LEADING_A_TOPIC)
    )
    invited = {*leaders["user"], *behind["user"].head(_LEADING_OVERALL)}
    topics = in_topics.group_by("user").agg(topics=pl.col("topic").head(_TOPICS_SHOWN))
    return (
        users.filter(is_core | pl.col("user").is_in(list(invited)))
        .join(topics, on="user", how="left", maintain_order="left")
        .select(
            "user",
            pl.when(is_core)
            .then(pl.lit(Role.core.value))
            .otherwise(pl.lit(Role.volunteer.value))
            .alias("role"),
            *("answers", "share", "last_answer"),
            pl.col("topics").fill_null([]),
        )
    )
