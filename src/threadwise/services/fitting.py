"""Fitting a community's models, and how fresh they are."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from threadwise.derived.fit import Fit, FitOptions
from threadwise.derived.registry import Registry
from threadwise.derived.replies import RANKER, REPLY_MODELS
from threadwise.derived.router import ROUTER
from threadwise.derived.topics import TOPICS
from threadwise.derived.vectors import fetch_for
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.posts import TimeLike
from threadwise.store import checkpoints
from threadwise.store.database import Store
from threadwise.store.rows import from_milliseconds
from threadwise.topics.naming import match_names, signatures
from threadwise.topics.settings import Preset, TimeBin, TopicSettings


class OvertakenError(ThreadwiseError):
    """Another fit ended while a refit ran, and stands."""


@dataclass(frozen=True)
class FitReport:
    posts: int
    topics: int
    sweeps: int
    words: int
    language: str
    # One line for each of the other models.
    notes: list[str]


@dataclass(frozen=True)
class ModelStatus:
    name: str
    fitted: datetime | None
    # Posts added, edited or deleted since.
    changes: int


class Fitting:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def fit(
        self,
        *,
        topics: int | None = None,
        levels: int = 10,
        time_bin: TimeBin = "month",
        min_posts: int = 0,
        sweeps: int | None = None,
        preset: Preset = "default",
        seed: int = 0,
        threads: int | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        embeddings: bool = False,
        vectors: bool | None = None,
        cluster: str | None = None,
    ) -> FitReport:
        """Fit the topic model, the router and the reply sorter. Until it ends, the old ones stay in use.

        `vectors=False` has questions compared by words alone, with nothing downloaded, until it is set again.
        """
        settings = TopicSettings(preset, topics, levels, time_bin, min_posts, sweeps, seed)
        if vectors is None:
            vectors = FitOptions.from_json(self._store.settings.fit_options()).vectors
        fit = self._start(FitOptions(settings, since, until, embeddings, vectors), threads, cluster)
        fetch_for(fit)
        return self._fit(fit)

    def refit(self) -> FitReport:
        """Fit again, with the options of the last fit. It yields to any fit that ends while it runs."""
        settings = self._store.settings
        with self._store.snapshot():
            earlier, fit = settings.last_fit(), self._start(FitOptions.from_json(settings.fit_options()))
        return self._fit(fit, yields_unless=[earlier])

    def fit_replies(self, *, embeddings: bool = False) -> str:
        """Fit the reply models alone, as after labelling, and say what they learned from.

        Models that use embeddings go on using them.
        """
        with suppress(NotFittedError):
            embeddings = embeddings or bool(self._derived.get(RANKER).embed)
        fit, settings = self._start(FitOptions(embeddings=embeddings)), self._store.settings

        def finish() -> None:
            if (options := settings.fit_options()) and options["embeddings"] != embeddings:
                settings.set_fit_options(options | {"embeddings": embeddings})

        self._derived.fit(fit, REPLY_MODELS, finish)
        return " ".join(fit.notes)

    def is_fitted(self) -> bool:
        """Whether a fit has run to its end since the posts last changed, and all of its files are sound."""
        models = self._derived.models()
        if not all(models.values()) or ROUTER.name not in models or not (topics := models.get(TOPICS.name)):
            return False
        return not self._store.changes(topics.last_change)

    def models(self) -> list[ModelStatus]:
        """The models that have been fitted and can be used."""
        found = []
        for name, entry in sorted(self._derived.models().items()):
            if entry:
                changes = self._store.changes(entry.last_change)
                count = changes.posts.height + len(changes.deleted)
                found.append(ModelStatus(name, from_milliseconds(entry.saved), count))
        return found

    def _start(self, options: FitOptions, threads: int | None = None, cluster: str | None = None) -> Fit:
        options = FitOptions.from_json(options.to_json())
        self._store.require_newest()
        if not self._store.is_writable():
            raise ThreadwiseError(f"{self._store.folder} cannot be written. Check the folder's permissions.")
        return Fit(self._store, self._store.catalogue.generation(), options, threads, cluster)

    def _fit(self, fit: Fit, yields_unless: list[str | None] | None = None) -> FitReport:
        """With `yields_unless`, it is kept only if that is still the last fit to have ended."""
        settings = self._store.settings

        def finish() -> None:
            if yields_unless is not None and settings.last_fit() not in yields_unless:
                raise OvertakenError("Another fit ended while this one ran, and was kept in its place.")
            settings.set_fit_options(fit.options.to_json())
            # Names follow their topics as these drift from fit to fit.
            model = TOPICS.made_in(fit).model
            if names := match_names(model, settings.topic_names()):
                known_by = signatures(model)
                for topic, name in names.items():
                    settings.name_topic(name, known_by[topic])

        self._derived.fit(fit, self._derived.kinds, finish)
        checkpoints.discard(self._store.folder)
        model = TOPICS.made_in(fit).model
        words = model.encoder.vocabulary
        return FitReport(
            model.posts.height, model.topic_count, model.sweeps, len(words), words.language, fit.notes
        )
