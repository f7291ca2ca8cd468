"""Progress of long work. Silent unless an interface installs a reporter."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Reporter = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def _silent(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda steps: None


reporter: ContextVar[Reporter] = ContextVar("reporter", default=_silent)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a piece of work of `total` steps, and give the function that counts steps as done."""
    return reporter.get()(description, total)


@contextmanager
def silenced() -> Iterator[None]:
    """For a part of some work whose whole is shown already."""
    token = reporter.set(_silent)
    try:
        yield
    finally:
        reporter.reset(token)
