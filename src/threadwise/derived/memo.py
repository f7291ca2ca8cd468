"""Results that are kept for as long as nothing that they rest on has changed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock, RLock
from typing import Any, TypeVar

Value = TypeVar("Value")
_RESULTS_KEPT = 32


@dataclass
class _Slot:
    lock: RLock = field(default_factory=RLock)
    # Empty until it has been computed.
    result: list[Any] = field(default_factory=list)


class Memo:
    """Threads that want one result wait for the first to compute it, and hold up no other."""

    def __init__(self) -> None:
        self._slots: dict[tuple[Hashable, Hashable], _Slot] = {}
        self._lock = Lock()

    def get(self, version: Hashable, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            slot = self._slots.pop((version, key), None) or _Slot()
            current = [item for item in self._slots.items() if item[0][0] == version]
            self._slots = dict([*current[1 - _RESULTS_KEPT :], ((version, key), slot)])
        with slot.lock:
            if not slot.result:
                slot.result.append(compute())
            result: Value = slot.result[0]
            return result
