"""What every way of sending shares."""

from typing import Protocol

from threadwise.errors import ThreadwiseError


class NotSentError(ThreadwiseError):
    """It certainly did not arrive. Like the next, its words are kept and shown, so they hold no secret."""


class UnsureError(ThreadwiseError):
    """It may have arrived."""


class Outlet(Protocol):
    """The way to one address."""

    @property
    def reads_markdown(self) -> bool: ...

    @property
    def takes_replies(self) -> bool:
        """Whether a reply to the message reaches its sender."""

    def holds(self, subject: str, text: str) -> bool:
        """Whether this fits in one message."""

    def send(self, subject: str, text: str) -> None:
        """Try once. It has arrived unless this raises NotSentError or UnsureError."""
