"""Coherence, diversity and time of the default fit, beside 400 sweeps of tomotopy's LDA on the same words.

uv run python benchmarks/topic_quality.py [COMMUNITY...]
"""

import sys
import time

import numpy as np
from peer_lda import fit_lda, word_counts
from real_data import real_posts

from threadwise.posts import in_threads
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import fit_topics, prepare
from threadwise.topics.quality import diversity, npmi, top_items, top_own_words
from threadwise.topics.settings import TopicSettings
from threadwise.topics.subjects import beyond_background

TOPICS, SEEDS = 30, (1, 2, 3)
RANKINGS = {
    "as shown": lambda counts, shown: shown(counts),
    "relevance 0.6": lambda counts, _: top_items(
        counts / counts.sum(axis=1, keepdims=True).clip(1) ** 0.4, contrast=0
    ),
    "frequency": lambda counts, _: top_items(counts, contrast=0),
}

for name in sys.argv[1:] or ["onstartups", "urho3d", "redash"]:
    corpus = Corpus.learn(in_threads(real_posts(name)))
    tokens = prepare(corpus, TopicSettings())[0].words
    fit_topics(corpus, TopicSettings(sweeps=1))  # Loads the kernels.
    runs, sizes = {"TTEA": [], "tomotopy LDA": [], "less background": []}, []
    for seed in SEEDS:
        started = time.perf_counter()
        model = fit_topics(corpus, TopicSettings(topics=TOPICS, seed=seed), threads=1)
        runs["TTEA"].append((model.word_counts, top_own_words, time.perf_counter() - started))
        sizes += list(model.sizes / len(corpus))
        peer, seconds = fit_lda(tokens, TOPICS, 400, seed)
        counts = word_counts(peer, len(corpus.encoder.vocabulary))
        runs["tomotopy LDA"].append((counts, top_items, seconds))
        runs["less background"].append((beyond_background(counts), top_own_words, seconds))

    print(f"{name}: mean of {len(SEEDS)} seeds, one thread; top-10 NPMI / diversity by each ranking of words")
    print(f"  {'':16}{'seconds':>8}" + "".join(f"{ranking:>17}" for ranking in RANKINGS))
    for method, results in runs.items():
        cells = ""
        for rank in RANKINGS.values():
            tops = [rank(counts, shown) for counts, shown, _ in results]
            coherence = np.mean([npmi(top, corpus.words) for top in tops])
            cells += f"{coherence:9.3f} / {np.mean([diversity(top) for top in tops]):.3f}"
        print(f"  {method:16}{np.mean([seconds for *_, seconds in results]):8.1f}{cells}")
    print(f"  TTEA's topics hold from {min(sizes):.1%} to {max(sizes):.1%} of the posts")
