"""The routing baselines, each fitted when first asked for and kept until the next fit."""

from copy import copy
from datetime import datetime
from typing import TYPE_CHECKING

from threadwise.derived.fit import FitOptions
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.topics import TOPICS
from threadwise.errors import ThreadwiseError
from threadwise.posts import in_threads
from threadwise.routing.methods import METHODS, TOPIC_MODEL_OF, fit_baseline, load_baseline
from threadwise.state import State
from threadwise.store.database import Changes

if TYPE_CHECKING:
    from threadwise.routing.methods import Baseline

_TEXTLESS_COLUMNS = ("id", "parent_id", "author", "created")


class _Baseline(Kind["Baseline"]):
    needs = (TOPICS,)

    def __init__(self, method: str) -> None:
        self.name, self._method = f"baseline-{method}", method

    def build(self, derived: Derived) -> "Baseline":
        return self.as_of(derived, None)

    def as_of(self, derived: Derived, moment: datetime | None) -> "Baseline":
        """Fitted afresh to the posts before then, and not kept."""
        method, options = self._method, FitOptions()
        settings = options.settings
        if method in TOPIC_MODEL_OF:
            topics = derived.get(TOPICS)
            settings, options = topics.model.settings, topics.options
        columns = _TEXTLESS_COLUMNS if method in ("recent", "random") else None
        posts = in_threads(derived.store.posts(columns, until=moment)).filter(options.window)
        if posts.is_empty():
            raise ThreadwiseError(
                f"There are no threads for {method} to learn from by then. Try a later --at."
            )
        return fit_baseline(method, posts, settings)

    def take_in(self, derived: Derived, value: "Baseline", changes: Changes) -> "Baseline | None":
        """None can unlearn a post, and the papers' methods are frozen once fitted."""
        if changes.deleted:
            return None
        if self._method not in TOPIC_MODEL_OF:
            value = copy(value)
            value.observe(in_threads(derived.store.threads(changes.threads)))
        return value

    def is_worth_saving(self, value: "Baseline") -> bool:
        return True

    def to_state(self, value: "Baseline") -> State:
        return {"router": value.to_state()}

    def from_state(self, derived: Derived, state: State) -> "Baseline":
        return load_baseline(self._method, state["router"])


BASELINES = {method: _Baseline(method) for method in METHODS if method != "live"}
