"""How good a user's answer would be, given that they answer."""

from dataclasses import dataclass

import numpy as np

from threadwise.routing.live.ranker import log_shares, logistic, side_by_side, weighted
from threadwise.routing.live.signals import FORTNIGHT, TWO_MONTHS, YEAR, Reading, front_total
from threadwise.routing.live.tallies import Floats
from threadwise.state import State

# Every signal in the order of the saved weights, with the weights that a young community gets.
_USUAL: dict[str, tuple[float, ...]] = {
    # Score, accepted marks and answers with any vote: over two months, then over two years.
    "edge": (0.3, 0.3, 0.2, 0.3, 0.3, 0.2),
    "totals": (0, 0, 0.02, 0.02),
    "expertise": (0.1,),
    # Of these, the length of their replies and how many are real answers count from the start.
    "manner": (0, 0, 0, 0.2, 0.5, 0, 0),
    "activity": (0, 0, 0),
}
USUAL_WEIGHTS = np.array([weight for weights in _USUAL.values() for weight in weights])
# With fewer pairs of answers to learn from than this, the weights stay close to those.
FEWEST_PAIRS = 30
# Someone is within reach if they are among so many likeliest to answer, and posted within so many days.
# They know the subject if they have so many answers in its topic, at a half-life of a year.
_LIKELIEST, _LONGEST_AWAY, _FEWEST_ANSWERS = 12, 60, 3
# Whoever else answers is taken to be one of so many, the likeliest.
_RIVALS = 30


@dataclass(frozen=True)
class Quality:
    """A Bradley-Terry model: two users' strengths differ by the log odds that the first answers better."""

    weights: Floats
    # How many pairs of answers it was taught.
    pairs: int = 0

    def scores_and_chances(self, reading: Reading, likelihoods: Floats) -> tuple[Floats, Floats]:
        """For one question's candidates, whose scores for answering at all are `likelihoods`.

        A chance is that of answering better than whoever else answers. Those within reach come first,
        by whether they know the subject and then by chance. The rest follow by how likely they are to
        answer, with those who have been away last.
        """
        strengths, shares = weighted(quality_columns(reading)[0], self.weights), log_shares(likelihoods)
        rivals = np.argsort(-shares, kind="stable")[:_RIVALS]
        meets = np.exp(shares[rivals]) * (rivals != np.arange(len(shares))[:, None])
        wins = (meets * logistic(strengths[:, None] - strengths[rivals])).sum(axis=1)
        chances = (wins + 0.5e-9) / (meets.sum(axis=1) + 1e-9)
        knows_subject = reading.in_topic(reading.habits["topics"])[0, :, 1] >= _FEWEST_ANSWERS
        is_away = reading.away[0] > _LONGEST_AWAY
        is_within_reach = ~is_away & (shares >= shares[rivals[:_LIKELIEST][-1]])
        return np.where(is_within_reach, chances + knows_subject, shares - 100 * is_away), chances

    def to_state(self) -> State:
        return vars(self)


def quality_columns(reading: Reading) -> Floats:
    """(questions, candidates, columns). Means are shrunk towards those of the first candidates."""
    matching, habits = reading.matching, reading.habits
    record, _ = matching.memory.record.read(reading.users, matching.now, matching.settled)
    marks = record["marks"].reshape(*reading.users.shape, 2, 4)
    in_topic, answers = reading.in_topic(record["topic_marks"]), habits["answers"]
    signals = {
        "edge": _edge(marks[..., 1:], marks[..., :1], 4).reshape(*reading.users.shape, 6),
        "totals": np.log1p(3 * marks[..., 1, :].clip(0)),
        "expertise": _edge(in_topic[..., 1], in_topic[..., 0], 3),
        "manner": _edge(habits["manner"], answers[..., TWO_MONTHS, None], 3),
        "activity": np.log(
            side_by_side(answers[..., [FORTNIGHT, YEAR]], habits["questions"][..., -1]) + 0.05
        ),
    }
    return side_by_side(*(signals[name] for name in _USUAL))


def _edge(earned: Floats, counts: Floats, doubt: float) -> Floats:
    """How far each mean is above the usual one, as if with `doubt` more usual cases."""
    usual = front_total(earned) / (front_total(counts) + 1e-6)
    return np.asarray((earned - counts * usual) / (counts + doubt))
