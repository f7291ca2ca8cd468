"""Which Threadwise this is."""

import hashlib
from functools import cache
from pathlib import Path

_CODE_AND_WEIGHTS = (".py", ".toml", ".json", ".safetensors")


@cache
def build() -> str:
    """A digest of the code and the bundled models, which changes between releases too."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*")):
        if path.suffix in _CODE_AND_WEIGHTS:
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]
