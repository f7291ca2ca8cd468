"""What any fitted topic model says of users and words, in the one form that routing and evaluation read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threadwise.topics.corpus import Encoder
from threadwise.topics.model import normalised
from threadwise.topics.users import UserTopics

Table = NDArray[np.float32]


@dataclass(frozen=True)
class TopicTables:
    """Each table is (users, topics), (words, topics) or (tags, topics). A model lacks those that are None."""

    encoder: Encoder
    users: list[str]
    interest: Table
    answer_counts: Table
    word_counts: NDArray[np.int32]
    word_probabilities: Table
    tag_probabilities: Table | None = None
    activity: Table | None = None
    expertise: Table | None = None
    # Whether each word has a topic of its own, rather than its post's.
    per_word: bool = False
    # The chance of a word in a topic's post, where a background makes that differ from `word_probabilities`.
    word_chances: Table | None = None
    has_background: bool = False
    # Interests under a larger prior, for Equation 12. That takes no account of how much a user has written,
    # so under a slight one a few lucky posts would match a question better than any regular's record.
    steady_interest: Table | None = None

    @classmethod
    def of(cls, users: UserTopics) -> "TopicTables":
        """TTEA's tables, by Equations 2 to 7 and 19."""
        model = users.model
        return cls(
            encoder=model.encoder,
            users=users.ids,
            interest=users.interest,
            steady_interest=normalised(
                users.post_counts + model.settings.priors.habit * model.is_live, axis=1
            ),
            answer_counts=users.answer_counts,
            word_counts=model.word_counts,
            word_probabilities=model.word_probabilities,
            tag_probabilities=model.tag_probabilities,
            activity=users.activity,
            expertise=users.expertise,
            word_chances=model.word_chances,
            has_background=len(model.background) > 0,
        )
