"""Handing the topics on from one fit to the next, with all that people decided of them."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from threadwise.derived.fit import Fit, FitOptions
from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.errors import NotFittedError
from threadwise.store.database import Store
from threadwise.store.lineage import Lineage
from threadwise.topics.arranging import arranged, carried_over, placed, successors
from threadwise.topics.model import TopicModel

# `first` is a fit with none before it. The last three start over though there was one.
Start = Literal["first", "continued", "fresh", "options", "paper"]


@dataclass(frozen=True)
class TopicChange:
    kind: Literal["born", "merged", "retired"]
    topic: int
    label: str
    # The topic that a merged one went into.
    into: int | None = None


@dataclass(frozen=True)
class Succession:
    start: Start
    changes: list[TopicChange]
    # Given names that fit no topic now. Each is kept until one does.
    unplaced_names: list[str]
    # How many merges and hidings were dropped, because their topics have no like.
    dropped_choices: int


def lineage_for(store: Store, options: FitOptions) -> Lineage | None:
    """What a fit with these options goes on from."""
    before = FitOptions.from_json(store.settings.fit_options())
    is_same = (before.settings, before.since, before.until) == (
        options.settings,
        options.since,
        options.until,
    )
    return store.topics.lineage() if is_same and options.settings.preset != "paper" else None


def number_names(store: Store, derived: Registry) -> None:
    """Names from store format 1 have no numbers yet, and must get them while their model is still there."""
    if store.topics.arrangement().waiting:
        with suppress(NotFittedError), store.transaction():
            store.topics.arrange(placed(derived.get(TOPICS).as_fitted, store.topics.arrangement()))


def hand_on(fit: Fit, began_after: str | None, is_fresh: bool) -> Succession:
    """Within the transaction that ends a fit. `began_after` is the fit that was the last when it began."""
    store, model = fit.store, TOPICS.made_in(fit).model
    last, before = store.topics.lineage(), store.topics.arrangement()
    # A fit that ended meanwhile may have given its own meaning to a number.
    if last and model.is_continued and store.settings.last_fit() == began_after:
        numbering, heirs = last.numbering, {topic: topic for topic in model.shown}
    else:
        numbering, heirs = secrets.token_hex(8), successors(last.placements, model.posts) if last else {}
    after = carried_over(before, heirs, model)
    store.topics.arrange(after)
    store.topics.keep(
        Lineage(numbering, fit.start.last_change, model.topic_count, model.retired, model.labels, model.posts)
    )
    shown = arranged(model, after)
    was_called = dict(enumerate(last.labels if last else [])) | before.named
    follow_labels(store, was_called, model.merged | heirs, shown)
    start: Start = "first"
    if model.is_continued:
        start = "continued"
    elif is_fresh and last:
        start = "fresh"
    elif last and not fit.lineage:
        start = "paper" if model.settings.preset == "paper" else "options"
    changes = (
        _changes(fit.lineage, was_called, model, shown.labels) if fit.lineage and model.is_continued else []
    )
    dropped = len(before.hidden) + len(before.merged) - len(after.hidden) - len(after.merged)
    return Succession(start, changes, after.waiting, dropped)


def follow_labels(
    store: Store, was_called: Mapping[int, str], heirs: Mapping[int, int], now: TopicModel
) -> None:
    """The roster knows a topic by its label, so give it the new ones. What is also a tag stays as it is."""
    renamed = {
        label.lower(): now.labels[now.merged.get(heirs[topic], heirs[topic])]
        for topic, label in was_called.items()
        if topic in heirs and label.lower() not in now.encoder.tag_ids
    }
    for user, member in store.roster.members().items():
        subjects = tuple(dict.fromkeys(renamed.get(one.lower(), one) for one in member.subjects))
        if subjects != member.subjects:
            store.roster.set(user, replace(member, subjects=subjects))


def _changes(
    last: Lineage, was_called: dict[int, str], model: TopicModel, labels: list[str]
) -> list[TopicChange]:
    changes = [TopicChange("born", new + 1, labels[new]) for new in range(last.numbers, model.topic_count)]
    for gone in sorted({*model.retired} - {*last.retired}):
        label, into = was_called.get(gone, ""), model.merged.get(gone)
        changes.append(
            TopicChange("retired", gone + 1, label)
            if into is None
            else TopicChange("merged", gone + 1, label, into + 1)
        )
    return changes
