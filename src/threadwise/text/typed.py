"""Text that someone typed, or that a request carried, made fit to store and to show."""


def valid(text: str) -> str:
    """A command line or JSON can hold half a surrogate pair, which no database or file takes."""
    return text.encode(errors="replace").decode()


def tidied(text: str) -> str:
    """Valid, on one line, and with single spaces."""
    return " ".join(valid(text).split())
