"""The words of every post that a fit has read, kept so that the next reads only what changed."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.errors import NotFittedError
from threadwise.store.model_files import read_model, write_model
from threadwise.text.bags import Bags
from threadwise.text.forms import Forms

FOLDER_NAME = "words"
# A file holds the posts of this many places in the store, and depends on no other file.
POSITIONS_A_FILE = 50_000


class Page(NamedTuple):
    """Some posts, by their positions in the store, with the change numbers at which they were read."""

    positions: NDArray[np.int64]
    changed: NDArray[np.int64]
    sections: Forms


class KeptWords:
    def __init__(self, community: Path) -> None:
        self._folder = community / FOLDER_NAME

    def load(self, number: int, identity: str) -> Page | None:
        """None if it is missing or damaged, or was saved under another `identity`."""
        try:
            state = read_model(self._path(number)).state
            if state["identity"] != identity:
                return None
            forms = state["forms"].tobytes().decode().split("\n")[:-1]
            sections = Forms(forms, state["uses"], Bags(state["starts"], state["items"]))
            return Page(state["positions"], state["changed"], sections)
        except (FileNotFoundError, NotFittedError):
            return None

    def save(self, number: int, identity: str, page: Page) -> None:
        forms, uses, bags = page.sections
        text = np.frombuffer("\n".join([*forms, ""]).encode(), np.uint8)
        posts = {"positions": page.positions, "changed": page.changed}
        words = {"forms": text, "uses": uses, "starts": bags.starts, "items": bags.items}
        write_model(self._path(number), {"identity": identity, **posts, **words}, 0)

    def keep_only(self, numbers: Collection[int]) -> None:
        """Delete the other files, with any draft that a killed fit left behind."""
        for path in {*self._folder.glob("*")} - {*map(self._path, numbers)}:
            path.unlink(missing_ok=True)

    def discard(self, positions: Iterable[int]) -> None:
        """Delete the files that hold these posts."""
        for number in {position // POSITIONS_A_FILE for position in positions}:
            self._path(number).unlink(missing_ok=True)

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.safetensors"
