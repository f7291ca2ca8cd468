"""Which words best describe a topic, and how good those descriptions are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from threadwise.text.bags import Bags

# A word describes a topic by how far its rate there exceeds this multiple of its rate elsewhere.
CONTRAST = 3.0


def top_items(counts: NDArray[Any], size: int = 10, contrast: float = CONTRAST) -> NDArray[np.int64]:
    """(topics, size) best ids from (items, topics) counts. A topic that has fewer is padded with -1.

    With one topic a post, every topic holds the community's everyday words, so plain frequency
    (`contrast=0`) would describe them all alike.
    """
    inside = counts.T.astype(np.float32)
    outside = inside.sum(axis=0) - inside
    scores = inside / inside.sum(axis=1, keepdims=True).clip(1)
    scores -= contrast * outside / outside.sum(axis=1, keepdims=True).clip(1)
    scores[inside <= 0] = -np.inf
    best = np.argsort(-scores, axis=1, kind="stable")[:, :size]
    return np.where(np.take_along_axis(inside, best, axis=1) > 0, best, -1)


def top_own_words(counts: NDArray[Any]) -> NDArray[np.int64]:
    """`top_items` of counts without a background, which leave less of a word elsewhere to set it against."""
    # So that in a large topic no word wins by a few uses.
    discounts = np.minimum(counts.max(axis=0, initial=0) // 15, 3)
    return top_items((counts - discounts).clip(0), contrast=3 * CONTRAST)


def npmi(top_words: NDArray[np.int64], posts: Bags) -> NDArray[np.float64]:
    """Each topic's mean normalised PMI over pairs of its top words, by the posts that they share."""
    from scipy.sparse import csr_array

    wanted, places = np.unique(top_words, return_inverse=True)
    present = posts.distinct()[0]
    shape = (len(posts), max(present.items.max(initial=0), wanted.max()) + 1)
    has_word = csr_array((np.ones(len(present.items)), present.items, present.starts), shape)[
        :, wanted.clip(0)
    ]
    together = (has_word.T @ has_word).toarray() / np.count_nonzero(posts.lengths)
    together[wanted < 0] = together[:, wanted < 0] = 0
    first, second = (
        places.reshape(top_words.shape)[:, side] for side in np.triu_indices(top_words.shape[1], 1)
    )
    joint, apart = together[first, second], together[first, first] * together[second, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = np.select([joint == 0, joint == 1], [-1, 1], np.log(joint / apart) / -np.log(joint))
    return np.asarray(pairs.mean(axis=1))


def diversity(top_words: NDArray[np.int64]) -> float:
    """The share of all topics' top words that are different words."""
    return len(np.unique(top_words[top_words >= 0])) / top_words.size
