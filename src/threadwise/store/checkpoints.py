"""A long fit's progress, kept so that it can resume."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from threadwise.errors import NotFittedError
from threadwise.store.model_files import read_model, write_model

FILE_NAME = "checkpoint.safetensors"
SECONDS_APART = 10.0


class CheckpointFile:
    """`identity` describes the fit's posts and settings. Progress saved under another is ignored."""

    def __init__(self, folder: Path, identity: str) -> None:
        self._path, self._identity = folder / FILE_NAME, identity
        self._saved_at = time.monotonic()
        self.resumed_at: int | None = None

    def load(self) -> tuple[int, NDArray[np.int32]] | None:
        try:
            state = read_model(self._path).state
        except (FileNotFoundError, NotFittedError):
            return None
        if state["identity"] != self._identity:
            return None
        self.resumed_at = state["sweeps"]
        return state["sweeps"], state["topics"]

    def offer(self, sweeps: int, topics: NDArray[np.int32]) -> None:
        if time.monotonic() - self._saved_at >= SECONDS_APART:
            write_model(self._path, {"identity": self._identity, "sweeps": sweeps, "topics": topics}, 0)
            self._saved_at = time.monotonic()


def discard(folder: Path) -> None:
    """With any draft that a killed fit left behind."""
    for path in list(folder.glob(f"*{FILE_NAME}*")):
        path.unlink(missing_ok=True)
