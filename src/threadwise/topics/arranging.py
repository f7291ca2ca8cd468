"""People's names, merges and hidden topics: how a model is shown with them, and how they follow a new fit."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.store.topics import Arrangement
from threadwise.topics.model import TopicModel
from threadwise.topics.quality import top_items

_SIGNATURE_WORDS = 25
# The part of a name's signature that a topic must have to be given it. Model files from before labels were
# saved go by a lower one, since their names were kept by signature alone.
_LEAST_OVERLAP, _LEAST_OVERLAP_UNLABELLED = 0.5, 0.3
# A new topic succeeds an old one if it has this part of its posts, and they are that part of its own.
_LEAST_INHERITED, _LEAST_OF_HEIR = 0.5, 1 / 3


def arranged(model: TopicModel, chosen: Arrangement) -> TopicModel:
    """The model as people see it. A merged topic is gone from it, and its posts are another's."""
    named = placed(model, chosen).named
    if not chosen.merged:
        return replace(model, names=named, hidden=frozenset(chosen.hidden))
    into = np.array([chosen.merged.get(topic, topic) for topic in range(model.topic_count)], np.int16)

    def summed(counts: NDArray[np.int32]) -> NDArray[np.int32]:
        sums = np.zeros_like(counts)
        np.add.at(sums.T, into, counts.T)
        return sums

    return replace(
        model,
        word_counts=summed(model.word_counts),
        tag_counts=summed(model.tag_counts),
        posts=model.posts.with_columns(topic=into[model.posts["topic"].to_numpy()]),
        retired=sorted([*model.retired, *chosen.merged]),
        merged=chosen.merged,
        names=named,
        hidden=frozenset(chosen.hidden),
    )


def placed(model: TopicModel, chosen: Arrangement) -> Arrangement:
    """With a topic for each name that was kept by its signature alone, if the model is of that time."""
    return chosen if model.phrases else _with_waiting_names(model, chosen, _LEAST_OVERLAP_UNLABELLED)


def signatures(model: TopicModel) -> list[list[str]]:
    """What each topic is known again by: its best stems, or its tags where posts have no words."""
    stems = model.encoder.vocabulary.stems
    top = top_items(model.word_counts, _SIGNATURE_WORDS).tolist()
    return [
        [stems[word] for word in words if word >= 0] or tags
        for words, tags in zip(top, model.top_tags, strict=True)
    ]


def successors(old: pl.DataFrame, new: pl.DataFrame) -> dict[int, int]:
    """For each old topic, the new one that is plainly the same, by the posts' `id` and `topic` in each."""
    shared = pl.col("len")
    pairs = (
        old.join(new.select("id", heir="topic"), on="id")
        .group_by("topic", "heir")
        .len()
        .filter(
            shared > _LEAST_INHERITED * shared.sum().over("topic"),
            shared >= _LEAST_OF_HEIR * shared.sum().over("heir"),
        )
        .sort("len", "topic", descending=[True, False])
        .unique("heir", keep="first")
    )
    return dict(pairs.select("topic", "heir").rows())


def carried_over(chosen: Arrangement, heirs: Mapping[int, int], model: TopicModel) -> Arrangement:
    """The same choices among a new model's topics. A name with no heir waits for a topic that fits it."""
    moved = Arrangement(
        {name: None if topic is None else heirs.get(topic) for name, topic in chosen.names.items()},
        chosen.signatures,
        {heirs[topic] for topic in chosen.hidden if topic in heirs},
        {heirs[one]: heirs[into] for one, into in chosen.merged.items() if one in heirs and into in heirs},
    )
    moved = _with_waiting_names(model, moved, _LEAST_OVERLAP)
    known_by = signatures(model) if moved.names else []
    return replace(
        moved, signatures=moved.signatures | {name: known_by[topic] for topic, name in moved.named.items()}
    )


def _with_waiting_names(model: TopicModel, chosen: Arrangement, least: float) -> Arrangement:
    current = [set(signature) for signature in signatures(model)] if chosen.waiting else []
    pairs = [
        (len(words.intersection(saved)) / max(len(saved), 1), -topic, name)
        for name in chosen.waiting
        for saved in [chosen.signatures[name]]
        for topic, words in enumerate(current)
    ]
    names = dict(chosen.names)
    for overlap, negated, name in sorted(pairs, reverse=True):
        if overlap >= least and names[name] is None and -negated not in names.values():
            names[name] = -negated
    return replace(chosen, names=names)
