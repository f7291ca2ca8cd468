"""Sentence vectors of the newest questions and of their titles, and why a community may have none."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from threadwise import progress
from threadwise.derived.fit import Fit, FitOptions
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.language import LANGUAGE, language_in
from threadwise.derived.questions import QUESTIONS
from threadwise.search.similar.archive import Meanings
from threadwise.store.database import Changes, Store
from threadwise.text import encoder
from threadwise.text.embeddings import Embedder, text_key
from threadwise.text.markup import own_text

SWITCH_VARIABLE = "THREADWISE_VECTORS"
MOST_QUESTIONS = 25_000
# So few take a fraction of a second, and are embedded even for a caller that will not wait.
_FEW = 40
_BATCH = 200
_RETRY_SECONDS = 600
_FILE, _PART = "embeddings.sqlite", "question"


class WordsOnly(StrEnum):
    """Why a community works on words alone."""

    turned_off = "turned_off"
    sample = "sample"
    language = "language"
    no_model = "no_model"
    # Only for a caller that will not wait, or a folder that cannot be written.
    not_yet = "not_yet"


@dataclass(frozen=True)
class Embedded:
    # By question: its title's vector and its own, as float16.
    vectors: dict[str, bytes]
    # Newest first.
    missing: list[str]
    # When the model last failed to download, by `time.monotonic`.
    failed: float | None = None

    @cached_property
    def whole(self) -> Meanings:
        return self.of(self.vectors)

    def of(self, ids: Iterable[str]) -> Meanings:
        found = [id for id in ids if id in self.vectors]
        both = np.frombuffer(b"".join([self.vectors[id] for id in found]), np.float16)
        both = both.reshape(-1, 2, encoder.DIMENSIONS)
        return Meanings(found, _unit(both[:, 0]), _unit(both[:, 1]))


def embedder(store: Store, *, keep: bool) -> Embedder:
    return Embedder(store.folder / _FILE, keep=keep and store.is_writable())


def texts_to_embed(title: str | None, body: str | None) -> tuple[str, str]:
    whole = own_text(title, body)
    return title or whole[:100], whole


def question_vectors(derived: Derived, ids: Iterable[str], *, wait: bool = True) -> Meanings | None:
    """Of those of these questions that have vectors, in order. None on words alone.

    The first call downloads the model and embeds the community. Pages and the Overview must not `wait` for
    that, and what they keep must be keyed by `words_only_because`, which changes once it is done.
    """
    return None if words_only_because(derived, wait=wait) else derived.get(EMBEDDED).of(ids)


def words_only_because(derived: Derived, *, wait: bool = True, new_text: bool = False) -> WordsOnly | None:
    """None once every question that should have vectors has them, and any `new_text` can be given one."""
    store = derived.store
    if reason := _ruled_out(store, FitOptions.from_json(store.settings.fit_options())):
        return reason
    if derived.get(LANGUAGE) != "en":
        return WordsOnly.language
    held = derived.get(EMBEDDED)
    if len(held.missing) > _FEW and not (wait and store.is_writable()):
        return WordsOnly.no_model if held.failed else WordsOnly.not_yet
    if (held.missing or new_text) and not encoder.is_on_disk():
        if not wait or (held.failed and time.monotonic() < held.failed + _RETRY_SECONDS):
            return WordsOnly.no_model
        try:
            encoder.fetch()
        except encoder.NoEncoderError:
            derived.extend(EMBEDDED, lambda value: replace(value, failed=time.monotonic()))
            return WordsOnly.no_model
    if held.missing:
        # Outside the kind's lock, so that those who will not wait need not.
        fresh = _embed(store, held.missing)
        derived.extend(EMBEDDED, lambda value: _with(value, fresh))
    return None


def fetch_for(fit: Fit) -> None:
    """Download the model if this community will use it, so that later commands need no network."""
    if (
        not _ruled_out(fit.store, fit.options)
        and language_in(fit.store, fit.store.questions(["id"])["id"]) == "en"
    ):
        try:
            encoder.fetch()
        except encoder.NoEncoderError as error:
            fit.notes.append(f"Similar threads are found by words alone. {error}")


def _ruled_out(store: Store, options: FitOptions) -> WordsOnly | None:
    if not options.vectors or os.environ.get(SWITCH_VARIABLE, "").lower() in ("0", "off", "no", "false"):
        return WordsOnly.turned_off
    return WordsOnly.sample if store.settings.is_synthetic() else None


def _unit(rows: NDArray[np.float16]) -> NDArray[np.float32]:
    wide = rows.astype(np.float32)
    wide /= np.sqrt(np.einsum("ij,ij->i", wide, wide))[:, None]
    return wide


def _with(value: Embedded, fresh: dict[str, bytes]) -> Embedded:
    missing = [id for id in value.missing if id not in fresh]
    return Embedded(value.vectors | {id: fresh[id] for id in value.missing if id in fresh}, missing)


def _kept(store: Store, ids: list[str]) -> dict[str, bytes]:
    """Those in the file that are of the question as it now reads."""
    records = embedder(store, keep=False).get(_PART, ids)
    texts = store.get([post for post, _, _ in records], ["id", "title", "body"])
    keys = {id: text_key(title, body) for id, title, body in texts.iter_rows()}
    return {post: vector for post, key, vector in records if keys.get(post) == key}


def _embed(store: Store, ids: list[str]) -> dict[str, bytes]:
    file, vectors = embedder(store, keep=True), dict[str, bytes]()
    with progress.task("Embedding questions, once", len(ids)) as advance:
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            # Another process may be at it too.
            vectors |= _kept(store, batch)
            rows = store.get([id for id in batch if id not in vectors], ["id", "title", "body"]).rows()
            made = encoder.encode([text for _, *post in rows for text in texts_to_embed(*post)])
            fresh = {id: made[2 * n : 2 * n + 2].tobytes() for n, (id, *_) in enumerate(rows)}
            file.put(_PART, [(id, text_key(*post), fresh[id]) for id, *post in rows])
            # Someone may have been forgotten meanwhile.
            with store.snapshot(fresh=True):
                file.erase(fresh.keys() - _living(store, list(fresh)))
            vectors |= fresh
            advance(len(batch))
    return vectors


def _living(store: Store, ids: list[str]) -> set[str]:
    return set(store.get(ids, ["id"])["id"]).difference(store.erasures.erased_posts())


def erase_gone(store: Store) -> None:
    """Erase the vectors of posts that were deleted or forgotten."""
    file = embedder(store, keep=True)
    if (store.folder / _FILE).exists():
        posts = file.posts()
        with store.snapshot(fresh=True):
            file.erase(posts - _living(store, list(posts)))


class _Embedded(Kind[Embedded]):
    """They outlast fits and upgrades in a file of their own. Nothing is embedded until it is asked for."""

    name = "question-vectors"

    def build(self, derived: Derived) -> Embedded:
        erase_gone(derived.store)
        return self._read(derived, {})

    def take_in(self, derived: Derived, value: Embedded, changes: Changes) -> Embedded:
        if changes.deleted:
            erase_gone(derived.store)
        changed = {*changes.posts["id"], *changes.deleted}
        if (
            changed.isdisjoint(value.vectors)
            and not changes.deleted
            and not changes.posts["parent_id"].has_nulls()
        ):
            return value
        unchanged = {id: vector for id, vector in value.vectors.items() if id not in changed}
        return replace(self._read(derived, unchanged), failed=value.failed)

    def erase(self, store: Store) -> None:
        erase_gone(store)

    def _read(self, derived: Derived, known: dict[str, bytes]) -> Embedded:
        ids = derived.get(QUESTIONS)["id"]
        stubs = list(derived.store.erasures.erased_posts())
        wanted = ids.filter(~ids.is_in(stubs)).tail(MOST_QUESTIONS).reverse().to_list()
        known |= _kept(derived.store, [id for id in wanted if id not in known])
        return Embedded(
            {id: known[id] for id in wanted if id in known}, [id for id in wanted if id not in known]
        )


EMBEDDED = _Embedded()
