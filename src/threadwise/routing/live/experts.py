"""Who answers best in a topic or tag, by a quality that is shrunk for small samples."""

from typing import NamedTuple

import numpy as np

from threadwise.routing.live.memory import Memory, merit_of
from threadwise.routing.live.tallies import Floats
from threadwise.text.bags import Ids

# A user's answers are averaged with this many that are no better than the median.
_PRIOR_ANSWERS = 8
# The standard deviation of a percentile.
_SPREAD = 12**-0.5


class Records(NamedTuple):
    """Users, best first, with what they did in the subject. `rated` answers have settled marks."""

    # Of every answer, the best first.
    rows: Ids
    users: Ids
    quality: Floats
    # By how many standard errors their answers, unshrunk, did better than the median.
    lead: Floats
    answers: Ids
    rated: Ids
    accepted: Ids
    votes: Ids


def records_among(memory: Memory, rows: Ids) -> Records:
    """Rank the authors of these replies, from before the memory's moment.

    An answer's quality is its percentile in the subject, so that no one answer, however many votes it has,
    is worth more than 1. A user's is their shrunk mean, less one standard error.
    """
    history = memory.history
    rows = rows[memory.is_answer(rows)]
    merit = np.where(rows < memory.record.counted, merit_of(history, rows), -np.inf)
    rows = rows[np.lexsort((-rows, -merit))]
    # A user's best reply stands for all theirs in a thread.
    pairs = history.thread[rows].astype(np.int64) << 32 | history.user[rows]
    rows = rows[np.sort(np.unique(pairs, return_index=True)[1])]
    users, places = np.unique(history.user[rows], return_inverse=True)
    settled = rows[rows < memory.record.counted]
    _, levels, ties = np.unique(merit_of(history, settled), return_inverse=True, return_counts=True)
    percentiles = ((ties.cumsum() - ties / 2) / max(len(settled), 1))[levels]

    def total(values: Floats | Ids | None) -> Floats:
        return np.bincount(places[: len(settled)], values, len(users))

    answers, rated = np.bincount(places, minlength=len(users)), total(None)
    weights = memory.weights(settled)
    evidence = total(weights)
    mean = (total(weights * percentiles) + 0.5 * _PRIOR_ANSWERS) / (evidence + _PRIOR_ANSWERS)
    quality = mean - _SPREAD / np.sqrt(evidence + 1)
    lead = total(weights * (percentiles - 0.5)) / (_SPREAD * np.sqrt(evidence.clip(1)))
    order = np.lexsort((users, -answers, -quality.round(9)))
    counts = (answers, rated, total(history.accepted[settled] * 1), total(history.score[settled]))
    return Records(
        rows, users[order], quality[order], lead[order], *(n[order].astype(np.int64) for n in counts)
    )
