"""What a fit did to the topics, in words."""

from collections.abc import Sequence
from typing import Protocol

from threadwise.present.words import counted

_STARTS = {
    "continued": "The topics continue from the last fit, and keep their numbers.",
    "fresh": "The topics were fitted afresh, and have new numbers.",
    "options": "The options have changed, so the topics were fitted afresh and have new numbers.",
    "paper": "The paper's preset always starts over, so the topics have new numbers.",
}


class Change(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def topic(self) -> int: ...
    @property
    def label(self) -> str: ...
    @property
    def into(self) -> int | None: ...


def refit_lines(start: str, changes: Sequence[Change], unplaced: Sequence[str], dropped: int) -> list[str]:
    lines = [_STARTS[start]] if start in _STARTS else []
    for change in changes:
        topic = f"Topic {change.topic}" + f" ({change.label})" * bool(change.label)
        fates = {"born": "is new", "merged": f"was merged into topic {change.into}"}
        lines.append(f"{topic} {fates.get(change.kind, 'was retired, as no post is left in it')}.")
    if unplaced:
        names = ", ".join(f"“{name}”" for name in unplaced)
        lines.append(f"No topic fits {names}. A name is kept until one does, or until you give it to one.")
    if dropped:
        lines.append(f"{counted(dropped, 'merged or hidden topic')} had no like among the new ones.")
    return lines
