"""Each post in the light of the thread before it: the rows that the model weighs."""

import numpy as np

from threadwise.threads.conversation import Conversation
from threadwise.threads.lexicon import SCORES
from threadwise.threads.stream import Floats


def purpose_signals(talk: Conversation, scores: Floats) -> Floats:
    """Whether a thread seeks help shows in its first post, and then in how people take it."""
    tells, comments = scores[talk.question, SCORES.index("tells")], scores[:, SCORES.index("comments")]
    who = np.column_stack([talk.by_asker, talk.by_other]).astype(np.float64)
    heard = who * ~talk.foreign[:, None]
    replies = talk.running_sum(heard)
    taken = talk.running_sum(heard * comments[:, None])
    return np.column_stack([tells, taken / (replies + 2), replies / (replies + 2), np.ones(len(tells))])


def turn_signals(talk: Conversation, scores: Floats) -> Floats:
    return scores


def answer_signals(talk: Conversation, scores: Floats) -> Floats:
    return np.column_stack([scores, np.ones(len(scores))])
