"""Two lists that a manager acts on: solutions that nobody marked, and answers that the votes hide.

`posts` is a frame from `in_threads`, which needs no text, and `judged` is from `ContextRanker.judge`.
"""

from collections.abc import Iterable

import polars as pl

from threadwise.posts import SETTLED_DAYS
from threadwise.replies.protocol import PROBABILITY

# The chance that a listed thread is solved, and by the reply named, is above this. Only one reply can pass.
_SURE_SOLUTION = 0.55
# A buried answer has this chance of being the best, and this many times that of the answer above it.
_GOOD, _TIMES_BETTER = 0.5, 2
# Probabilities of being an answer: below the first no reader would take a reply for one, and the second is
# needed where the asker has not vouched for it.
_PLAUSIBLE, _PLAIN = 0.25, 0.8
# One vote's lead may be anyone's whim.
_LEAST_LEAD = 2
_BY_ASKER = (pl.col("author") == pl.col("asker")).fill_null(False)
_NOT_RULED_OUT = pl.col("is_answer").ne_missing(False)


def unmarked_solutions(posts: pl.DataFrame, judged: pl.DataFrame, solved: pl.DataFrame) -> pl.DataFrame:
    """Solved threads with no accepted mark, newest first, where it is clear which reply to mark.

    `solved` gives each such `thread`, the post that it was `decided_by`, and the `confidence` in that.
    """
    place, says_so = pl.int_range(pl.len()), pl.col("id") == pl.col("decided_by")
    # If no reply says that it is solved, any of them may have done it.
    confirmation = pl.coalesce(place.filter(says_so).first(), pl.len() - 1)
    return (
        _unmarked_replies(posts, judged)
        .join(solved.select("thread", "decided_by", "confidence"), on="thread", maintain_order="left")
        .with_columns(
            confirmed_by=pl.col("id").get(confirmation).over("thread"),
            confirmed=pl.col("posted").get(confirmation).over("thread"),
            # An asker may announce success first and give the fix after.
            in_time=(place <= confirmation).over("thread") | _BY_ASKER,
        )
        .filter("in_time", _NOT_RULED_OUT, pl.col("share") * pl.col("confidence") > _SURE_SOLUTION)
        .sort("confirmed", "thread", descending=True)
        .select("thread", pl.col("id").alias("reply"), "probability", "confirmed_by", "confirmed")
    )


def buried_answers(posts: pl.DataFrame, judged: pl.DataFrame, answers: Iterable[str]) -> pl.DataFrame:
    """Each thread's best answer, where an earlier and weaker one leads in votes, the clearest cases first.

    `answers` is the ids of the replies that count as answers. No other reply can bury one.
    Voters who saw both judge better than a model, so the best must have come after they left, or have
    the asker's word that it works.
    """
    counted = pl.col("id").is_in(pl.Series(list(answers), dtype=pl.String).implode())
    replies = _unmarked_replies(posts, judged).with_columns(
        pl.col("score").fill_null(0), competes=pl.coalesce("is_answer", counted), row=pl.int_range(pl.len())
    )
    compared = pl.col("row", "author", "posted", "best", "probability", "score")
    most_voted = (
        replies.filter("competes", ~_BY_ASKER, pl.col("probability") >= _PLAUSIBLE)
        .sort("score", "best", descending=True, maintain_order=True)
        .unique("thread", keep="first")
        .select("thread", compared.name.prefix("top_"), top_reply="id")
    )
    best, vouched = pl.col("best"), pl.col("vouched") > 0.5
    came_late = pl.col("posted") - pl.col("top_posted") >= pl.duration(days=SETTLED_DAYS)
    return (
        replies.filter(best > _GOOD, _NOT_RULED_OUT)
        .join(most_voted, on="thread", maintain_order="left")
        .filter(
            pl.col("competes") | (_BY_ASKER & vouched),
            pl.col("row") > pl.col("top_row"),
            # A user's second answer usually adds to their first.
            (pl.col("author") != pl.col("top_author")).fill_null(True),
            vouched | (came_late & (pl.col("probability") >= _PLAIN)),
            best >= _TIMES_BETTER * pl.col("top_best"),
            # A reply that was voted down has not been overlooked.
            pl.col("score").is_between(0, pl.col("top_score") - _LEAST_LEAD),
        )
        .sort(best - pl.col("top_best"), descending=True, maintain_order=True)
        .rename({"id": "reply"})
        .select("thread", "reply", "probability", "score", "top_reply", "top_probability", "top_score")
    )


def _unmarked_replies(posts: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    """The replies of threads with no accepted mark. `share` is `best`, given that some reply answers."""
    return (
        posts.filter(~pl.col("accepted").any().over("thread"))
        .join(judged.select("id", "log_odds", "best", "vouched"), on="id", maintain_order="left")
        .with_columns(
            probability=pl.coalesce(pl.col("is_answer").cast(pl.Float64), PROBABILITY),
            share=pl.col("best") / pl.col("best").sum().over("thread"),
        )
    )
