"""Naming, merging and hiding topics."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.errors import ThreadwiseError
from threadwise.services.labels import topic_index
from threadwise.services.succession import follow_labels
from threadwise.store.database import Store
from threadwise.store.topics import Arrangement
from threadwise.text.typed import tidied
from threadwise.topics.arranging import arranged, placed, signatures
from threadwise.topics.model import TopicModel

LONGEST_NAME = 80


class Arranging:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def topic_numbering(self) -> str:
        """A value that differs once a fit has started over, after which a number may mean another topic.

        Given it as `numbering`, the verbs that change a topic refuse to act on a number that is out of date.
        """
        return self._store.topics.numbering()

    def rename_topic(self, topic: int, name: str, *, numbering: str | None = None) -> None:
        """Give a topic a name that follows it through refits. An empty name takes it back."""
        name = tidied(name)
        if len(name) > LONGEST_NAME:
            raise ThreadwiseError(f"A topic's name may have at most {LONGEST_NAME} characters.")
        with self._changing(numbering) as (model, chosen):
            index = topic_index(model, topic)
            for other, label in ({one: model.labels[one] for one in model.shown} | chosen.named).items():
                if other != index and label.casefold() == name.casefold():
                    raise ThreadwiseError(
                        f"Topic {other + 1} is already called {label!r}. Choose another name, or merge them."
                    )
            chosen.names = {given: its for given, its in chosen.names.items() if its != index}
            if name:
                chosen.names[name], chosen.signatures[name] = index, signatures(model)[index]

    def merge_topics(self, topic: int, into: int, *, numbering: str | None = None) -> None:
        """Show a topic as part of another, which keeps its number and name. It lasts through refits."""
        with self._changing(numbering) as (model, chosen):
            index, target = topic_index(model, topic), topic_index(model, into)
            if index == target:
                raise ThreadwiseError(f"Topic {topic} cannot be merged into itself. Choose another.")
            chosen.merged |= dict.fromkeys(model.parts_of(index), target)

    def hide_topic(self, topic: int, *, numbering: str | None = None) -> None:
        """Leave a topic out of every list, chart and finding. Its threads stay, with no topic."""
        with self._changing(numbering) as (model, chosen):
            if topic - 1 not in model.hidden:
                if model.shown == [topic_index(model, topic)]:
                    raise ThreadwiseError(f"Topic {topic} is the only one left, so it cannot be hidden.")
                chosen.hidden.add(topic - 1)

    def restore_topic(self, topic: int, *, numbering: str | None = None) -> None:
        """Show a hidden or merged topic on its own again."""
        with self._changing(numbering) as (model, chosen):
            if topic - 1 not in {*model.hidden, *model.merged}:
                topic_index(model, topic)
            chosen.hidden.discard(topic - 1)
            chosen.merged.pop(topic - 1, None)

    def set_aside_topics(self) -> pl.DataFrame:
        """The hidden and the merged topics: `topic`, `label`, `posts`, and `merged_into`, empty if hidden."""
        topics = self._derived.get(TOPICS)
        model, sizes = topics.model, topics.as_fitted.sizes
        rows = [
            (topic + 1, model.labels[topic], int(sizes[topic]), None if into is None else into + 1)
            for topic, into in sorted((dict.fromkeys(model.hidden) | model.merged).items())
        ]
        schema = {"topic": pl.Int64, "label": pl.String, "posts": pl.Int64, "merged_into": pl.Int64}
        return pl.DataFrame(rows, schema, orient="row")

    @contextmanager
    def _changing(self, numbering: str | None) -> Iterator[tuple[TopicModel, Arrangement]]:
        """In one transaction, so that no fit ends between the check of a number and its use."""
        records = self._store.topics
        self._derived.get(TOPICS)
        with self._store.transaction():
            if numbering is not None and numbering != records.numbering():
                raise ThreadwiseError(
                    "Nothing was changed, because the topics have been fitted afresh and numbered anew since "
                    "you saw them. Find the topic again."
                )
            topics = self._derived.get(TOPICS)
            chosen = placed(topics.as_fitted, records.arrangement())
            yield topics.model, chosen
            records.arrange(chosen)
            was_called = {topic: topics.model.labels[topic] for topic in topics.model.shown}
            same = {topic: topic for topic in was_called}
            follow_labels(self._store, was_called, same, arranged(topics.as_fitted, chosen))
