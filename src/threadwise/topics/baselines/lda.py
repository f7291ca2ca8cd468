"""LDA with one document a user, and UQA, in which each word's topic also emits its post's category."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise import progress
from threadwise.posts import HELPS_ANOTHER
from threadwise.topics.baselines.tables import TopicTables
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import prepare
from threadwise.topics.kernels.compiler import inline, kernel
from threadwise.topics.kernels.draws import sweep_key, uniform
from threadwise.topics.kernels.lane_math import add_to, count_up_to, last_lane, running_sums, unpadded
from threadwise.topics.kernels.lanes import LANES, floats, load, only_lane, store
from threadwise.topics.kernels.stacking import topic_table
from threadwise.topics.model import normalised
from threadwise.topics.settings import TopicSettings

_CATEGORY_PRIOR = 0.01
# A draw must wait for the last one in its document, so the sweep takes turns among this many runs of tokens.
STREAMS = 8
# It would also wait for the topics' totals, so it reads a copy that is out by at most a thousandth of them.
_MOST_LAG, _TOKENS_PER_LAG = 64, 1_000


class Tokens(NamedTuple):
    words: NDArray[np.int32]  # (tokens,)
    posts: NDArray[np.int32]  # (tokens,)
    documents: NDArray[np.int32]  # (posts,)
    categories: NDArray[np.int32]  # (posts,), or -1


class TokenCounts(NamedTuple):
    """Tokens by topic, with rows padded to whole lanes, and the priors of each table."""

    documents: NDArray[np.int32]
    words: NDArray[np.int32]
    categories: NDArray[np.int32]
    totals: NDArray[np.int32]  # All tokens, then those that have a category.
    topics: int
    document_prior: float
    word_prior: float
    category_prior: float


def fit_lda(corpus: Corpus, settings: TopicSettings) -> TopicTables:
    return _fit(corpus, settings, with_categories=False)


def fit_uqa(corpus: Corpus, settings: TopicSettings) -> TopicTables:
    """Categories shape the topics, but as in the TTEA authors' code, only a question's words are read."""
    return _fit(corpus, settings, with_categories=True)


def _fit(corpus: Corpus, settings: TopicSettings, *, with_categories: bool) -> TopicTables:
    corpus, settings = prepare(corpus, settings)
    # The default preset's priors and stopping rule are made for one topic a post.
    settings = replace(settings, preset="paper")
    tokens, counts, topics = start_tokens(corpus, settings, with_categories=with_categories)
    lag = min(len(topics) // _TOKENS_PER_LAG + 1, _MOST_LAG)
    with progress.task("Fitting topics", settings.most_sweeps) as advance:
        for sweep in range(1, settings.most_sweeps + 1):
            sweep_tokens(tokens, counts, topics, sweep_key(settings.seed, sweep), lag)
            advance(1)

    users = corpus.posts["author"].drop_nulls().unique().sort().to_list()
    by_user, by_word = counts.documents[:, : counts.topics], counts.words[:, : counts.topics]
    interest = normalised(by_user[: len(users)] + counts.document_prior, axis=1)
    answerers = tokens.documents[corpus.posts.select(HELPS_ANOTHER).to_series().to_numpy()]
    return TopicTables(
        encoder=corpus.encoder,
        users=users,
        interest=interest,
        # No post has a topic here, so a user's answers are shared out by their interests.
        answer_counts=interest * np.bincount(answerers, minlength=len(users))[:, None].astype(np.float32),
        word_counts=by_word,
        word_probabilities=normalised(by_word + counts.word_prior, axis=0),
        per_word=True,
    )


def start_tokens(
    corpus: Corpus, settings: TopicSettings, *, with_categories: bool
) -> tuple[Tokens, TokenCounts, NDArray[np.int16]]:
    """The tokens of a prepared corpus, in random topics. A post with no author is its own document."""
    documents = corpus.numbers("author").copy()
    unsigned = np.flatnonzero(documents < 0)
    documents[unsigned] = documents.max() + 1 + np.arange(len(unsigned))
    first_tag = corpus.posts.select(pl.coalesce(pl.col("tags").list.first(), "category").str.to_lowercase())
    known = corpus.encoder.tag_ids if with_categories else {}
    categories = first_tag.to_series().replace_strict(known, default=-1, return_dtype=pl.Int32).fill_null(-1)
    tokens = Tokens(corpus.words.items, corpus.words.owners, documents, categories.to_numpy(writable=True))

    priors, count = settings.priors, settings.topic_count
    rows = (documents.max() + 1, len(corpus.encoder.vocabulary), len(corpus.encoder.tags), 2)
    by_document, by_word, by_category, totals = (topic_table(size, count) for size in rows)
    counts = TokenCounts(
        by_document, by_word, by_category, totals, count, priors.interest, priors.word, _CATEGORY_PRIOR
    )
    topics = np.random.default_rng(settings.seed).integers(count, size=len(tokens.words), dtype=np.int16)
    count_tokens(tokens, counts, topics)
    return tokens, counts, topics


@kernel
def count_tokens(tokens: Tokens, counts: TokenCounts, topics: NDArray[np.int16]) -> None:
    for token in range(len(topics)):
        post, topic = tokens.posts[token], topics[token]
        counts.documents[tokens.documents[post], topic] += 1
        counts.words[tokens.words[token], topic] += 1
        counts.totals[0, topic] += 1
        if tokens.categories[post] >= 0:
            counts.categories[tokens.categories[post], topic] += 1
            counts.totals[1, topic] += 1


@inline
def _redraw(
    tokens: Tokens,
    counts: TokenCounts,
    totals: NDArray[np.int32],
    sums: NDArray[np.float32],
    token: int,
    old: int,
    chance: float,
    size: int,
) -> int:
    """Draw a token's topic and move it there. `sums` is scratch, and `size` is a bound on the topics."""
    by_document, by_word, by_category, _, topics, alpha, beta, gamma = counts
    post = np.uint64(tokens.posts[token])
    word, document, category = tokens.words[token], tokens.documents[post], tokens.categories[post]
    so_far = floats(0)
    for column in range(0, size, LANES):
        itself = only_lane(old - column)
        above = unpadded(floats(load(by_word, word, column) + itself) + beta, column, topics)
        above = above * (floats(load(by_document, document, column) + itself) + alpha)
        below = floats(load(totals, 0, column) + itself) + len(by_word) * beta
        if category >= 0:
            above = above * (floats(load(by_category, category, column) + itself) + gamma)
            below = below * (floats(load(totals, 1, column) + itself) + len(by_category) * gamma)
        running = running_sums(above / below) + so_far
        store(sums, 0, column, running)
        so_far = last_lane(running)
    point, new = so_far * chance, 0
    for column in range(0, size, LANES):
        new += count_up_to(load(sums, 0, column), point)
    new = min(new, topics - 1)
    for column in range(0, size, LANES):
        change = only_lane(old - column) - only_lane(new - column)
        add_to(by_word, word, column, change)
        add_to(by_document, document, column, change)
        add_to(counts.totals, 0, column, change)
        if category >= 0:
            add_to(by_category, category, column, change)
            add_to(counts.totals, 1, column, change)
    return new


