"""The topic model, with a topic for every post since it was fitted."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import polars as pl

from threadwise.derived.fit import FOR_READING, Fit, FitOptions
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.words import sections_of
from threadwise.errors import ThreadwiseError
from threadwise.posts import in_threads
from threadwise.release import build
from threadwise.state import State
from threadwise.store import checkpoints
from threadwise.store.database import Changes, Store
from threadwise.store.kept_words import KeptWords
from threadwise.topics.arranging import arranged
from threadwise.topics.corpus import Corpus
from threadwise.topics.model import TopicModel
from threadwise.topics.users import UserTopics

if TYPE_CHECKING:
    from threadwise.topics.continuing import Earlier


@dataclass(frozen=True)
class FittedTopics:
    users: UserTopics
    # Their --since and --until hold for later posts too.
    options: FitOptions
    # The model as it was fitted, `without_posts`.
    tables: TopicModel
    # The model before people named, merged or hid any of it.
    unarranged: TopicModel | None = None
    # The latest of its arranged forms, by arrangement.
    views: dict[str, "FittedTopics"] = field(default_factory=dict, compare=False, repr=False)

    @property
    def as_fitted(self) -> TopicModel:
        return self.unarranged or self.model

    @property
    def model(self) -> TopicModel:
        return self.users.model


class _Topics(Kind[FittedTopics]):
    name = "topics"

    def fit(self, fit: Fit) -> FittedTopics:
        from threadwise.cluster.connection import connect
        from threadwise.topics.fitting import fit_topics

        store, options = fit.store, fit.options
        if fit.cluster is not None and options.settings.preset == "paper":
            raise ThreadwiseError("The paper's sampler is sequential, so it cannot use --cluster.")

        with connect(fit.cluster) as machines:
            with store.snapshot():
                earlier = _earlier(fit)
                earlier_fit = earlier and (store.settings.last_fit(), sorted(earlier.pinned))
                identity = repr(
                    (build(), fit.start.epoch, fit.start.last_change, options.to_json(), earlier_fit)
                )
            fit.corpus = Corpus.learn(fit.posts, sections_of(fit, machines), store.folder)
            fit.posts = fit.posts.drop(FOR_READING)
            fit.corpus = replace(fit.corpus, posts=fit.posts)
            progress = checkpoints.CheckpointFile(store.folder, identity)
            model = fit_topics(
                fit.corpus,
                options.settings,
                fit.threads,
                earlier=earlier,
                machines=machines,
                checkpoints=progress,
            )
        if progress.resumed_at:
            fit.notes.append(f"Resumed an interrupted fit after sweep {progress.resumed_at}.")
        return FittedTopics(UserTopics(model), options, model.without_posts())

    def take_in(self, derived: Derived, value: FittedTopics, changes: Changes) -> FittedTopics:
        """Whole threads are read again, since replies take their tags from the question."""
        model, changed = value.model, changes.posts["id"].to_list()
        # A post that format 1 deleted or moved is known only by its own id.
        left = model.posts.filter(pl.col("id").is_in([*changed, *changes.deleted]))["thread"]
        threads = list({*changes.threads, *left})
        posts = in_threads(derived.store.threads(threads)).filter(value.options.window)
        updated = model.updated(posts, changed, pl.col("thread").is_in(threads), value.tables)
        return FittedTopics(UserTopics(updated), value.options, value.tables)

    def as_arranged(self, derived: Derived, value: FittedTopics, arrangement: str) -> FittedTopics:
        if arrangement not in value.views:
            model = arranged(value.model, derived.store.topics.arrangement())
            value.views.clear()
            value.views[arrangement] = FittedTopics(
                UserTopics(model), value.options, value.tables, value.model
            )
        return value.views[arrangement]

    def to_state(self, value: FittedTopics) -> State:
        return value.as_fitted.to_state() | {"options": value.options.to_json()}

    def from_state(self, derived: Derived, state: State) -> FittedTopics:
        model = TopicModel.from_state(state)
        return FittedTopics(UserTopics(model), FitOptions.from_json(state["options"]), model.without_posts())

    def erase(self, store: Store) -> None:
        checkpoints.discard(store.folder)
        KeptWords(store.folder).keep_only(())


TOPICS = _Topics()


def _earlier(fit: Fit) -> "Earlier | None":
    from threadwise.topics.continuing import Earlier

    if (last := fit.lineage) is None:
        return None
    chosen, is_current = fit.store.topics.arrangement(), last.last_change == fit.start.last_change
    return Earlier(
        last.placements, last.numbers, last.retired, last.labels, chosen.topics, chosen.hidden, is_current
    )
