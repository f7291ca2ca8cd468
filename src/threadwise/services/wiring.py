"""Making each service once, and handing it the others that its constructor names."""

from inspect import signature
from threading import RLock
from typing import Any, TypeVar

Service = TypeVar("Service")


class Wiring:
    """`given` are those that cannot be made from others, such as the store."""

    def __init__(self, *given: object) -> None:
        self._made: dict[type, Any] = {type(one): one for one in given}
        self._lock = RLock()

    def __getitem__(self, kind: type[Service]) -> Service:
        with self._lock:
            if kind not in self._made:
                needs = signature(kind).parameters.values()
                self._made[kind] = kind(*(self[need.annotation] for need in needs))
            service: Service = self._made[kind]
            return service
