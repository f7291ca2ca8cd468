"""Two lists that a manager acts on: solutions that nobody marked, and answers that the votes hide.

`posts` is a frame from `in_threads`, which needs no text, and `judged` is from `ContextRanker.judge`.
"""

from collections.abc import Iterable

import polars as pl

from threadwise.replies.protocol import PROBABILITY

# The least chance that a listed thread is solved, and by the reply named.
_SURE_SOLUTION = 0.5
# A buried answer has this chance of being the best, and the most voted reply no more than this.
_GOOD, _WEAK = 0.5, 0.2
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
        .filter(_NOT_RULED_OUT)
        # A solved thread has an answer, unless it is one that a person has ruled out.
        .filter("in_time", pl.col("share") * pl.col("confidence") >= _SURE_SOLUTION)
        .sort("share", descending=True, maintain_order=True)
        .unique("thread", keep="first", maintain_order=True)
        .sort("confirmed", "thread", descending=True)
        .select("thread", pl.col("id").alias("reply"), "probability", "confirmed_by", "confirmed")
    )


def buried_answers(posts: pl.DataFrame, judged: pl.DataFrame, answers: Iterable[str]) -> pl.DataFrame:
    """Each thread's best answer, where a much weaker answer clearly leads in votes. The clearest come first.

    `answers` is the ids of the replies that count as answers. No other reply can bury one.
    """
    replies = _unmarked_replies(posts, judged).with_columns(pl.col("score").fill_null(0))
    competes = pl.coalesce("is_answer", pl.col("id").is_in(pl.Series(answers, dtype=pl.String).implode()))
    most_voted = (
        replies.filter(competes, ~_BY_ASKER)
        .sort("score", "best", descending=True, maintain_order=True)
        .unique("thread", keep="first")
        .select(
            "thread", pl.col("author", "best", "probability", "score").name.prefix("top_"), top_reply="id"
        )
    )
    return (
        # A reply that was voted down has not been overlooked.
        replies.filter((competes | _BY_ASKER) & _NOT_RULED_OUT, pl.col("best") > _GOOD, pl.col("score") >= 0)
        .join(most_voted, on="thread", maintain_order="left")
        .filter(pl.col("top_best") <= _WEAK, pl.col("top_score") - pl.col("score") >= _LEAST_LEAD)
        .sort(pl.col("best") - pl.col("top_best"), descending=True, maintain_order=True)
        .select(
            "thread",
            pl.col("id").alias("reply"),
            "probability",
            "score",
            "top_reply",
            "top_probability",
            "top_score",
        )
    )


def _unmarked_replies(posts: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    """The replies of threads with no accepted mark. `share` is `best`, given that some reply answers."""
    return (
        posts.filter(~pl.col("accepted").any().over("thread"))
        .join(judged.select("id", "best", "log_odds"), on="id", maintain_order="left")
        .with_columns(
            probability=pl.coalesce(pl.col("is_answer").cast(pl.Float64), PROBABILITY),
            share=pl.col("best") / pl.col("best").sum().over("thread"),
        )
    )
