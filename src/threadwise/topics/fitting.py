"""From a corpus to a fitted TTEA model."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.blas import one_blas_thread
from threadwise.errors import ThreadwiseError
from threadwise.posts import SETTLED_DAYS
from threadwise.text.bags import Bags, Ids, starts_of
from threadwise.topics.continuing import Earlier, Start, continued_start, held_back
from threadwise.topics.corpus import Corpus, score_levels
from threadwise.topics.kernels.stacking import Alphabet, stack
from threadwise.topics.model import POST_COLUMNS, TopicModel
from threadwise.topics.periods import period_number
from threadwise.topics.phrases import title_labels
from threadwise.topics.settings import MOST_TOPICS, TopicSettings
from threadwise.topics.start import clustered_topics
from threadwise.topics.subjects import MOST_REPEATS, subject_words, word_tables
from threadwise.topics.ttea_chain import Machines, TteaChain
from threadwise.topics.ttea_kernel import Authors

# The prior of a refit's anchors. The smaller, the more evidence a post needs to leave the topic that it had.
_ANCHOR_PRIOR = 0.1


class Checkpoints(Protocol):
    """Where one particular fit keeps its progress: the sweeps made, and every post's topic."""

    def load(self) -> tuple[int, NDArray[np.int32]] | None: ...

    def offer(self, sweeps: int, topics: NDArray[np.int32]) -> None: ...


def fit_topics(
    corpus: Corpus,
    settings: TopicSettings,
    threads: int | None = None,
    *,
    earlier: Earlier | None = None,
    machines: Machines | None = None,
    checkpoints: Checkpoints | None = None,
) -> TopicModel:
    """Fit TTEA, going on from an `earlier` fit if the preset allows it.

    The model depends on the corpus, the settings and `earlier` alone, not on where or in how many goes.
    """
    is_fixed = settings.topics is not None
    corpus, settings = _chosen(corpus, settings)
    read, start = corpus, None
    if settings.preset != "paper":
        read = corpus.with_words(subject_words(corpus))
        if earlier:
            with one_blas_thread():
                random = np.random.default_rng(settings.seed)
                start = continued_start(read, earlier, settings.topic_count, is_fixed, random)
    run = partial(_sample, read, threads, machines, checkpoints)
    if earlier is None or start is None:
        topics, sweeps = run(settings, None)
        by_size = np.argsort(-np.bincount(topics, minlength=settings.topic_count), kind="stable")
        return _model(corpus, settings, np.argsort(by_size)[topics], sweeps, settings.topic_count)

    topics, sweeps = start.topics, 0
    if not start.is_final:
        in_use = np.flatnonzero(np.bincount(start.topics))
        lanes = in_use.searchsorted(start.topics)
        lanes, sweeps = run(replace(settings, topics=max(len(in_use), 2)), replace(start, topics=lanes))
        topics = held_back(corpus, start, in_use[lanes.clip(max=len(in_use) - 1)], settings.seed)
    # A new topic that kept no post takes no number.
    numbers = np.union1d(np.arange(earlier.numbers), np.flatnonzero(np.bincount(topics)))
    model = _model(corpus, settings, numbers.searchsorted(topics), sweeps, len(numbers), earlier.labels)
    retired = earlier.retired if not sweeps else np.flatnonzero(model.sizes == 0).tolist()
    return replace(
        model,
        settings=replace(settings, topics=int(np.clip(len(numbers) - len(retired), 2, MOST_TOPICS))),
        retired=sorted(retired),
        merged=start.merged,
        is_continued=True,
    )


def _sample(
    corpus: Corpus,
    threads: int | None,
    machines: Machines | None,
    checkpoints: Checkpoints | None,
    settings: TopicSettings,
    start: Start | None,
) -> tuple[NDArray[np.int64], int]:
    """Each post's topic, and how many sweeps that took."""
    chain, order = start_chain(corpus, settings, checkpoints.load() if checkpoints else None, start)
    with chain.threads(threads) if machines is None else machines.executor(chain) as executor:
        for _ in chain.stages(settings, executor):
            if checkpoints:
                checkpoints.offer(chain.sweeps, chain.topics)
    topics = np.empty(len(corpus), np.int64)
    topics[order] = chain.topics
    return topics, chain.sweeps


def _model(
    corpus: Corpus, settings: TopicSettings, topics: Ids, sweeps: int, count: int, labels: Sequence[str] = ()
) -> TopicModel:
    vocabulary, posts = corpus.encoder.vocabulary, corpus.posts.with_columns(topic=topics.astype(np.int16))
    if settings.preset == "paper":
        own, background = corpus.words.by_group(len(vocabulary), topics, count), np.zeros(0, np.int32)
    else:
        own, background = word_tables(corpus, topics, count)
    return TopicModel(
        settings=settings,
        encoder=corpus.encoder,
        word_counts=own,
        tag_counts=corpus.tags.by_group(len(corpus.encoder.tags), topics, count),
        highest_score=_highest(corpus.posts["score"]),
        sweeps=sweeps,
        posts=posts.select(*POST_COLUMNS, "topic"),
        background=background,
        phrases=title_labels(posts, vocabulary, own, labels),
    )


