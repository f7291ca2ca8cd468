"""Training the live router, by replaying a community's own history."""

from heapq import merge

import numpy as np
import polars as pl

from threadwise import progress
from threadwise.blas import one_blas_thread
from threadwise.posts import has_time_of_day
from threadwise.routing.live.learning import CALIBRATION_QUESTIONS, Examples, learn_ranker
from threadwise.routing.live.memory import Memory
from threadwise.routing.live.quality import Quality
from threadwise.routing.live.quality_training import contests, learn_quality
from threadwise.routing.live.ranker import Ranker, columns_of
from threadwise.routing.live.replay import Moments, Replayed
from threadwise.routing.live.reply_odds import HORIZON, learn_odds
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.live.waiting import (
    CIRCUMSTANCES,
    WaitingRanker,
    circumstances,
    waiting_columns,
    waiting_moments,
)
from threadwise.text.bags import Ids
from threadwise.topics.corpus import Corpus
from threadwise.topics.model import TopicModel

# The router remembers the newest threads up to this many posts, which bounds its memory and its file.
MOST_POSTS = 1_000_000
# The ranker learns from a third of the answered questions, within these bounds: more add little.
_USUAL_QUESTIONS, _MOST_QUESTIONS = 3_000, 8_000


def train_router(posts: pl.DataFrame, model: TopicModel, corpus: Corpus) -> LiveRouter:
    """The router of `posts`, from `in_threads`, of which `corpus` is the encoding. Bodies are not read."""
    with one_blas_thread():
        memory = _memory_of(posts, model, corpus)
        return _caught_up(LiveRouter(memory, *learn_rankers(memory)))


def with_new_memory(router: LiveRouter, posts: pl.DataFrame, model: TopicModel, corpus: Corpus) -> LiveRouter:
    """As `train_router`, but with the rankers of `router`, so that no question is replayed.

    Signals mean the same whatever the vocabulary and the topics, so those may have changed.
    """
    with one_blas_thread():
        memory = _memory_of(posts, model, corpus)
        return _caught_up(LiveRouter(memory, router.ranker, router.waiting, router.quality))


def remembered(posts: pl.DataFrame, corpus: Corpus) -> tuple[pl.DataFrame, Corpus]:
    if posts.height <= MOST_POSTS:
        return posts, corpus
    rows = np.flatnonzero(posts["asked"] >= posts["posted"][-MOST_POSTS])
    return posts[rows], corpus.take(rows)


def training_questions(memory: Memory) -> Ids:
    """The rows of the newest questions that someone other than the asker replied to."""
    answered: Ids = np.unique(memory.history.thread[memory.history.answers])
    return answered[-min(max(len(answered) // 3, _USUAL_QUESTIONS), _MOST_QUESTIONS) :]


def learn_rankers(memory: Memory) -> tuple[Ranker, WaitingRanker, Quality]:
    """In one pass over the history, since going back costs the memory a recount."""
    questions = training_questions(memory)
    asked, waited = Moments.of(memory, questions), waiting_moments(memory, len(questions))
    blocks = merge(
        ((block, False) for block in asked.blocks()),
        ((block, True) for block in waited.blocks()),
        key=lambda pair: pair[0].times[0],
    )
    new, late, corrections, pairs = [], [], [], []
    with progress.task("Learning who answers", len(asked.times) + len(waited.times)) as advance:
        for block, has_waited in blocks:
            replayed = Replayed(memory, block, HORIZON if has_waited else np.inf)
            examples = replayed.examples(columns_of(replayed.reading.signals()))
            if has_waited:
                late.append(examples)
                columns = waiting_columns(replayed.reading, np.zeros(replayed.met.shape))
                corrections.append(replayed.examples(columns, circumstances(replayed.reading.matching)))
            else:
                new.append(examples)
                pairs.append(contests(replayed))
            advance(len(block.times))
    ranker = learn_ranker(Examples.joined(new), _answered_share(memory, questions))
    for as_new, correction in zip(late, corrections, strict=True):
        correction.columns[..., 0] = ranker.scores(as_new.columns)
    waiting = WaitingRanker(
        learn_ranker(Examples.joined(corrections, len(CIRCUMSTANCES)), answered=1), learn_odds(memory)
    )
    return ranker, waiting, learn_quality(pairs)


def _memory_of(posts: pl.DataFrame, model: TopicModel, corpus: Corpus) -> Memory:
    posts, corpus = remembered(posts, corpus)
    return Memory.learn(posts, model, corpus, daily=not has_time_of_day(posts["posted"]))


def _caught_up(router: LiveRouter) -> LiveRouter:
    router.memory.move_to(np.nextafter(router.memory.history.newest, np.inf))
    return router


def _answered_share(memory: Memory, questions: Ids) -> float:
    questions = questions[-CALIBRATION_QUESTIONS:]
    first, history = questions[0] if len(questions) else 0, memory.history
    asked = np.count_nonzero(history.thread[first:] == np.arange(first, len(history)))
    return float((len(questions) + 1) / (asked + 2))
