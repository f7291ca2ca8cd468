"""Fitting the context ranker to what a community has: nothing, accepted marks and likes, or labels."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.replies.booster import Booster
from threadwise.replies.context import ContextRanker
from threadwise.replies.detail import in_detail
from threadwise.replies.evidence import Evidence
from threadwise.replies.lexicon import Lexicon, naive_bayes
from threadwise.replies.linear import Linear
from threadwise.replies.protocol import Floats, probability
from threadwise.replies.regression import Regression, choice_loss, label_loss
from threadwise.text.embeddings import Embedder
from threadwise.trees import Trees

# Settings were chosen by cross-validation. Only the newest threads are read, up to this many posts.
_MOST_MARKED_POSTS, _MOST_LABELLED_POSTS = 4_000, 25_000
_LONGEST_MARKED_THREAD = 100
_FEWEST_MARKED_THREADS = 10
_FEWEST_LABELS_FOR_TREES = 1_500
# A thread's likes together count for this much of an accepted mark.
_LIKES = 0.3
# How firmly, beside the marks, a reply is held to what the bundled model made of it.
_BELIEF = 0.15
_FREEDOM_FROM_MARKS = {"bias": 0.5, "signals": 0.1, "wording": 0.7, "meaning": 0.5}
_FREEDOM_FROM_LABELS = {
    "bias": 0.5,
    "signals": 0.1,
    "wording": 0.8,
    "subject": 0.7,
    "outline": 0.9,
    "author": 0.4,
    "question": 0.6,
    "previous": 0.4,
    "next": 0.4,
    "meaning": 0.7,
}
# Votes go to whoever came first, which says nothing of a reply's worth.
_ORDER = ("position", "first", "last", "place_in_thread", "delay", "pause")
_TREES = 300
_BOOSTING = {
    "objective": "binary:logistic",
    "max_depth": 4,
    "eta": 0.045,
    "subsample": 0.7,
    "colsample_bytree": 0.4,
    "min_child_weight": 8,
    "max_bin": 32,
    "nthread": 1,
}


@dataclass(frozen=True)
class Trained:
    ranker: ContextRanker
    # What it learned from, beyond the bundled model.
    marked_threads: int
    labels: int

    @property
    def summary(self) -> str:
        learned = [f"marks and likes in {self.marked_threads:,} threads"] * bool(self.marked_threads)
        learned += [f"{self.labels:,} labels"] * bool(self.labels)
        model = "the bundled model" + ", with embeddings" * bool(self.ranker.embed)
        advice = (
            ""
            if self.labels
            else " Labelling some answers and non-answers with `threadwise label` improves it."
        )
        return f"Reply sorting uses {model}{', adapted to ' * bool(learned)}{' and '.join(learned)}.{advice}"


def train(posts: pl.DataFrame, embed: Embedder | None = None) -> Trained:
    """Each level starts from the one before. `posts` is a frame from `in_threads`."""
    linear = ContextRanker.untrained(embed).linear
    posts = posts.with_columns(pl.when(~IS_QUESTION).then("is_answer").alias("is_answer"))
    has_both = posts["is_answer"].drop_nulls().n_unique() == 2
    if not has_both:
        # Answers labelled with no non-answers beside them say no more than accepted marks do.
        posts = posts.with_columns(accepted=pl.col("accepted").fill_null(False) | pl.col("is_answer"))
    marked = _marked_threads(posts)
    if (marked_threads := marked["thread"].n_unique()) >= _FEWEST_MARKED_THREADS:
        linear = _adapt(linear, Evidence.of(marked, embed))
    else:
        marked_threads = 0
    if not has_both:
        return Trained(ContextRanker(linear, None, embed), marked_threads, 0)
    labelled = _newest(posts, pl.col("is_answer").count() > 0, pl.lit(True), _MOST_LABELLED_POSTS)
    linear, booster = _learn(linear, in_detail(Evidence.of(labelled, embed)))
    return Trained(ContextRanker(linear, booster, embed), marked_threads, labelled["is_answer"].count())


def _marked_threads(posts: pl.DataFrame) -> pl.DataFrame:
    """Threads in which marks or likes set some replies above others, those with marks first."""
    accepted = pl.col("accepted").fill_null(False).filter(~IS_QUESTION)
    likes = pl.col("score").fill_null(0).clip(0).filter(~IS_QUESTION)
    telling = (accepted.max() != accepted.min()) | (likes.max() > likes.min())
    readable = (pl.col("body").filter(~IS_QUESTION).count() > 0) & (pl.len() <= _LONGEST_MARKED_THREAD)
    return _newest(posts, telling & readable, accepted.any(), _MOST_MARKED_POSTS)


def _newest(posts: pl.DataFrame, wanted: pl.Expr, preferred: pl.Expr, most_posts: int) -> pl.DataFrame:
    threads = (
        posts.group_by("thread")
        .agg(pl.len(), pl.col("asked").first(), wanted=wanted, preferred=preferred)
        .filter("wanted")
        .sort("preferred", "asked", "thread", descending=True)
        .filter(pl.col("len").cum_sum() - pl.col("len") < most_posts)
    )
    return posts.join(threads, on="thread", how="semi", maintain_order="left")


def _adapt(start: Linear, evidence: Evidence) -> Linear:
    parsed, replies = evidence.parsed, evidence.parsed.is_reply
    accepted = parsed.posts["accepted"].fill_null(False).to_numpy()
    likes = parsed.posts["score"].fill_null(0).clip(0).to_numpy()
    votes = accepted / parsed.total(accepted).clip(1) + _LIKES * likes / parsed.total(likes).clip(1)
    choice = choice_loss(votes[replies], parsed.thread[replies])
    # An unaccepted reply is not thereby a non-answer, so each is held to what was believed of it.
    believed = np.where(accepted, 1.0, probability(start.log_odds(evidence)))
    belief = label_loss(believed[replies], _BELIEF)

    def loss(scores: Floats) -> tuple[float, Floats]:
        first, second = choice(scores), belief(scores)
        return first[0] + second[0], first[1] + second[1]

    return Regression(evidence, start, _FREEDOM_FROM_MARKS, fixed=_ORDER).solve(replies, loss)[0]


def _learn(start: Linear, evidence: Evidence) -> tuple[Linear, Booster | None]:
    known = evidence.parsed.posts["is_answer"].is_not_null().to_numpy()
    labels = evidence.parsed.posts["is_answer"].fill_null(False).to_numpy().astype(np.float64)
    linear, _ = Regression(evidence, start, _FREEDOM_FROM_LABELS).solve(known, label_loss(labels[known]))
    if known.sum() < _FEWEST_LABELS_FOR_TREES:
        return linear, None
    import xgboost

    answers, lexicons, ratios = labels > 0, {}, {}
    for name, bag in evidence.bags.items():
        by_term, ratios[name] = naive_bayes(bag, answers, known & ~answers, evidence.parsed.thread)
        lexicons[name] = Lexicon.of(linear.bags[name], by_term)
    table = np.column_stack(list(Booster.columns(evidence, ratios).values()))
    trees = xgboost.train(_BOOSTING, xgboost.DMatrix(table[known], labels[known], nthread=1), _TREES)
    return replace(linear, bags={}), Booster(lexicons, Trees.from_booster(trees))
