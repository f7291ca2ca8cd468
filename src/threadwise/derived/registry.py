"""The one owner of derived data. It alone loads, locks, catches up, saves and erases."""

import secrets
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from threadwise.derived.fit import Detached, Fit
from threadwise.derived.kind import MODELS, Kind
from threadwise.derived.memo import Memo
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.release import build
from threadwise.store.catalogue import Entry, Generation
from threadwise.store.database import Changes, Store
from threadwise.store.model_files import is_intact, read_model, write_model

Value = TypeVar("Value")
# A fit that has taken hours waits out an import, rather than lose its work.
_COMMIT_WAIT_SECONDS = 86_400
# A cache is saved again after this many changed threads, which every new process would have to take in.
_MOST_TAKEN_IN = 500


class _SupersededError(Exception):
    """A fit or an erasure has ended since this snapshot was taken, so its files may be gone."""


@dataclass
class _Held:
    value: Any
    # The epoch, and the files of the models that it is or rests on.
    basis: Hashable
    last_change: int
    # How many changed threads it has taken in since it was built, loaded or offered for saving.
    taken_in: int = 0


class Registry:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._folder = store.folder / "models"
        self._locks = dict[str, threading.RLock]()
        self._held: dict[str, _Held] = {}
        self._thread = threading.local()
        self._memo = Memo()

    @property
    def kinds(self) -> Sequence[Kind[Any]]:
        """In the order in which they are fitted. Only a fit or an erasure needs them all imported."""
        from threadwise.derived.kinds import KINDS

        return KINDS

    def read(self, work: Callable[[], Value]) -> Value:
        """What `work` gives when it sees the posts at one moment, and the models of one fit."""
        if getattr(self._thread, "generation", None):
            return work()
        while True:
            with suppress(_SupersededError), self.store.snapshot():
                self._thread.generation = self.store.catalogue.generation()
                try:
                    return work()
                finally:
                    self._thread.generation = None

    def get(self, kind: Kind[Value]) -> Value:
        return self.extend(kind, lambda value: value)

    def extend(self, kind: Kind[Value], add: Callable[[Value], Value]) -> Value:
        def extended() -> Value:
            with self._locks.setdefault(kind.name, threading.RLock()):
                held = self._caught_up(kind)
                value = add(held.value)
                # Another thread may have taken it past this snapshot, and then what was added is stale.
                if value is not held.value and held.last_change == self._generation.last_change:
                    held.value = value
                    self._offer(kind, held)
                return kind.as_arranged(self, value, self._generation.arrangement)

        return self.read(extended)

    def require_latest(self, kind: Kind[Any]) -> None:
        """Within `read`, start it again if a fit or an erasure has outdated this kind since it began."""
        with self.store.snapshot(fresh=True):
            if _basis(kind, self.store.catalogue.generation()) != _basis(kind, self._generation):
                raise _SupersededError

    def version(self) -> tuple[int, Hashable]:
        """The last change, and a value that differs after a fit, an erasure or a change to a topic."""
        now = self.read(lambda: self._generation)
        models = map(now.entries.get, MODELS)
        return now.last_change, (now.epoch, now.arrangement, *models)

    def memo(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """A result that rests on all the posts or on the time, kept until a post or a model changes."""
        return self.read(lambda: self._memo.get(self.version(), key, compute))

    def models(self, *, thorough: bool = False) -> dict[str, Entry | None]:
        """What has been fitted, by kind. None for a model whose file is missing or damaged."""
        entries = self.read(lambda: self._generation.entries) if self.store.exists() else {}
        return {
            name: entry if is_intact(self._folder / entry.file, thorough=thorough) else None
            for name in MODELS
            if (entry := entries.get(name))
        }

    def fit(self, fit: Fit, kinds: Sequence[Kind[Any]], finish: Callable[[], None]) -> None:
        """Fit these kinds, and put them in use all at once. `finish` may write with them, or refuse them."""
        try:
            for kind in kinds:
                fit.made[kind.name] = kind.fit(fit)
            with self.store.transaction(_COMMIT_WAIT_SECONDS):
                if self.store.catalogue.generation().epoch != fit.start.epoch:
                    raise ThreadwiseError(
                        "A user was forgotten, or a backup restored, while this ran, so its models were not "
                        "kept. Run it again."
                    )
                finish()
                self.store.catalogue.remove(kind.name for kind in self.resting_on(kinds))
                # Packing the topics takes room, which letting go of the others makes.
                for kind in reversed(kinds):
                    if (value := fit.made.pop(kind.name)) is not None:
                        self._save(kind, value, fit.start.last_change)
        finally:
            with suppress(OSError, ThreadwiseError):
                self._sweep(self.store.catalogue.generation().epoch != fit.start.epoch)

    def detached(self, kind: Kind[Value], start: Generation) -> Detached[Value] | None:
        """A model for the next fit to go on from. None if it is no longer the one of `start`."""

        def load() -> _Held | None:
            return self._load(kind) if _basis(kind, self._generation) == _basis(kind, start) else None

        if (held := self.read(load)) is None:
            return None

        def caught_up() -> Value:
            changes = self.store.changes(held.last_change)
            value: Value = (kind.take_in(self, held.value, changes) if changes else None) or held.value
            return value

        return Detached(held.value, lambda: self.read(caught_up))

    def resting_on(self, kinds: Sequence[Kind[Any]]) -> list[Kind[Any]]:
        """These kinds and those that need them, in the order in which they are fitted."""
        return [kind for kind in self.kinds if {kind, *kind.needs} & set(kinds)]

    def erase(self) -> None:
        """After the store has erased a user or been restored, leave nothing that was derived before."""
        self.release()
        self._sweep(is_erasing=True)

    def release(self) -> None:
        """Let go of all that is in memory. What was saved is read again when it is next used."""
        self._held.clear()
        self._memo = Memo()

    @property
    def _generation(self) -> Generation:
        generation: Generation = self._thread.generation
        return generation

    def _caught_up(self, kind: Kind[Any]) -> _Held:
        now, held = self._generation, self._held.get(kind.name)
        if held is None or held.basis != _basis(kind, now):
            self.require_latest(kind)
            held = self._held[kind.name] = self._load(kind) or self._build(kind)
        if not kind.takes_in_changes:
            held.last_change = max(held.last_change, now.last_change)
        if held.last_change < now.last_change:
            changes = self._changes_after(held.last_change)
            value = kind.take_in(self, held.value, changes) if changes else held.value
            taken_in = held.taken_in + len(changes.threads)
            held = self._build(kind) if value is None else _Held(value, held.basis, now.last_change, taken_in)
            self._held[kind.name] = held
            if held.taken_in >= _MOST_TAKEN_IN and not kind.is_model:
                held.taken_in = 0
                self._offer(kind, held)
        return held

    def _changes_after(self, change: int) -> Changes:
        """Most kinds are equally far behind."""
        return self.memo(("changes", change), lambda: self.store.changes(change))

    def _load(self, kind: Kind[Any]) -> _Held | None:
        if (entry := self._generation.entries.get(kind.name)) is None:
            return None
        try:
            state = read_model(self._folder / entry.file).state
        except FileNotFoundError:
            self.require_latest(kind)
            return None
        except NotFittedError:
            if kind.is_model:
                raise
            return None
        # Another version may work a cache out differently.
        if not kind.is_model and state["build"] != build():
            return None
        return _Held(kind.from_state(self, state), _basis(kind, self._generation), entry.last_change)

    def _build(self, kind: Kind[Any]) -> _Held:
        held = _Held(kind.build(self), _basis(kind, self._generation), self._generation.last_change)
        self._offer(kind, held)
        return held

    def _offer(self, kind: Kind[Any], held: _Held) -> None:
        """Save a cache if that can be done at once. A community that cannot be written is served without."""
        if kind.is_worth_saving(held.value) and self.store.is_writable():
            with suppress(OSError, ThreadwiseError):
                with self.store.transaction(wait=0):
                    if _basis(kind, self.store.catalogue.generation()) == held.basis:
                        self._save(kind, held.value, held.last_change)
                self._sweep(is_erasing=False)

    def _save(self, kind: Kind[Any], value: object, last_change: int) -> None:
        """Within a transaction, so that no sweep meets a file that is yet to be entered."""
        file = f"{kind.name}-{secrets.token_hex(6)}.safetensors"
        write_model(self._folder / file, kind.to_state(value) | {"build": build()}, last_change)
        self.store.catalogue.enter(kind.name, file, last_change)

    def _sweep(self, is_erasing: bool) -> None:
        """Delete the files that are not in use, with any that a killed fit left behind."""
        with self.store.transaction(None if is_erasing else 0):
            used = {entry.file for entry in self.store.catalogue.generation().entries.values()}
            _delete(path for path in self._folder.glob("*.safetensors*") if path.name not in used)
        for kind in self.kinds if is_erasing else ():
            kind.erase(self.store)


def _basis(kind: Kind[Any], generation: Generation) -> Hashable:
    models = [one.name for one in (kind, *kind.needs) if one.is_model]
    return generation.epoch, *map(generation.entries.get, models)


def _delete(paths: Iterable[Path]) -> None:
    for path in list(paths):
        path.unlink(missing_ok=True)
