"""Reading a JSON file that a service or a tool has written."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.sources.files import open_bytes

MAX_JSON_BYTES = 1_000_000_000


def read_json(path: Path) -> Any:
    """It may be gzipped, and in any of Unicode's encodings."""
    # A bar for each of an export's thousands of small files would only flicker.
    with progress.silenced(), open_bytes(path) as file:
        content, size = bytearray(), path.stat().st_size
        while block := file.read1(1 << 18):
            content += block
            if max(size, len(content)) > MAX_JSON_BYTES:
                raise ThreadwiseError(f"{path} is over {MAX_JSON_BYTES / 1e9:g} GB. Export it in parts.")
    try:
        return json.loads(content, strict=False)
    except RecursionError:
        raise ThreadwiseError(f"{path} is nested too deeply to be an export.") from None
    except UnicodeError as error:
        raise ThreadwiseError(f"{path} is not Unicode text. Export it again, or save it as UTF-8.") from error
    except ValueError as error:
        raise ThreadwiseError(f"{path} is cut short or not JSON ({error}). Export it again.") from error


@contextmanager
def as_written_by(writer: str, path: Path) -> Iterator[None]:
    """Report JSON of an unexpected shape as this file's fault."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, OSError) as error:
        fault = f"something in it has no {error}" if isinstance(error, KeyError) else str(error)
        raise ThreadwiseError(f"{path} is not as {writer} writes it ({fault}). Export it again.") from error


def whole_characters(text: str | None) -> str | None:
    """JSON can spell half of a character, as when a service cuts text inside an emoji."""
    if text is None or text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
