"""Reading the next batch while the last is being used."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import TypeVar

Batch = TypeVar("Batch")


def one_ahead(batches: Generator[Batch]) -> Iterator[Batch]:
    """Each batch is read in another thread while the one before it is used."""
    context = copy_context()

    def parse() -> Batch | None:
        return context.run(lambda: next(batches, None))

    with closing(batches), ThreadPoolExecutor(1) as parser:
        coming = parser.submit(parse)
        while (batch := coming.result()) is not None:
            coming = parser.submit(parse)
            yield batch