@kernel
def sweep_tokens(
    tokens: Tokens, counts: TokenCounts, topics: NDArray[np.int16], key: np.uint64, lag: int
) -> None:
    """Redraw each of `topics`, which is (tokens,), from counts that leave its token out:

        p(k) ~ (n_uk + alpha) * (n_kw + beta)/(n_k + V beta) * (m_kc + gamma)/(m_k + C gamma)

    n_k and m_k are read afresh every `lag` tokens, so with 1 this is the exact sampler.
    """
    totals, sums = counts.totals.copy(), np.empty((1, counts.totals.shape[1]), np.float32)
    span, stale = -(-len(topics) // STREAMS), 0
    for step in range(span):
        for token in range(np.uint64(step), np.uint64(len(topics)), np.uint64(span)):
            old, chance = topics[token], uniform(key, token)
            # Told that one run of lanes is enough, the compiler drops the loops over them.
            if counts.topics <= LANES:
                topics[token] = _redraw(tokens, counts, totals, sums, token, old, chance, LANES)
            else:
                topics[token] = _redraw(tokens, counts, totals, sums, token, old, chance, counts.topics)
            stale += 1
            if stale == lag:
                stale = 0
                for column in range(0, counts.topics, LANES):
                    store(totals, 0, column, load(counts.totals, 0, column))
                    store(totals, 1, column, load(counts.totals, 1, column))
