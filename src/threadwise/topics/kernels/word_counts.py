"""Counting the words of posts whose bags are ascending and have a role for each item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.text.roles import Role
from threadwise.topics.kernels.compiler import kernel


class Words(NamedTuple):
    starts: NDArray[np.int64]
    items: NDArray[np.int32]
    roles: NDArray[np.uint8]

    def part(self, posts: slice) -> "Words":
        return self._replace(starts=self.starts[posts.start : posts.stop + 1])


@kernel
def spread(
    words: Words, posts: NDArray[np.int64], groups: NDArray[np.int64], least: int, most: int, alphabet: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many groups have each word in a role from `least` to `most`, and how many words each group has.

    `groups`, which are those of `posts`, must be ascending.
    """
    in_groups, last_in = np.zeros(alphabet, np.int64), np.full(alphabet, -1)
    lengths = np.zeros(groups[-1] + 1 if len(groups) else 0, np.int64)
    for row in range(len(posts)):
        for place in range(words.starts[posts[row]], words.starts[posts[row] + 1]):
            word = words.items[place]
            if least <= words.roles[place] <= most and last_in[word] != groups[row]:
                last_in[word] = groups[row]
                in_groups[word] += 1
                lengths[groups[row]] += 1
    return in_groups, lengths


@kernel
def count_by_topic(
    words: Words, topics: NDArray[np.int64], written: NDArray[np.int32], had: NDArray[np.int64]
) -> None:
    """Add each post to the (words, topics) that it has `written` itself, and to the words that it `had`."""
    for post in range(len(topics)):
        previous = -1
        for place in range(words.starts[post], words.starts[post + 1]):
            word = words.items[place]
            # A word's first role is its lowest.
            is_first, previous = word != previous, word
            had[word] += is_first
            written[word, topics[post]] += is_first & (words.roles[place] != Role.repeated.value)
