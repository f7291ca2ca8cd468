"""What each reader of chat gives."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Protocol

DIRECT, PRIVATE = "in a direct message", "in a private channel"
NOTICE = "a join or other notice"
# It stands before the name of a file that was sent.
ATTACHED = "📎"


@dataclass(slots=True)
class Message:
    id: str
    sent: datetime
    author: str | None
    name: str | None
    # Markdown or HTML, with mentions as `text.mentions` writes them.
    body: str
    reactions: int | None = None
    is_bot: bool = False
    # The id of the first message of its thread, which may be its own. None if it is loose in its channel.
    thread: str | None = None
    # The id of the message that it responds to.
    reply_to: str | None = None
    # Its thread's name, where the service has them.
    title: str | None = None
    url: str | None = None
    # Whether its thread's first message may never have been in the channel, or may have been deleted.
    may_lead: bool = False
    is_private: bool = False
    file: Path | None = None


@dataclass
class Channel:
    name: str
    messages: list[Message] = field(default_factory=list)


@dataclass
class Remarks:
    """What a reader left out, and what else the user should know."""

    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


class Export(Protocol):
    @property
    def site(self) -> str: ...

    def channels(self, remarks: Remarks) -> Iterator[Channel]: ...


def with_files(text: str, names: list[str]) -> str:
    """Only their names, since an export's links to files carry a key to them."""
    return "\n\n".join(filter(None, [text, *(f"{ATTACHED} {name}".strip() for name in names)]))
