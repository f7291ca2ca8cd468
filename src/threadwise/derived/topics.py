"""The topic model, with a topic for every post since it was fitted."""

from dataclasses import dataclass

import polars as pl

from threadwise.derived.fit import Fit, FitOptions
from threadwise.derived.kind import Derived, Kind
from threadwise.errors import ThreadwiseError
from threadwise.posts import in_threads
from threadwise.release import build
from threadwise.state import State
from threadwise.store import checkpoints
from threadwise.store.database import Changes, Store
from threadwise.topics.corpus import Corpus
from threadwise.topics.model import TopicModel
from threadwise.topics.users import UserTopics


@dataclass(frozen=True)
class FittedTopics:
    users: UserTopics
    # Their --since and --until hold for later posts too.
    options: FitOptions

    @property
    def model(self) -> TopicModel:
        return self.users.model


class _Topics(Kind[FittedTopics]):
    name = "topics"
    is_model = True

    def fit(self, fit: Fit) -> FittedTopics:
        from threadwise.cluster.connection import connect
        from threadwise.topics.fitting import fit_topics

        store, options = fit.store, fit.options
        if fit.cluster is not None and options.settings.preset == "paper":
            raise ThreadwiseError("The paper's sampler is sequential, so it cannot use --cluster.")

        def texts(ids: pl.Series) -> pl.DataFrame:
            return ids.to_frame().join(
                store.get(ids, ["id", "title", "body"]), on="id", maintain_order="left"
            )

        with connect(fit.cluster) as machines:
            with store.snapshot():
                identity = repr((build(), fit.start.epoch, store.last_change(), options.to_json()))
                has_text = "body" in fit.posts.columns
                fit.corpus = Corpus.learn(
                    fit.posts, None if has_text else texts, machines.map if machines else map
                )
            progress = checkpoints.CheckpointFile(store.folder, identity)
            model = fit_topics(
                fit.corpus, options.settings, fit.threads, machines=machines, checkpoints=progress
            )
        if progress.resumed_at:
            fit.notes.append(f"Resumed an interrupted fit after sweep {progress.resumed_at}.")
        return FittedTopics(UserTopics(model), options)

    def take_in(self, derived: Derived, value: FittedTopics, changes: Changes) -> FittedTopics:
        """Whole threads are read again, since replies take their tags from the question."""
        model, changed = value.model, changes.posts["id"].to_list()
        # A post that format 1 deleted or moved is known only by its own id.
        left = model.posts.filter(pl.col("id").is_in([*changed, *changes.deleted]))["thread"]
        threads = list({*changes.threads, *left})
        posts = in_threads(derived.store.threads(threads)).filter(value.options.window)
        updated = model.updated(posts, changed, pl.col("thread").is_in(threads))
        return FittedTopics(UserTopics(updated), value.options)

    def to_state(self, value: FittedTopics) -> State:
        return value.model.to_state() | {"options": value.options.to_json()}

    def from_state(self, derived: Derived, state: State) -> FittedTopics:
        return FittedTopics(UserTopics(TopicModel.from_state(state)), FitOptions.from_json(state["options"]))

    def erase(self, store: Store) -> None:
        checkpoints.discard(store.folder)


TOPICS = _Topics()
