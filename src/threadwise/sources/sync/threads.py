"""A thread as a service gives it."""

import json
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from threadwise.posts import Post, to_table
from threadwise.sources.http import FetchError
from threadwise.sources.protocol import UNTIL_LIFTED, Batch, Cursor, Suspensions

# What reading a service's JSON raises when it is not shaped as documented.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


@dataclass
class FetchedThread:
    """The posts that may be kept. A `whole` thread with none is one that has gone from the source."""

    id: str
    posts: list[Post] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    whole: bool = True
    problem: str | None = None
    # The part of the site, such as a category, with which it would become private.
    group: int | None = None
    # Whether each of its authors' accounts is suspended, where the service says.
    suspended: dict[str, bool] = field(default_factory=dict)

    @property
    def is_refused(self) -> bool:
        """Whether the service says that it has no such thread, or none for this reader."""
        return self.whole and not self.posts and self.problem is not None

    @property
    def active(self) -> float:
        return max((post.created.timestamp() for post in self.posts), default=0)

    def add(self, post: Post | str) -> None:
        """Keep a post, or count the reason why one is left out."""
        if isinstance(post, str):
            self.skipped[post] += 1
        else:
            self.posts.append(post)


class Service(Protocol):
    @property
    def site(self) -> str: ...

    def thread(self, thread_id: str) -> FetchedThread: ...


def to_batch(threads: Sequence[FetchedThread], cursor: Cursor | None = None) -> Batch:
    accounts = {account: is_so for thread in threads for account, is_so in thread.suspended.items()}
    until = {account: UNTIL_LIFTED for account, is_suspended in accounts.items() if is_suspended}
    return Batch(
        to_table(post for thread in threads for post in thread.posts),
        skipped=sum((thread.skipped for thread in threads), Counter()),
        whole_threads=[thread.id for thread in threads if thread.whole],
        problems=[thread.problem for thread in threads if thread.problem],
        cursor=cursor,
        suspensions=Suspensions(until, accounts.keys() - until.keys()) if accounts else None,
    )


def digest(state: object) -> str:
    """A short mark that changes when this JSON does."""
    return f"{zlib.crc32(json.dumps(state).encode()):x}"


@contextmanager
def readable(what: str) -> Iterator[None]:
    """Report JSON of an unexpected shape as the service's fault."""
    try:
        yield
    except MALFORMED as error:
        raise FetchError(f"{what} came in a form that could not be read. Try again later.") from error


def read_thread(service: Service, thread_id: str) -> FetchedThread:
    with readable(f"Thread {thread_id} of {service.site}"):
        return service.thread(thread_id)


@dataclass(frozen=True)
class SingleThread:
    """The source of one thread, which every import fetches afresh."""

    service: Service
    thread_id: str

    @property
    def site(self) -> str:
        return self.service.site

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        thread = read_thread(self.service, self.thread_id)
        if cursor is None and thread.problem and not thread.posts:
            raise FetchError(f"{thread.problem} Check the address.")
        yield to_batch([thread], {"thread": self.thread_id})
