"""Reply sorting, tried on threads that it did not learn from."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from threadwise import progress
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.evaluation.replies_metrics import calibration, label_metrics, mark_metrics
from threadwise.posts import IS_QUESTION
from threadwise.replies.context import ContextRanker
from threadwise.replies.paper import PaperClassifier, Preprocessing
from threadwise.replies.protocol import METHODS, Sorter
from threadwise.replies.training import train
from threadwise.text.embeddings import Embedder

Fit = Callable[[pl.DataFrame], Sorter]
# Leaving one question out costs a fit for each, so a large community gives only a sample of its questions.
_LABELS_FITTED_IN_ALL, _FEWEST_LEFT_OUT = 200_000, 20
_FEWEST_REPLIES_TO_RANK = 3
_TELLING_TERMS = 15
_ABLATIONS = {
    "without stop words": Preprocessing(keep_stop_words=False),
    "without joined pairs": Preprocessing(join_pairs=False),
}


@dataclass(frozen=True)
class ReplyEvaluation:
    protocol: str
    # `labels`, or `accepted marks` where there are no labels of both kinds.
    truth: str
    threads: int
    replies: int
    # A row for each method. `order` is the order of posting, and `bundled` is `context` before any fit.
    methods: pl.DataFrame
    calibration: pl.DataFrame | None
    telling_terms: pl.DataFrame | None


def evaluate_replies(
    posts: pl.DataFrame,
    *,
    test: pl.DataFrame | None = None,
    methods: Sequence[str] = METHODS,
    folds: int = 5,
    leave_one_out: bool = False,
    ablate: bool = False,
    embed: Embedder | None = None,
) -> ReplyEvaluation:
    """Cross-validate by thread, or learn from `posts` and score `test`. Both are frames from `in_threads`."""
    if unknown := set(methods) - set(METHODS):
        raise ThreadwiseError(f"There is no reply method {min(unknown)!r}. Choose from {', '.join(METHODS)}.")
    if test is not None and leave_one_out:
        raise ThreadwiseError("Choose either a test file or leaving one question out.")
    scored, has_labels = _scorable(posts if test is None else test)
    if not _has_labels(posts) and (ablate or "context" not in methods):
        raise NotFittedError(
            "The paper's methods need labels of both kinds. Add some with `threadwise label`."
        )
    threads = scored["thread"].unique(maintain_order=True)
    if test is None:
        protocol, held_out = _split(threads, scored["is_answer"].count(), folds, leave_one_out)
    else:
        protocol, held_out = "a test file", [threads.to_list()]
    fits = _fits(methods if _has_labels(posts) else ["context"], ablate, embed)
    scored = scored.filter(pl.col("thread").is_in([thread for part in held_out for thread in part]))
    replies = scored.filter(~IS_QUESTION).select("id", "parent_id", "is_answer", "accepted")
    judged = {}
    with progress.task("Evaluating replies", len(fits) * len(held_out)) as advance:
        for name, fit in fits.items():
            # A method that some split leaves with one kind of label has no score.
            with suppress(NotFittedError):
                parts = []
                for part in held_out:
                    tested = pl.col("thread").is_in(part)
                    parts.append(fit(posts.filter(~tested)).judge(scored.filter(tested)))
                    advance(1)
                judged[name] = replies.join(
                    pl.concat(parts).drop("parent_id"), on="id", maintain_order="left"
                )
    measure = label_metrics if has_labels else mark_metrics
    in_order = measure(replies.with_columns(log_odds=0.0))
    rows = [{"method": name} | measure(result) for name, result in judged.items()]
    rows.append(
        {"method": "order"}
        | {key: in_order[key] if key in ("map", "mrr", "accepted_first") else None for key in in_order}
    )
    bands = [
        calibration(result).insert_column(0, pl.lit(name).alias("method"))
        for name, result in judged.items()
        if has_labels
    ]
    return ReplyEvaluation(
        protocol,
        "labels" if has_labels else "accepted marks",
        replies["parent_id"].n_unique(),
        replies["is_answer"].count() if has_labels else replies.height,
        pl.DataFrame(rows),
        pl.concat(bands) if bands else None,
        _telling_terms(posts) if ablate else None,
    )


def _has_labels(posts: pl.DataFrame) -> bool:
    return posts.filter(~IS_QUESTION)["is_answer"].drop_nulls().n_unique() == 2


def _scorable(posts: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """The threads whose truth is known, and whether it comes from labels."""
    if _has_labels(posts):
        return posts.filter(pl.col("is_answer").filter(~IS_QUESTION).count().over("thread") > 0), True
    readable = pl.col("body").filter(~IS_QUESTION).count() >= _FEWEST_REPLIES_TO_RANK
    marked = posts.filter((pl.col("accepted").filter(~IS_QUESTION).any() & readable).over("thread"))
    if marked.is_empty():
        raise ThreadwiseError(
            "There is nothing to score against. That takes replies labelled both as answers and as not, from "
            "`threadwise label` or an is_answer column, or threads with an accepted answer and three replies."
        )
    return marked, False


def _split(threads: pl.Series, labels: int, folds: int, leave_one_out: bool) -> tuple[str, list[list[str]]]:
    if folds < 2 or threads.len() < 2:
        raise ThreadwiseError(
            "Cross-validation needs two folds or more, and as many threads with known answers."
        )
    shuffled = threads[np.random.default_rng(0).permutation(threads.len())].to_list()
    if not leave_one_out:
        folds = min(folds, len(shuffled))
        return f"{folds}-fold cross-validation by thread", [shuffled[fold::folds] for fold in range(folds)]
    chosen = shuffled[: max(_LABELS_FITTED_IN_ALL // max(labels, len(shuffled) * 5), _FEWEST_LEFT_OUT)]
    sample = f", for a random {len(chosen):,} of {len(shuffled):,}" * (len(chosen) < len(shuffled))
    return f"leaving one question out{sample}", [[thread] for thread in chosen]


def _fits(methods: Sequence[str], ablate: bool, embed: Embedder | None) -> dict[str, Fit]:
    fits: dict[str, Fit] = {}
    for method in methods:
        if method == "context":
            fits[method] = lambda posts: train(posts, embed).ranker
            fits["bundled"] = lambda posts: ContextRanker.untrained(embed)
            continue
        fits[method] = partial(PaperClassifier.fit, method=method)
        for name, steps in _ABLATIONS.items() if ablate else ():
            fits[f"{method} {name}"] = partial(PaperClassifier.fit, method=method, preprocessing=steps)
    return fits


def _telling_terms(posts: pl.DataFrame) -> pl.DataFrame:
    """Naive Bayes's strongest terms each way, weighed by their use so as to pass over rare ones."""
    model = PaperClassifier.fit(posts, "nb")
    labelled = posts.filter(~IS_QUESTION, pl.col("is_answer").is_not_null())
    uses = Counter(
        term for terms in model.preprocessing.terms(labelled["body"]).distinct().sets() for term in terms
    )
    strength = {term: model.weights[term] * count**0.5 for term, count in uses.items()}
    ranked = sorted(strength, key=lambda term: (strength[term], term))
    rows = [
        (kind, term, model.weights[term], uses[term])
        for kind, side in (("answer", 1), ("other", -1))
        for term in ranked[::-side][:_TELLING_TERMS]
        if side * strength[term] > 0
    ]
    return pl.DataFrame(rows, ["points_to", "term", "log_odds", "replies"], orient="row")
