"""What a crawl remembers of each thread, and how it tells that one has gone."""

from threadwise.sources.crawl.site import Site, may_pass
from threadwise.sources.crawl.threads import thread_id
from threadwise.sources.http import FetchError
from threadwise.sources.pages.addresses import Address
from threadwise.sources.pages.thread import posts_on
from threadwise.sources.protocol import TRACES, Cursor

_WITNESSES = 3


class Visited:
    """By the id of each thread, its part of the cursor holds:

    marks    how its row looked in each list
    traces   its address
    active   when its last post was written
    retry    whether it failed in a way that may pass
    """

    def __init__(self, cursor: Cursor) -> None:
        self._old_marks: dict[str, str] = cursor.get("marks", {})
        self.marks = dict(self._old_marks)
        self.urls: dict[str, str] = dict(cursor.get(TRACES, {}))
        # Format 1 kept no times, and the addresses only of those to retry.
        self._active: dict[str, float] = dict(cursor.get("active", dict.fromkeys(self.marks, 0)))
        self.retry = set[str](cursor.get("retry", self.urls)) & self.urls.keys()
        # Those asked for in this run, and the addresses of those that its lists have shown.
        self.read = set[str]()
        self._listed: dict[str, str] = {}
        self._rows: dict[str, set[str]] = {}

    def saved(self) -> Cursor:
        return {
            "marks": dict(self.marks),
            TRACES: dict(self.urls),
            "active": dict(self._active),
            "retry": sorted(self.retry),
        }

    def activity(self) -> dict[str, float]:
        return {id: self._active.get(id, 0) for id in self.urls}

    def is_news(self, address: Address, mark: str) -> bool:
        return mark not in self._old_marks.get(thread_id(address.key), "").split()

    def was_read(self, address: Address) -> bool:
        return thread_id(address.key) in self.read

    def is_known(self, address: Address) -> bool:
        return thread_id(address.key) in self._active

    def note_row(self, address: Address, mark: str) -> None:
        id = thread_id(address.key)
        self._rows.setdefault(id, set()).add(mark)
        if id in self.read:
            self.marks[id] = " ".join(sorted(self._rows[id]))
        if id in self._active:
            self._listed[id] = self.urls.setdefault(id, address.first_page)

    def note_visit(self, address: Address, *, retry: bool = False, active: float | None = None) -> None:
        id = thread_id(address.key)
        self.read.add(id)
        self.urls[id] = address.first_page
        (self.retry.add if retry else self.retry.discard)(id)
        if active is not None:
            self._active[id] = active

    def drop(self, address: Address) -> None:
        id = thread_id(address.key)
        self.read.add(id)
        self.retry.discard(id)
        for known in (self.marks, self.urls, self._active):
            known.pop(id, None)

    def has_gone(self, site: Site, address: Address, error: FetchError | None) -> bool:
        """Whether a thread that was refused with `error`, or showed no posts, is deleted or private.

        A firewall, an outage or a new theme looks the same, but then no other thread shows its posts either.
        """
        if not self.is_known(address) or (error and may_pass(error)):
            return False
        if error and error.status == 410:
            return True
        others = [url for id, url in self._listed.items() if id != thread_id(address.key)][:_WITNESSES]
        if not others:
            return error is not None and error.status == 404
        return (
            any(_shows_posts(site, url) for url in others) and _shows_posts(site, address.first_page) is False
        )


def _shows_posts(site: Site, url: str) -> bool | None:
    """None if there is no telling."""
    try:
        return bool(posts_on(site.fetch(url), in_forum=True))
    except FetchError as error:
        # A log-in page may be on another host, or closed to robots, so that the redirect is not followed.
        return False if error.status in (302, 303, 307, 401, 403, 404, 410) else None
