"""What every kind of derived data says of itself. The registry does the rest."""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from threadwise.derived.fit import Fit
from threadwise.errors import NotFittedError
from threadwise.state import State
from threadwise.store.database import Changes, Store

Value = TypeVar("Value")
# Fewer rows than this are read from the store again about as fast as from a file.
LEAST_ROWS_SAVED = 2_000
# The names of the kinds that only a fit can make. Any other is a cache, which can be built again.
MODELS = ("topics", "replies-context", "replies-nb", "replies-svm", "statuses", "router")


class Derived(Protocol):
    """The registry, as a kind sees it."""

    @property
    def store(self) -> Store: ...

    def get(self, kind: "Kind[Value]") -> Value:
        """Its value, with every change to the posts taken in."""

    def extend(self, kind: "Kind[Value]", add: Callable[[Value], Value]) -> Value:
        """`get`, with more of it worked out by `add`, and kept for the next caller."""

    def require_latest(self, kind: "Kind[Any]") -> None:
        """Start the read again if a fit or an erasure has outdated this kind since it began."""


class Kind(Generic[Value]):
    """A kind holds no state. The registry calls it under a lock, and within a snapshot of the store."""

    name: str
    # When one of these is fitted again, this one is dropped.
    needs: tuple["Kind[Any]", ...] = ()

    @property
    def is_model(self) -> bool:
        return self.name in MODELS

    @property
    def takes_in_changes(self) -> bool:
        """One that does not is spared the reading of them, which grow many while refits keep it."""
        return type(self).take_in is not Kind.take_in

    def fit(self, fit: Fit) -> Value | None:
        """Its part of a fit, if it has any."""
        return None

    def made_in(self, fit: Fit) -> Value:
        """What it gave earlier in this fit."""
        made: Value = fit.made[self.name]
        return made

    def build(self, derived: Derived) -> Value:
        """Its value when none is saved."""
        derived.store.require_newest()
        raise NotFittedError(f"{derived.store.folder} has no {self.name} model yet. Run `threadwise fit`.")

    def take_in(self, derived: Derived, value: Value, changes: Changes) -> Value | None:
        """Its value after these changes, or None to be built again."""
        return value

    def as_arranged(self, derived: Derived, value: Value, arrangement: str) -> Value:
        """What readers get, given how people have arranged the topics. `arrangement` changes with that."""
        return value

    def is_worth_saving(self, value: Value) -> bool:
        """Asked of a value that has just been built or extended, or has taken in many changes."""
        return False

    def to_state(self, value: Value) -> State:
        raise NotImplementedError

    def from_state(self, derived: Derived, state: State) -> Value:
        raise NotImplementedError

    def erase(self, store: Store) -> None:
        """Take forgotten users out of anything that it keeps apart from its state."""
