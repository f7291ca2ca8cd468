"""Reading a source while its last batch is being stored."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context

from threadwise.sources.protocol import Batch


def one_ahead(batches: Generator[Batch]) -> Iterator[Batch]:
    """Each batch is parsed in another thread while the one before it is stored."""
    context = copy_context()

    def parse() -> Batch | None:
        return context.run(lambda: next(batches, None))

    with closing(batches), ThreadPoolExecutor(1) as parser:
        coming = parser.submit(parse)
        while (batch := coming.result()) is not None:
            coming = parser.submit(parse)
            yield batch
