"""The values in JSON text."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from threadwise.errors import ThreadwiseError

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
_SPACE = re.compile(r"\s*")
# JSON Lines has a whole object on its first line.
_WHOLE_OBJECT = re.compile(r"\s*\{.*\}\s*")


def json_values(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Each value with the number of its line, or with 0 where values span lines."""
    numbered = enumerate(lines, 1)
    number, first = next(((number, line) for number, line in numbered if line.strip()), (1, "[]"))
    try:
        if _WHOLE_OBJECT.fullmatch(first):
            for number, line in chain([(number, first)], numbered):  # noqa: B020
                yield from ((number, value) for value in _values(line))
        else:
            yield from ((0, value) for value in _values(first + "".join(line for _, line in numbered)))
    except (ValueError, RecursionError) as error:
        cause = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        raise ThreadwiseError(
            f"{name}, line {number + getattr(error, 'lineno', 1) - 1}: this is not a JSON post ({cause}). "
            "Correct it."
        ) from error


def _values(text: str) -> Iterator[Any]:
    """Tools such as jq and `gh --paginate` write one value after another."""
    text, end = text.strip(), 0
    while end < len(text):
        value, end = _DECODER.raw_decode(text, end)
        if not all(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value])):
            raise ValueError("a post must be an object")
        yield value
        end += len(space[0]) if (space := _SPACE.match(text, end)) else 0
