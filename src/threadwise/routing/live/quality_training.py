"""Learning how well users answer, from the questions that several of them answered."""

from collections.abc import Sequence

import numpy as np

from threadwise.posts import SETTLED_DAYS
from threadwise.routing.live.learning import logistic_weights
from threadwise.routing.live.memory import Memory, merit_of
from threadwise.routing.live.postings import Field
from threadwise.routing.live.quality import USUAL_WEIGHTS, Quality, quality_columns
from threadwise.routing.live.replay import Replayed
from threadwise.routing.live.tallies import Floats
from threadwise.text.bags import Ids

# How firmly a standardised weight is held to the usual one.
_PULL = 300


def contests(replayed: Replayed) -> Floats:
    """(pairs, 1 + columns) for each two sampled users who answered one question, unequally well.

    The first column is the pair's weight. The rest are the better user's columns less the other's.
    """
    reading = replayed.reading
    grades = grades_of(reading.matching.memory, replayed.block.questions, reading.users)
    questions, better, worse = np.nonzero(grades[:, :, None] > grades[:, None, :])
    columns = quality_columns(reading)
    weights = np.bincount(questions)[questions] ** -0.5
    return np.column_stack([weights, columns[questions, better] - columns[questions, worse]])


def learn_quality(parts: Sequence[Floats]) -> Quality:
    """From `contests`."""
    pairs = np.concatenate([np.zeros((0, 1 + len(USUAL_WEIGHTS))), *parts])
    counts, differences = pairs[:, 0], pairs[:, 1:]
    spread = np.sqrt((differences**2).sum(axis=0) / (2 * len(pairs) + 1)) + 0.06
    won = np.ones(len(pairs), np.bool_)
    weights = logistic_weights(differences / spread, won, USUAL_WEIGHTS * spread, counts, _PULL)
    return Quality(weights / spread, len(pairs))


def grades_of(memory: Memory, questions: Ids, users: Ids) -> Floats:
    """(questions, candidates): the merit of each user's best settled reply, or NaN if they have none.

    At equal merit, a real answer is better than another reply.
    """
    history = memory.history
    settled = history.rows_before(history.newest - SETTLED_DAYS)
    rows, places, _ = history.postings.find(Field.THREAD, questions, settled)
    merit = merit_of(history, rows) + 0.25 * (history.weight[rows] >= 0.5)
    replies, candidates = np.nonzero((users[places] == history.user[rows, None]) & history.helps[rows, None])
    grades = np.full(users.shape, np.nan)
    np.fmax.at(grades, (places[replies], candidates), merit[replies])
    return grades
