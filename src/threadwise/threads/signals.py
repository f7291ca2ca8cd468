"""Each post in the light of the thread before it: the rows that the model weighs."""

import numpy as np

from threadwise.threads.conversation import Conversation
from threadwise.threads.lexicon import SCORES
from threadwise.threads.stream import Floats

# More hours and more replies than these tell nothing more.
_LONGEST_WAIT, _MOST_REPLIES = 24 * 90, 6


def purpose_signals(talk: Conversation, scores: Floats) -> Floats:
    """Whether a thread seeks help shows in its first post, and then in how people take it."""
    tells, comments = scores[talk.opening, SCORES.index("tells")], scores[:, SCORES.index("comments")]
    heard = talk.roles * ~talk.foreign[:, None]
    replies = talk.running_sum(heard)
    taken = talk.running_sum(heard * comments[:, None])
    return np.column_stack([tells, taken / (replies + 2), replies / (replies + 2), np.ones(len(tells))])


def turn_signals(talk: Conversation, scores: Floats) -> Floats:
    """What a post says and how it is built, who spoke before it, and how long ago."""
    before = np.maximum(talk.start - 1, talk.question)
    hours = talk.posts["posted"].dt.epoch("s").to_numpy() / 3600
    return np.column_stack(
        [
            scores,
            talk.evidence.outline[talk.reading],
            np.log1p(talk.running_sum(talk.roles).clip(max=_MOST_REPLIES)),
            before == talk.question,
            talk.by_asker[before],
            talk.voice == talk.voice[before],
            talk.voice == talk.start,
            np.log1p(np.minimum(hours - hours[before], _LONGEST_WAIT)) / 3,
            np.log1p(np.minimum(hours - hours[talk.question], _LONGEST_WAIT) / 24) / 3,
            np.ones(len(scores)),
        ]
    )
