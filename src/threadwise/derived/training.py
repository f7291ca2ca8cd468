"""Which models a refit must train again. The others have learned all that the few new posts could teach."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import polars as pl

from threadwise.derived.fit import Fit
from threadwise.derived.kind import Kind
from threadwise.derived.registry import Registry
from threadwise.derived.replies import RANKER, REPLY_MODELS, VECTORS
from threadwise.derived.router import ROUTER
from threadwise.derived.statuses import STATUS_MODEL
from threadwise.derived.topics import TOPICS
from threadwise.release import build
from threadwise.store.rows import clock_milliseconds

# Everything is trained again once this part of the posts has changed.
MOST_CHANGED = 0.05
# Kept models and indexes may hold words that have since been removed, so none is kept for longer than this.
_LONGEST_KEPT = timedelta(days=30)


class Training:
    """Made as a fit begins."""

    def __init__(self, fit: Fit, derived: Registry) -> None:
        store, labelled = fit.store, fit.posts.select("id", "is_answer").drop_nulls()
        self._fit = fit
        self._basis = _digest(build(), fit.start.epoch, fit.options.to_json())
        # What people have taught, which a refit never leaves unlearned.
        self._taught = {
            "labels": _digest(labelled.write_csv()),
            "corrections": _digest(store.decisions.corrections().rows()),
        }
        last, now = store.settings.training(), clock_milliseconds()
        cleared = last.get("cleared", 0) if last else now
        self.is_clearing = timedelta(milliseconds=now - cleared) >= _LONGEST_KEPT
        self._cleared = {"cleared": now if self.is_clearing else cleared}
        self.is_whole = self.is_clearing or not (last and fit.lineage and self._stands(last, derived))
        self.kinds: Sequence[Kind[Any]] = derived.kinds
        if last and not self.is_whole:
            is_new = {name: last[name] != digest for name, digest in self._taught.items()}
            chosen = [*REPLY_MODELS * is_new["labels"], *[STATUS_MODEL] * is_new["corrections"]]
            self.kinds = derived.resting_on([TOPICS, VECTORS, ROUTER, *chosen])

    def record(self) -> None:
        """Within the transaction that ends the fit."""
        settings = self._fit.store.settings
        whole = {"basis": self._basis, "last_change": self._fit.start.last_change}
        trained = whole if self.is_whole else settings.training() or whole
        settings.set_training(trained | self._taught | self._cleared)

    def _stands(self, last: dict[str, Any], derived: Registry) -> bool:
        if last["basis"] != self._basis or self._fit.store.has_deleted_for_good(after=last["last_change"]):
            return False
        changed = self._fit.posts.select((pl.col("changed") > last["last_change"]).mean()).item()
        models = derived.models(thorough=True)
        return changed < MOST_CHANGED and all(models.values()) and {ROUTER.name, RANKER.name} <= {*models}


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
