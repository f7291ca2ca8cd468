"""A JSON file's posts as rows of text. Each list of posts may name its fields in its own way."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl

from threadwise.sources.tables.columns import PLACE, in_order, match_columns, plain_name, unread_note
from threadwise.sources.tables.nesting import ABOVE, LEVEL, ROW, Entry

# Inside a list of replies these are its text. In a table they may as well be marks.
_REPLY_TEXT = ("comment", "answer", "reply", "response", "note")


class Levels:
    def __init__(self, chosen: Mapping[str, str], name: str) -> None:
        self._chosen = in_order(chosen)
        self._name = name
        self._headers: dict[str, dict[str, None]] = {}
        # For each level, the key of each field.
        self.keys: dict[str, dict[str, str]] = {}

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self._headers.values())))

    def frame(self, entries: Sequence[Entry]) -> pl.DataFrame:
        by_level: dict[str, list[Entry]] = {}
        for entry in entries:
            by_level.setdefault(entry.level, []).append(entry)
        for level, found in by_level.items():
            keys = dict.fromkeys(chain.from_iterable(entry.cells for entry in found))
            self._headers[level] = self._headers.get(level, {}) | keys
            self.keys[level] = self._keys_of(level)
        self._agree_on_authors()
        frames = [_frame(found, self.keys[level]) for level, found in by_level.items()]
        return pl.concat(frames, how="diagonal").sort(ROW)

    def notes(self) -> list[str]:
        notes = []
        for level, keys in self.keys.items():
            header = list(self._headers[level])
            places = {"parent_id": -1} | {field: header.index(key) for field, key in keys.items()}
            notes += unread_note(
                header, places, f"{level.lstrip('.')} in {self._name}" if level else self._name
            )
        return notes

    def _keys_of(self, level: str) -> dict[str, str]:
        header = list(self._headers[level])
        plain = dict(zip(map(plain_name, header), header, strict=True))
        chosen = {field: name for field, name in self._chosen.items() if plain_name(name) in plain}
        places = match_columns(header, chosen, self._name, needed=())
        text = [{"body": plain[name]} for name in _REPLY_TEXT if level and name in plain]
        return next(iter(text), {}) | {field: header[place] for field, place in places.items()}

    def _agree_on_authors(self) -> None:
        """GitHub gives an asker an id and a login, but those who comment only a login."""
        signed = [level for level, keys in self.keys.items() if "author" in keys]
        authors = (self.keys[level]["author"] for level in signed)
        if shared := next((key for key in authors if all(key in self._headers[at] for at in signed)), None):
            for level in signed:
                self.keys[level]["author"] = shared


def _frame(entries: Sequence[Entry], keys: Mapping[str, str]) -> pl.DataFrame:
    """Posts of one level. `keys` has the key of each field."""
    cells = {field: _text_series([entry.cells.get(key) for entry in entries]) for field, key in keys.items()}
    places = {
        PLACE: [entry.place or entry.row for entry in entries],
        ROW: [entry.row for entry in entries],
        ABOVE: pl.Series([entry.above for entry in entries], dtype=pl.Int64),
    }
    return pl.DataFrame(cells | places).with_columns(pl.lit(entries[0].level).alias(LEVEL))


def _text_series(values: list[Any]) -> pl.Series:
    texts = [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeError:
        # JSON can spell half of an emoji, as it does when a program has cut the text short.
        return pl.Series([text and text.encode(errors="replace").decode() for text in texts], dtype=pl.String)