def prepare(corpus: Corpus, settings: TopicSettings) -> tuple[Corpus, TopicSettings]:
    """The posts and words that the baselines are to see, and the settings with their number of topics."""
    corpus, settings = _chosen(corpus, settings)
    if settings.preset != "paper":
        corpus = corpus.with_words(corpus.words.capped(MOST_REPEATS))
    return corpus, settings


def _chosen(corpus: Corpus, settings: TopicSettings) -> tuple[Corpus, TopicSettings]:
    if settings.min_posts > 1:
        keeps = pl.col("author").is_not_null() & (pl.len().over("author") >= settings.min_posts)
        corpus = corpus.take(np.flatnonzero(corpus.posts.select(keeps).to_series()))
        if not len(corpus):
            raise ThreadwiseError(f"No user has {settings.min_posts:,} posts. Lower --min-posts.")
    settings = settings.sized_for(int(corpus.numbers("thread").max(initial=-1)) + 1)
    usable = np.count_nonzero(corpus.words.lengths + corpus.tags.lengths)
    if usable < settings.topic_count:
        fix = f"Use --topics {usable} or fewer, or import more." if usable >= 2 else "Import more."
        raise ThreadwiseError(
            f"There are fewer posts with words or tags ({usable}) than topics ({settings.topic_count}). {fix}"
        )
    return corpus, settings


def text_alphabets(corpus: Corpus, settings: TopicSettings) -> list[Alphabet]:
    """Words, then tags."""
    uses = corpus.words.uses(len(corpus.encoder.vocabulary))
    return [
        Alphabet(corpus.words, settings.word_priors(uses)),
        Alphabet(corpus.tags, np.full(len(corpus.encoder.tags), settings.priors.tag)),
    ]


def time_bins(corpus: Corpus, settings: TopicSettings) -> NDArray[np.int32]:
    """Each post's period, numbered from 0 among those that have posts."""
    numbers = corpus.posts.select(period_number(pl.col("posted"), settings.time_bin)).to_series()
    return numbers.rank("dense").to_numpy().astype(np.int32) - 1


def first_topics(corpus: Corpus, settings: TopicSettings) -> NDArray[np.int64]:
    random = np.random.default_rng(settings.seed)
    if settings.preset == "paper":
        return random.integers(settings.topic_count, size=len(corpus))
    with one_blas_thread():
        return clustered_topics(corpus, settings.topic_count, random)


def start_chain(
    corpus: Corpus,
    settings: TopicSettings,
    resumed: tuple[int, NDArray[np.int32]] | None = None,
    start: Start | None = None,
) -> tuple[TteaChain, NDArray[np.int64]]:
    """The chain of a prepared corpus, and the corpus row of each of its posts."""
    priors = settings.priors
    users = corpus.numbers("author")
    order = np.sort(users.astype(np.int64) << 32 | np.arange(len(users))) & 0xFFFFFFFF
    sweeps, topics = resumed or (0, (start.topics if start else first_topics(corpus, settings))[order])
    bins = time_bins(corpus, settings)
    time = Alphabet(Bags(np.arange(len(corpus) + 1), bins), np.full(bins.max() + 1, priors.time))
    alphabets = [*text_alphabets(corpus, settings), time]
    if start:
        # A post's former topic is one more thing that its topic explains, as its date is.
        anchors = Bags(
            starts_of(start.anchored.astype(np.int64)), start.topics[start.anchored].astype(np.int32)
        )
        alphabets.append(Alphabet(anchors, np.full(settings.topic_count, _ANCHOR_PRIOR)))
    bags, counts = stack(alphabets, order, settings.topic_count, corpus.scratch)
    levels = fitted_levels(corpus, settings)
    authors = Authors(users[order], levels[order], settings.levels, priors.habit, priors.level)
    chain = TteaChain(bags, counts, authors, topics, settings.seed)
    chain.sweeps = sweeps
    return chain, order


def fitted_levels(corpus: Corpus, settings: TopicSettings) -> NDArray[np.int8]:
    """Each post's level. Outside the paper's preset, one whose score has not settled has none."""
    posted = pl.col("posted")
    counts = (posted < posted.max() - timedelta(SETTLED_DAYS)) | (settings.preset == "paper")
    scores = corpus.posts.select(pl.when(counts).then("score")).to_series()
    return score_levels(scores, settings.levels, _highest(scores))


def _highest(scores: pl.Series) -> int:
    return int(scores.fill_null(1).to_numpy().max(initial=1))
