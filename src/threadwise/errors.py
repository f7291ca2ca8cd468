"""Errors that a user can act on. Each message names the cause and the fix."""

from threadwise.audience import worded


class ThreadwiseError(Exception):
    """The base of every error that is the user's to fix, rather than a bug."""

    def __str__(self) -> str:
        """The message is written for the command line. Others are told of what they have instead."""
        return worded(super().__str__())


class NotFoundError(ThreadwiseError):
    """The community, user, thread or topic asked for does not exist."""


class NotFittedError(ThreadwiseError):
    """The model that this needs has not been fitted, or cannot be on this community."""
