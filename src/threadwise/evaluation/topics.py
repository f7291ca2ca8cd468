"""How well topic models predict their users' later words, and how readable their topics are."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from operator import call

import numpy as np
import polars as pl
from scipy.special import logsumexp

from threadwise.errors import ThreadwiseError
from threadwise.evaluation.splits import Period, regulars_posts
from threadwise.posts import between
from threadwise.topics.baselines.models import FITTERS, load_kernels
from threadwise.topics.baselines.tables import TopicTables
from threadwise.topics.corpus import Corpus, Mapper
from threadwise.topics.quality import diversity, npmi, top_items, top_own_words
from threadwise.topics.settings import TopicSettings

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class TopicSample:
    """The regulars' posts before the split, and those after it in the same words."""

    training: Corpus
    held_out: Corpus

    @classmethod
    def cut(cls, posts: pl.DataFrame, period: Period, min_posts: int) -> "TopicSample":
        training = Corpus.learn(regulars_posts(posts, period, min_posts))
        if not len(training.words.items):
            raise ThreadwiseError("Topics are judged by words, but these posts have no titles or bodies.")
        is_regular = pl.col("author").is_in(training.posts["author"].unique().implode())
        held_out = training.encoder.encode(
            posts.filter(between("posted", period.split, period.until), is_regular)
        )
        if not len(held_out.words.items):
            raise ThreadwiseError(
                f"No user of the training window wrote a known word from {period.split:%F} on, so there is "
                "nothing to predict. Use an earlier --split, or a lower --min-posts."
            )
        return cls(training, held_out)


def compare_topics(
    posts: pl.DataFrame,
    period: Period,
    models: Sequence[str],
    settings: Sequence[TopicSettings],
    runs: int,
    map: Mapper = map,
) -> pl.DataFrame:
    """A row for each model and setting, with its figures as means over `runs` seeds."""
    samples = {
        least: TopicSample.cut(posts, period, least) for least in {chosen.min_posts for chosen in settings}
    }
    rows, jobs = [], []
    for chosen, model, run in product(settings, models, range(runs)):
        sample = samples[chosen.min_posts]
        seeded = replace(chosen.sized_for(sample.training.posts["thread"].n_unique()), seed=chosen.seed + run)
        rows.append({"method": model, "topics": seeded.topics, "min_posts": seeded.min_posts})
        jobs.append(partial(judge_model, sample, model, seeded))
    return (
        pl.DataFrame([row | figures for row, figures in zip(rows, map(call, jobs), strict=True)])
        .group_by("method", "topics", "min_posts", maintain_order=True)
        .agg(
            pl.col("perplexity", "npmi", "diversity").mean(),
            pl.col("fit_seconds").median(),
            pl.col("training_posts", "test_posts").first(),
            runs=pl.len(),
        )
    )


def judge_model(sample: TopicSample, model: str, settings: TopicSettings) -> dict[str, float]:
    load_kernels(model)
    started = time.perf_counter()
    tables = FITTERS[model](sample.training, settings)
    seconds = time.perf_counter() - started
    top_words = (top_own_words if tables.has_background else top_items)(tables.word_counts)
    return {
        "perplexity": perplexity(tables, sample.held_out),
        "npmi": float(npmi(top_words, sample.training.words).mean()),
        "diversity": diversity(top_words),
        "fit_seconds": seconds,
        "training_posts": len(sample.training),
        "test_posts": len(sample.held_out),
    }


def perplexity(tables: TopicTables, posts: Corpus) -> float:
    """Equations 10 and 11, for posts by the model's users. A per-word model mixes topics at each word."""
    users = posts.posts["author"].replace_strict(tables.users, range(len(tables.users))).to_numpy()
    words = posts.words
    probabilities = tables.word_probabilities if tables.word_chances is None else tables.word_chances
    chunks = np.array_split(
        np.arange(len(posts)), len(words.items) * probabilities.shape[1] // _CELLS_AT_ONCE + 1
    )
    logs, total = np.log(probabilities), 0.0
    for chunk in chunks:
        bags, interest = words.take(chunk), tables.interest[users[chunk]]
        if tables.per_word:
            chances = np.einsum("wk,wk->w", interest[bags.owners], probabilities[bags.items])
            total += np.log(chances).sum(dtype=np.float64)
        else:
            total += logsumexp(bags.sums(logs).astype(np.float64) + np.log(interest), axis=1).sum()
    return float(np.exp(-total / len(words.items)))
