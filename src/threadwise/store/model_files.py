"""A model on disk: one safetensors file of arrays, with a versioned JSON manifest in its header."""

import json
import os
import secrets
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.state import State

# Raise this when any model's state, or the meaning of its numbers, changes.
FORMAT_VERSION = 1


@dataclass(frozen=True)
class SavedModel:
    state: State
    last_change: int
    fitted: datetime


def write_model(path: Path, state: State, last_change: int) -> None:
    """Replace the model at `path` in one step, so that readers see the old one or the new."""
    arrays: dict[str, NDArray[Any]] = {}
    manifest = {
        "format": FORMAT_VERSION,
        "last_change": last_change,
        "fitted": datetime.now(UTC).isoformat(),
        "state": {key: _describe(part, arrays) for key, part in state.items()},
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        try:
            save_file(arrays, draft, {"manifest": json.dumps(manifest)})
        except SafetensorError as error:
            raise ThreadwiseError(
                f"{path} could not be written ({error}). Check the disk's free space."
            ) from error
        # As readable as the folder's other files, whatever the library chose.
        draft.chmod(path.parent.stat().st_mode & 0o666)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_model(path: Path, *, with_bulk: bool = True) -> SavedModel:
    """Without its bulk, the state has only its plain values, and is read at once."""
    try:
        with safe_open(path, "numpy") as file:
            manifest = json.loads(file.metadata()["manifest"])
            if manifest["format"] != FORMAT_VERSION:
                raise NotFittedError(
                    f"{path} was written by another version of Threadwise. Run `threadwise fit`."
                )
            parts = manifest["state"].items()
            state = {key: _restore(part, file) for key, part in parts if with_bulk or "value" in part}
            return SavedModel(state, manifest["last_change"], datetime.fromisoformat(manifest["fitted"]))
    except (SafetensorError, ValueError, KeyError, pl.exceptions.PolarsError) as error:
        raise NotFittedError(f"{path} is damaged ({error}). Run `threadwise fit` to rebuild it.") from error


def is_intact(path: Path) -> bool:
    """Whether `read_model` would succeed, which this finds out without unpacking any table."""
    try:
        with safe_open(path, "numpy") as file:
            manifest = json.loads(file.metadata()["manifest"])
            _restore({"state": manifest["state"]}, file, unpack=False)
            return bool(manifest["format"] == FORMAT_VERSION)
    except (OSError, SafetensorError, ValueError, KeyError):
        return False


def _describe(value: Any, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    """The manifest's entry for a value, whose bulk goes into `arrays`."""
    name = str(len(arrays))
    if isinstance(value, np.ndarray):
        arrays[name] = np.ascontiguousarray(value)
        return {"array": name, "crc32": zlib.crc32(arrays[name].data)}
    if isinstance(value, pl.DataFrame):
        arrays[name] = np.frombuffer(value.write_ipc(None, compression="lz4").getbuffer(), np.uint8)
        return {"frame": name, "crc32": zlib.crc32(arrays[name].data)}
    if isinstance(value, dict):
        parts = {key: _describe(part, arrays) for key, part in value.items()}
        if not all("value" in part for part in parts.values()):
            return {"state": parts}
    return {"value": value}


def _restore(entry: dict[str, Any], file: Any, *, unpack: bool = True) -> Any:
    if "crc32" in entry:
        array = file.get_tensor(entry.get("array") or entry["frame"])
        if zlib.crc32(array.data) != entry["crc32"]:
            raise ValueError("its checksum is wrong")
        if not unpack:
            return None
        return array if "array" in entry else pl.read_ipc(array.tobytes())
    if "state" in entry:
        return {key: _restore(part, file, unpack=unpack) for key, part in entry["state"].items()}
    return entry["value"]
