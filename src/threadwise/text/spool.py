"""Arrays that are written a part at a time, and lie in a file once they are too large to hold."""

import mmap
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

MOST_HELD_BYTES = 2**26


class _Mapping(mmap.mmap):
    pass


class Spool:
    """Without a `folder` it holds everything. Its file has no name, so a killed fit leaves nothing behind."""

    def __init__(self, dtype: DTypeLike, folder: Path | None) -> None:
        self._dtype, self._folder = np.dtype(dtype), folder
        self._parts = [np.empty(0, dtype)]
        self._file: IO[bytes] | None = None

    def add(self, part: NDArray[Any]) -> None:
        self._parts.append(np.ascontiguousarray(part, self._dtype))
        if self._folder and (self._file or sum(part.nbytes for part in self._parts) > MOST_HELD_BYTES):
            self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.writelines(part.data for part in self._parts)
            self._parts.clear()

    def array(self) -> NDArray[Any]:
        """All of the parts. Nothing more can be added."""
        parts, self._parts = self._parts, []
        if self._file is None:
            return np.concatenate(parts)
        with self._file as file:
            file.flush()
            return np.frombuffer(_Mapping(file.fileno(), 0), self._dtype)


def let_go(*arrays: NDArray[Any]) -> None:
    """Give back the memory that reading these took, if they lie in a file. They can still be read."""
    for array in arrays:
        owner: Any = array
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.obj if isinstance(owner, memoryview) else owner.base
        # Windows has no such call, and takes the memory back by itself.
        if isinstance(owner, _Mapping) and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)
