"""Sets of hashes as arrays, so that thousands of terms are told apart or looked up without a loop."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Unsigned = NDArray[np.unsignedinteger[Any]]
_Number = TypeVar("_Number", bound=np.integer[Any])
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
    """Finds hashes among sorted `keys` by their leading bits, and searches only where keys share those."""

    def __init__(self, keys: Unsigned) -> None:
        bits = min(len(keys).bit_length() + 3, 22)
        self._keys, self._shift = np.append(keys, np.zeros(1, keys.dtype)), 8 * keys.itemsize - bits
        slots = (keys >> self._shift).astype(np.intp)
        self._places = np.full(1 << bits, len(keys), np.int32)
        self._places[slots] = np.arange(len(keys))
        self._places[slots[~is_first(slots)]] = _CROWDED

    def places(self, wanted: Unsigned) -> Rows:
        """The place of each among the keys. One that is not there gets the place after the last."""
        missing = len(self._keys) - 1
        places = self._places.take((wanted >> self._shift).astype(np.intp)).astype(np.intp)
        crowded = np.flatnonzero(places == _CROWDED)
        places[crowded] = np.searchsorted(self._keys[:-1], wanted[crowded])
        # Arithmetic, since choosing by an unpredictable test is slower.
        np.maximum(places, (self._keys.take(places) != wanted) * missing, out=places)
        return places
