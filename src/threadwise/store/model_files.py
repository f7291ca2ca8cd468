"""A model on disk: one safetensors file of arrays, with a versioned JSON manifest in its header.

Every array has a checksum. A large file is mapped, not read, so that using a part of it costs only that part.
Its time of modification is its seal: while that is the one it was written with, its checksums are not tested.
"""

import json
import mmap
import os
import secrets
import zlib
from contextlib import suppress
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
from threadwise.state import Packed, State

# Raise this when any model's state, or the meaning of its numbers, changes.
FORMAT_VERSION = 1
LARGE_BYTES = 8 * 2**20
_CHECKED_AT_ONCE = 2**20
# By the first letter of a type's name in the header, which the number of its bits follows.
_NUMBER_KINDS = {"F": "float", "I": "int", "U": "uint"}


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
        _seal(draft, manifest)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_model(path: Path, *, with_bulk: bool = True) -> SavedModel:
    """Without its bulk, the state has only its plain values, and is read at once."""
    try:
        manifest = _manifest(path)
        arrays = _File(path).checked(manifest).arrays() if with_bulk else {}
        parts = manifest["state"].items()
        state = {key: _restore(part, arrays) for key, part in parts if with_bulk or "value" in part}
        return SavedModel(state, manifest["last_change"], datetime.fromisoformat(manifest["fitted"]))
    except (SafetensorError, ValueError, KeyError, pl.exceptions.PolarsError) as error:
        raise NotFittedError(f"{path} is damaged ({error}). Run `threadwise fit` to rebuild it.") from error


def is_intact(path: Path, *, thorough: bool = False) -> bool:
    """Whether `read_model` would succeed. A `thorough` look trusts no seal, so it finds a failing disk."""
    try:
        _File(path).checked(_manifest(path), thorough)
    except (OSError, SafetensorError, ValueError, KeyError, NotFittedError):
        return False
    return True


class _File:
    """Where each array lies in a file whose header the library has accepted."""

    def __init__(self, path: Path) -> None:
        self._path, self._stat = path, path.stat()
        with path.open("rb") as file:
            self._places = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._start = file.tell()
        del self._places["__metadata__"]

    def checked(self, manifest: dict[str, Any], thorough: bool = False) -> "_File":
        is_large = self._stat.st_size >= LARGE_BYTES
        if is_large and self._stat.st_mtime == _sealed_at(manifest) and not thorough:
            return self
        is_sound = self._has_checksums(_checksums({"state": manifest["state"]}))
        if is_large:
            # A sound copy is sealed again, and a damaged file loses its seal.
            _seal(self._path, manifest if is_sound else None)
        if not is_sound:
            raise ValueError("its checksum is wrong")
        return self

    def arrays(self) -> dict[str, NDArray[Any]]:
        """They may be written to, which leaves the file as it is."""
        with self._path.open("rb") as file:
            # Windows could not delete a mapped file, as an erasure must.
            if self._stat.st_size < LARGE_BYTES or os.name == "nt":
                content = np.fromfile(file, np.uint8)
            else:
                content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
        return {
            name: content[self._start :][slice(*place["data_offsets"])]
            .view(_number_type(place["dtype"]))
            .reshape(place["shape"])
            for name, place in self._places.items()
        }

    def _has_checksums(self, checksums: dict[str, int]) -> bool:
        with self._path.open("rb") as file:
            for name, expected in checksums.items():
                (start, end), found = self._places[name]["data_offsets"], 0
                file.seek(self._start + start)
                for place in range(start, end, _CHECKED_AT_ONCE):
                    found = zlib.crc32(file.read(min(_CHECKED_AT_ONCE, end - place)), found)
                if found != expected:
                    return False
        return True


def _manifest(path: Path) -> dict[str, Any]:
    with safe_open(path, "numpy") as file:
        manifest: dict[str, Any] = json.loads(file.metadata()["manifest"])
    if manifest["format"] != FORMAT_VERSION:
        raise NotFittedError(f"{path} was written by another version of Threadwise. Run `threadwise fit`.")
    return manifest


def _sealed_at(manifest: dict[str, Any]) -> int:
    """Earlier than any later write, and in even seconds, which every file system keeps."""
    return int(datetime.fromisoformat(manifest["fitted"]).timestamp()) // 2 * 2 - 2


def _seal(path: Path, manifest: dict[str, Any] | None) -> None:
    # A file that cannot be sealed is checked every time.
    with suppress(OSError):
        os.utime(path, (_sealed_at(manifest),) * 2 if manifest else None)


def _number_type(name: str) -> str:
    return "bool" if name == "BOOL" else _NUMBER_KINDS[name[0]] + name[1:]


def _describe(value: Any, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    """The manifest's entry for a value, whose bulk goes into `arrays`."""

    def entry(form: str, array: NDArray[Any]) -> dict[str, Any]:
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(array)
        return {form: name, "crc32": zlib.crc32(arrays[name].data)}

    if isinstance(value, np.ndarray):
        return entry("array", value)
    if isinstance(value, pl.DataFrame):
        return entry("frame", Packed(value).data)
    if isinstance(value, Packed):
        return entry("packed", value.data)
    if isinstance(value, dict):
        parts = {key: _describe(part, arrays) for key, part in value.items()}
        if not all("value" in part for part in parts.values()):
            return {"state": parts}
    return {"value": value}


def _checksums(entry: dict[str, Any]) -> dict[str, int]:
    if "crc32" in entry:
        return {entry.get("array") or entry.get("frame") or entry["packed"]: entry["crc32"]}
    return {name: crc for part in entry.get("state", {}).values() for name, crc in _checksums(part).items()}


def _restore(entry: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Any:
    if "array" in entry:
        return arrays[entry["array"]]
    if "frame" in entry:
        return Packed.from_bytes(arrays[entry["frame"]]).frame
    if "packed" in entry:
        return Packed.from_bytes(arrays[entry["packed"]])
    if "state" in entry:
        return {key: _restore(part, arrays) for key, part in entry["state"].items()}
    return entry["value"]
