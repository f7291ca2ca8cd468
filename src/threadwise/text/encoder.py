"""The sentence encoder: where its files come from, and running it."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from threadwise.errors import ThreadwiseError

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
FOLDER_VARIABLE = "THREADWISE_MODEL_FOLDER"
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
# The model was trained on this many tokens, and a post's opening says what it is about.
_MOST_TOKENS = 128
_MOST_CHARACTERS = 1200
_PATIENCE_SECONDS = 4
_WORTH_THREADS = 8
_log = logging.getLogger(__name__)


class NoEncoderError(ThreadwiseError):
    """The model is not on this computer, and could not be fetched."""


def encode(texts: Sequence[str]) -> NDArray[np.float16]:
    """(texts, dimensions), each of unit length. It never downloads: see `fetch`."""
    encode_one = _load(*_require(_on_disk()))
    if len(texts) < _WORTH_THREADS:
        return np.array([encode_one(text) for text in texts], np.float16).reshape(-1, DIMENSIONS)
    with ThreadPoolExecutor(os.cpu_count(), initializer=_give_way) as pool:
        return np.array(list(pool.map(encode_one, texts)), np.float16)


def _give_way() -> None:
    """Embedding fills every core for minutes, and a server's requests come first."""
    # Elsewhere a priority is the whole process's.
    if sys.platform == "linux":
        os.nice(19)


def is_on_disk() -> bool:
    return _on_disk() is not None


def fetch() -> None:
    """Download the model, unless it is here."""
    if is_on_disk():
        return
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # The download itself would go on trying for minutes where there is no network.
        get_hf_file_metadata(hf_hub_url(MODEL, _FILES[0]), timeout=_PATIENCE_SECONDS)
        _log.warning("Downloading the sentence model %s (23 MB) from Hugging Face, once.", MODEL)
        for name in _FILES:
            hf_hub_download(MODEL, name)
    except Exception as error:
        raise NoEncoderError(
            f"Could not download {MODEL} from Hugging Face ({error}). Check the connection, "
            f"or set {FOLDER_VARIABLE} to a folder that holds it."
        ) from error


def _on_disk() -> tuple[str, ...] | None:
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        if (files := _in_cache()) is None:
            _in_cache.cache_clear()
        return files
    paths = [Path(folder, name) for name in _FILES]
    if missing := [path for path in paths if not path.is_file()]:
        raise ThreadwiseError(f"{FOLDER_VARIABLE} must name a copy of {MODEL}, but {missing[0]} is missing.")
    return tuple(map(str, paths))


@cache
def _in_cache() -> tuple[str, ...] | None:
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(MODEL, name) for name in _FILES]
    return tuple(map(str, found)) if all(isinstance(path, str) for path in found) else None


def _require(files: tuple[str, ...] | None) -> tuple[str, ...]:
    if files is None:
        raise NoEncoderError(f"The sentence model {MODEL} is not on this computer. Run `threadwise fit`.")
    return files


@cache
def _load(tokenizer_file: str, network_file: str) -> Callable[[str], NDArray[np.float32]]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        network = onnxruntime.InferenceSession(network_file, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        folder = Path(tokenizer_file).parent
        raise ThreadwiseError(f"The sentence model in {folder} is damaged ({error}). Delete it.") from error
    truncation = Truncation(_MOST_TOKENS)

    # One at a time: the network scales its numbers by batch, so a text's vector would depend on its company.
    def encode_one(text: str) -> NDArray[np.float32]:
        text = text[:_MOST_CHARACTERS].encode(errors="replace").decode()
        tokens = np.array([tokenizer.encode(text, padding=None, truncation=truncation).ids], np.int64)
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": 0 * tokens}
        pooled: NDArray[np.float32] = network.run(None, inputs)[0][0].sum(axis=0)
        return pooled / np.linalg.norm(pooled)

    return encode_one
