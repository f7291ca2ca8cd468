"""The form in which models hand themselves to the store."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Values are NumPy arrays, Polars frames, `Packed` frames, JSON values or further states.
State = dict[str, Any]


class Packed:
    """A frame that is unpacked from its file only if it is used, and is packed for one only once."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    @classmethod
    def from_bytes(cls, data: NDArray[np.uint8]) -> Self:
        packed = cls.__new__(cls)
        packed.data = data
        return packed

    @cached_property
    def frame(self) -> pl.DataFrame:
        return pl.read_ipc(self.data.tobytes())

    @cached_property
    def data(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.frame.write_ipc(None, compression="lz4").getbuffer(), np.uint8)
