"""Fitting a community's models, and how fresh they are."""

from contextlib import suppress
from dataclasses import dataclass

from threadwise.derived.fit import Fit, FitOptions
from threadwise.derived.registry import Registry
from threadwise.derived.replies import RANKER, REPLY_MODELS
from threadwise.derived.router import ROUTER
from threadwise.derived.search_index import discard_index
from threadwise.derived.topics import TOPICS
from threadwise.derived.training import Training
from threadwise.derived.vectors import fetch_for
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.posts import TimeLike
from threadwise.services.preparing import LEAST_POSTS, Preparing
from threadwise.services.succession import Start, Succession, TopicChange, hand_on, lineage_for, number_names
from threadwise.store import checkpoints
from threadwise.store.database import Store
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
    # Whether the topics continue from the last fit or, if not, why.
    start: Start
    changes: list[TopicChange]
    # Given names that fit no topic now, and how many merges and hidings were dropped for the same reason.
    unplaced_names: list[str]
    dropped_choices: int


class Fitting:
    def __init__(self, store: Store, derived: Registry, preparing: Preparing) -> None:
        self._store, self._derived, self._preparing = store, derived, preparing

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
        fresh: bool = False,
    ) -> FitReport:
        """Fit the topic model, the router and the reply sorter. Until it ends, the old ones stay in use.

        With the options of the last fit, topics continue from it and keep their numbers, unless `fresh`.
        `vectors=False` has questions compared by words alone, with nothing downloaded, until it is set again.
        """
        settings = TopicSettings(preset, topics, levels, time_bin, min_posts, sweeps, seed)
        if vectors is None:
            vectors = FitOptions.from_json(self._store.settings.fit_options()).vectors
        options = FitOptions(settings, since, until, embeddings, vectors)
        return self._prepared(self._fit(options, threads, cluster, is_fresh=fresh))

    def refit(self) -> FitReport:
        """Fit again, with the options of the last fit. It yields to any fit that ends while it runs."""
        return self._prepared(self._fit(None))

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
        models = self._derived.models(thorough=True)
        if not all(models.values()) or ROUTER.name not in models or not (topics := models.get(TOPICS.name)):
            return False
        return not self._store.changes(topics.last_change)

    def _prepared(self, report: FitReport) -> FitReport:
        """Apart from `_fit`, so that the fit's memory is free again."""
        if report.posts >= LEAST_POSTS:
            self._preparing.prepare()
        return report

    def _start(self, options: FitOptions, threads: int | None = None, cluster: str | None = None) -> Fit:
        options = FitOptions.from_json(options.to_json())
        self._store.require_newest()
        if not self._store.is_writable():
            raise ThreadwiseError(f"{self._store.folder} cannot be written. Check the folder's permissions.")
        return Fit(self._store, self._store.catalogue.generation(), options, threads, cluster)

    def _fit(
        self,
        options: FitOptions | None,
        threads: int | None = None,
        cluster: str | None = None,
        is_fresh: bool = False,
    ) -> FitReport:
        """With no `options` it has those of the last fit, and is kept only if that is still the last."""
        store, settings, reports = self._store, self._store.settings, list[FitReport]()
        with store.snapshot():
            began_after = settings.last_fit()
            fit = self._start(options or FitOptions.from_json(settings.fit_options()), threads, cluster)
            fit.lineage = None if is_fresh else lineage_for(store, fit.options)
            training = Training(fit, self._derived)
        if not training.is_whole:
            fit.router = self._derived.detached(ROUTER, fit.start)
        if options or began_after is None:
            fetch_for(fit)
        number_names(store, self._derived)

        def finish() -> None:
            if options is None and settings.last_fit() != began_after:
                raise OvertakenError("Another fit ended while this one ran, and was kept in its place.")
            reports.append(_report(fit, hand_on(fit, began_after, is_fresh)))
            settings.set_fit_options(fit.options.to_json())
            training.record()

        self._derived.fit(fit, training.kinds, finish)
        checkpoints.discard(self._store.folder)
        earlier = fit.start.entries.get(TOPICS.name)
        if training.is_clearing or store.has_deleted_for_good(after=earlier.last_change if earlier else 0):
            discard_index(store)
        return reports[0]


def _report(fit: Fit, succession: Succession) -> FitReport:
    model = TOPICS.made_in(fit).model
    words = model.encoder.vocabulary
    counts = model.posts.height, len(model.shown), model.sweeps, len(words)
    return FitReport(*counts, words.language, fit.notes, **vars(succession))
