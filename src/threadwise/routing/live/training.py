"""Training the live router, by replaying a community's own history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from threadwise import progress
from threadwise.posts import SETTLED_DAYS, has_time_of_day
from threadwise.routing.live.learning import CALIBRATION_QUESTIONS, Example, Examples, learn_ranker
from threadwise.routing.live.memory import Memory, merit_of
from threadwise.routing.live.postings import Field
from threadwise.routing.live.ranker import columns_of
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.live.signals import Matching, Signals, signals_of
from threadwise.routing.live.waiting_training import train_waiting
from threadwise.text.bags import Ids
from threadwise.topics.corpus import Corpus
from threadwise.topics.model import TopicModel

# The router remembers the newest threads up to this many posts, which bounds its memory and its file.
MOST_POSTS = 1_000_000
# The ranker learns from a third of the answered questions, within these bounds: more add little.
_USUAL_QUESTIONS, _MOST_QUESTIONS = 4_000, 8_000


class Replayed(NamedTuple):
    """A past question as it looked when asked, and what came of it."""

    users: Ids
    signals: Signals
    met: NDArray[np.bool_]  # (goals, candidates)
    weights: tuple[float, float]


def train_router(posts: pl.DataFrame, model: TopicModel, corpus: Corpus) -> LiveRouter:
    """The router of `posts`, from `in_threads`, of which `corpus` is the encoding. Bodies are not read."""
    posts, corpus = remembered(posts, corpus)
    # These products are too small to gain from threads, which on a busy machine make them many times slower.
    with threadpool_limits(1, "blas"):
        memory = Memory.learn(posts, model, corpus, daily=not has_time_of_day(posts["posted"]))
        questions = training_questions(memory)
        ranker = learn_ranker(examples_of(memory, questions, replay(memory, questions)))
        waiting = train_waiting(memory, ranker)
        memory.move_to(np.nextafter(memory.history.newest, np.inf))
    return LiveRouter(memory, ranker, waiting)


def remembered(posts: pl.DataFrame, corpus: Corpus) -> tuple[pl.DataFrame, Corpus]:
    if posts.height <= MOST_POSTS:
        return posts, corpus
    rows = np.flatnonzero(posts["asked"] >= posts["posted"][-MOST_POSTS])
    return posts[rows], corpus.take(rows)


def training_questions(memory: Memory) -> Ids:
    """The rows of the newest questions that someone other than the asker replied to."""
    answered: Ids = np.unique(memory.history.thread[memory.history.answers])
    return answered[-min(max(len(answered) // 3, _USUAL_QUESTIONS), _MOST_QUESTIONS) :]


def replay(memory: Memory, questions: Ids) -> Iterator[Replayed]:
    history = memory.history
    settled = history.rows_before(history.newest - SETTLED_DAYS)
    with progress.task("Learning who answers", len(questions)) as advance:
        for place, row in enumerate(questions):
            advance(1)
            matching = Matching(memory, memory.replayed(row))
            users = matching.candidates()
            if not len(users):
                continue
            replies = history.postings.find(Field.THREAD, questions[place : place + 1], len(history)).rows
            replies = replies[history.helps[replies]]
            answerers = set(history.user[replies].tolist())
            best = _best_replies(memory, replies[replies < settled])
            met = [(users[:, None] == history.user[rows]).any(axis=1) for rows in (replies, best)]
            # Winning against others says more than being the only one to answer.
            best_weight = (1 if len(answerers) > 1 else 0.5) / len(best) if len(best) else 0
            weights = (len(answerers) ** -0.5, best_weight)
            yield Replayed(users, signals_of(matching, users), np.array(met), weights)


def examples_of(memory: Memory, questions: Ids, replayed: Iterator[Replayed]) -> Examples:
    each = (Example(columns_of(one.signals), one.met, one.weights) for one in replayed)
    return Examples.of(each, len(questions), _answered_share(memory, questions))


def _best_replies(memory: Memory, replies: Ids) -> Ids:
    """Those with the most merit, if they have any."""
    merit = merit_of(memory.history, replies)
    return replies.compress((merit > 0) & (merit == merit.max(initial=0)))


def _answered_share(memory: Memory, questions: Ids) -> float:
    questions = questions[-CALIBRATION_QUESTIONS:]
    first, history = questions[0] if len(questions) else 0, memory.history
    asked = np.count_nonzero(history.thread[first:] == np.arange(first, len(history)))
    return float((len(questions) + 1) / (asked + 2))
