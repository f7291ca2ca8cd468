"""Which replies count as answers, and where that leaves each thread."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.replies.context import ContextRanker
from threadwise.replies.evidence import Evidence
from threadwise.replies.linear import bundled
from threadwise.replies.parsed_threads import ParsedThreads, in_batches
from threadwise.replies.protocol import PROBABILITY

# On forums, well over this share of replies are short, or by someone who has posted in the thread already.
# On Stack Exchange about a fiftieth are. It takes some replies to tell which a community is.
_CHATTY, _SHORT, _REPLIES_TO_TELL = 0.08, 50, 200
_VERDICT = pl.Enum(["solved", "thanks", "stuck"])
ASSESSED = pl.Schema(
    {"id": pl.String(), "parent_id": pl.String(), "log_odds": pl.Float64(), "verdict": _VERDICT}
)
_LIKELY = pl.col("probability") > 0.5
# A buried answer is at least this likely, and this much likelier than the reply with most votes.
_GOOD, _CLEARLY_BETTER = 0.7, 0.25


@dataclass(frozen=True)
class Standing:
    # `id`, `parent_id`, and the `probability` of being an answer.
    replies: pl.DataFrame
    # For each thread with replies: `thread`, `answered`, `looks_solved` and `stuck`.
    threads: pl.DataFrame


def answers_on_arrival(posts: pl.DataFrame, *, stack_exchange: bool = False) -> pl.Series:
    """For each row of a frame from `in_threads`, the probability that it is an answer; null for a question.

    A reply is judged by the bundled model, on itself and the posts before it, so later posts change
    nothing. A label or an accepted mark settles it: leave those columns out to do without them.
    """
    posts = posts.with_columns(_settled(posts.columns, _answers_only_so_far() | stack_exchange))
    open_threads = posts.filter((pl.col("settled").is_null() & ~IS_QUESTION).any().over("thread"))
    judged = [pl.DataFrame(schema={"id": pl.String, "log_odds": pl.Float64})]
    for batch in in_batches(open_threads):
        evidence = Evidence.on_arrival(batch)
        judged.append(evidence.parsed.posts.select("id", log_odds=bundled("on_arrival").log_odds(evidence)))
    posts = posts.join(pl.concat(judged), on="id", how="left", maintain_order="left")
    return posts.select(
        probability=pl.when(~IS_QUESTION).then(pl.coalesce("settled", PROBABILITY))
    ).to_series()


def replies_are_all_answers(posts: pl.DataFrame) -> bool:
    """Whether a frame from `in_threads` looks like Stack Exchange's, where nobody converses in replies."""
    return bool(posts.select(_answers_only_so_far().last()).item())


def assess(ranker: ContextRanker, posts: pl.DataFrame) -> pl.DataFrame:
    """Each reply's `log_odds`, and for the asker's own the `verdict` that it gives on the thread so far."""
    assessed = [pl.DataFrame(schema=ASSESSED)]
    for batch in in_batches(posts):
        evidence = Evidence.of(batch, ranker.embed)
        assessed.append(ranker.weigh(evidence).with_columns(verdict=_verdicts(evidence.parsed)))
    return pl.concat(assessed)


def standing(posts: pl.DataFrame, assessed: pl.DataFrame | None) -> Standing:
    """From a frame from `in_threads` and its assessment, or None where every reply is an answer."""
    replies = (
        posts.filter(~IS_QUESTION)
        .with_columns(_settled(posts.columns, pl.lit(assessed is None)))
        .join(
            (ASSESSED.to_frame() if assessed is None else assessed).drop("parent_id"),
            on="id",
            how="left",
            maintain_order="left",
        )
        .with_columns(probability=pl.coalesce("settled", PROBABILITY, 1.0))
        .with_row_index("row")
    )
    row, verdict = pl.col("row").cast(pl.Int64), pl.col("verdict")
    threads = replies.group_by("thread", maintain_order=True).agg(
        marked=pl.col("accepted").any(),
        first_answer=row.filter(_LIKELY).min(),
        last_answer=row.filter(_LIKELY & pl.col("author").ne_missing(pl.col("asker"))).max(),
        verdict=verdict.drop_nulls().last(),
        verdict_row=row.filter(verdict.is_not_null()).max(),
    )
    thanked = (verdict == "thanks") & (pl.col("first_answer") < pl.col("verdict_row"))
    solved = (pl.col("marked") | (verdict == "solved") | thanked).fill_null(False)
    stuck = (verdict == "stuck") & (pl.col("last_answer").fill_null(-1) < pl.col("verdict_row")) & ~solved
    answered = solved | pl.col("first_answer").is_not_null()
    return Standing(
        replies.select("id", "parent_id", "probability"),
        threads.select("thread", answered=answered, looks_solved=solved, stuck=stuck.fill_null(False)),
    )


