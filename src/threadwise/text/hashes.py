"""Sets of hashes as arrays, so that thousands of terms are told apart or looked up without a loop."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Unsigned = NDArray[np.unsignedinteger[Any]]
_Number = TypeVar("_Number", bound=np.integer[Any])
# Multiplying by this spreads every bit of a hash into its highest.
ODD = 0x9E3779B97F4A7C15
_CROWDED = -1


def distinct(values: NDArray[_Number]) -> NDArray[_Number]:
    """Sorted. Where values repeat often, this is several times quicker than `np.unique`."""
    values = np.sort(values)
    return values.compress(is_first(values))


def is_first(values: NDArray[np.integer[Any]]) -> NDArray[np.bool_]:
    """Where each run of equal values begins."""
    first = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


class HashIndex:
    """Finds hashes among distinct `keys`. Those that share a slot of its table get an index of their own."""

    def __init__(self, keys: Unsigned, level: int = 1) -> None:
        bits, width = len(keys).bit_length() + (3 if len(keys) < 1 << 19 else 1), 8 * keys.itemsize
        self._keys, self._shift = np.append(keys, np.zeros(1, keys.dtype)), width - bits
        self._factor = keys.dtype.type(pow(ODD, level, 1 << width))
        slots, places = self._slots(keys), np.arange(len(keys))
        self._places = np.full(1 << bits, len(keys), np.int32)
        self._places[slots] = places
        self._places[slots[self._places[slots] != places]] = _CROWDED
        crowded = np.flatnonzero(self._places[slots] == _CROWDED)
        self._crowded = np.append(crowded, len(keys))
        self._next = HashIndex(keys[crowded], level + 1) if len(crowded) else None

    def places(self, wanted: Unsigned) -> NDArray[np.int32]:
        """The place of each among the keys. One that is not there gets the place after the last."""
        places = self._places.take(self._slots(wanted))
        if self._next and len(crowded := np.flatnonzero(places == _CROWDED)):
            places[crowded] = self._crowded.take(self._next.places(wanted.take(crowded)))
        # Arithmetic, since choosing by an unpredictable test is slower.
        np.maximum(places, (self._keys.take(places) != wanted) * np.int32(len(self._keys) - 1), out=places)
        return places

    def _slots(self, keys: Unsigned) -> Rows:
        return (keys * self._factor >> self._shift).astype(np.intp)