def unmarked_solutions(posts: pl.DataFrame, assessed: pl.DataFrame) -> pl.DataFrame:
    """Threads with no accepted mark whose asker last reported success, each with the reply to mark."""
    replies = posts.join(assessed.drop("parent_id"), on="id", maintain_order="left").with_row_index("row")
    said = pl.col("verdict").is_not_null()
    return (
        replies.filter(
            ~pl.col("accepted").any().over("thread"),
            pl.col("verdict").drop_nulls().last().over("thread") == "solved",
            pl.col("row") <= pl.col("row").filter(said).max().over("thread"),
        )
        .with_columns(
            confirmed_by=pl.col("id").last().over("thread"), confirmed=pl.col("posted").last().over("thread")
        )
        .filter(pl.coalesce("is_answer", pl.col("log_odds") > 0))
        .sort("log_odds", descending=True, maintain_order=True)
        .unique("thread", keep="first", maintain_order=True)
        .select("thread", pl.col("id").alias("reply"), PROBABILITY, "confirmed_by", "confirmed")
        .sort("confirmed", descending=True, maintain_order=True)
    )


def buried_answers(posts: pl.DataFrame, assessed: pl.DataFrame) -> pl.DataFrame:
    """Each thread's likeliest answer, where a much less likely reply has the most votes."""
    replies = posts.join(assessed.select("id", PROBABILITY), on="id", maintain_order="left").with_columns(
        pl.col("score").fill_null(0),
        probability=pl.coalesce(pl.col("is_answer").cast(pl.Float64), "probability"),
    )
    best, top = pl.col("probability").arg_max(), pl.col("score").arg_max()
    gap = pl.col("probability") - pl.col("top_probability")
    return (
        replies.sort("probability", descending=True, maintain_order=True)
        .group_by("thread", maintain_order=True)
        .agg(
            pl.col("id").get(best).alias("reply"),
            pl.col("probability", "score", "accepted").get(best),
            pl.col("id").get(top).alias("top_reply"),
            pl.col("probability", "score", "accepted").get(top).name.prefix("top_"),
        )
        # The asker has the last word on a reply that they accepted, and a reply voted down is not overlooked.
        .filter(pl.col("accepted", "top_accepted").ne_missing(True), pl.col("score") >= 0)
        .filter(pl.col("probability") >= _GOOD, gap >= _CLEARLY_BETTER, pl.col("score") < pl.col("top_score"))
        .sort(gap, descending=True, maintain_order=True)
        .drop("accepted", "top_accepted")
    )


def _answers_only_so_far() -> pl.Expr:
    """For each post, whether the community up to then looks like one whose replies are all answers."""
    known = ~IS_QUESTION & pl.col("author").is_not_null()
    returns = ~pl.struct("thread", "author").is_first_distinct()
    chats = known & (returns | (pl.col("body").str.len_bytes() < _SHORT).fill_null(False))
    nothing_to_read = (~IS_QUESTION & pl.col("body").is_not_null()).cum_sum() == 0
    return nothing_to_read | (known.cum_sum() >= _REPLIES_TO_TELL) & (
        chats.cum_sum() < _CHATTY * known.cum_sum()
    )


def _settled(columns: list[str], answers_only: pl.Expr) -> pl.Expr:
    """1 or 0 where no model is needed."""
    label, accepted = (
        pl.col(name) if name in columns else pl.lit(None) for name in ("is_answer", "accepted")
    )
    return pl.coalesce(label.cast(pl.Float64), pl.when(answers_only | accepted).then(1.0)).alias("settled")


def _verdicts(parsed: ParsedThreads) -> pl.Series:
    has = {name: values > 0 for name, values in parsed.traits.items()}
    asks = has["question_marks"]
    verdicts = np.select(
        [
            ~parsed.by_asker,
            has["solved"] & ~has["stuck"] & ~asks,
            ~has["solved"] & (has["stuck"] | has["plea"] | (has["ends_asking"] & ~has["thanks"])),
            has["thanks"] & ~asks & ~has["stuck"] & ~has["will_try"],
        ],
        ["", "solved", "stuck", "thanks"],
        "",
    )
    return pl.Series(verdicts[parsed.is_reply]).cast(_VERDICT, strict=False)
