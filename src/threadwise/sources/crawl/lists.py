"""The list pages of a crawl: which belong to it, and which are still to go through."""

from threadwise.sources.pages.addresses import Address, Kind, locate
from threadwise.sources.pages.outline import trail_of
from threadwise.sources.pages.page_features import PageFeatures
from threadwise.sources.protocol import Cursor


class Lists:
    """Its part of the cursor holds:

    walked   the list pages that have been gone through at least once
    lists    the list pages still to go through, each with how many guesses led to it
    boards   the lists that belong to the crawl
    """

    def __init__(self, start: Address, cursor: Cursor) -> None:
        self._start = start
        # Format 1 kept no thread's address, so its lists are gone through again to learn them.
        self._walked = set[str](cursor.get("walked", ()) if "retry" in cursor else ())
        self.waiting: dict[str, int] = dict(cursor.get("lists", {}))
        self.interrupted = set(self.waiting)
        self.failed: dict[str, int] = {}
        self._queued = {_page_name(start), *(_page_name(locate(url)) for url in self.waiting)}
        self.boards = {start.key, *cursor.get("boards", ())}

    def saved(self) -> Cursor:
        return {
            "walked": sorted(self._walked),
            "lists": self.waiting | self.failed,
            "boards": sorted(self.boards),
        }

    def is_queued(self, address: Address) -> bool:
        return _page_name(address) in self._queued

    def was_walked(self, address: Address) -> bool:
        return _page_name(address) in self._walked

    def queue(self, address: Address, guesses: int) -> None:
        if not self.is_queued(address):
            self._queued.add(_page_name(address))
            self.waiting[address.url] = guesses

    def queue_board(self, board: Address, guesses: int) -> None:
        was_passed_over = self._start.kind is Kind.BOARD and self.was_walked(board)
        if board.key in self.boards or not was_passed_over:
            self.queue(board, guesses)

    def finish(self, url: str) -> None:
        self.waiting.pop(url, None)
        self._walked.add(_page_name(locate(url)))

    def is_within_forum(self, address: Address) -> bool:
        """A forum often shares its site with a shop or a blog, so guesses stay in the forum's folder."""
        folder = self._start.first_page.partition("?")[0].rpartition("/")[0]
        return address.kind is not Kind.UNKNOWN or address.url.startswith(folder)

    def is_in_scope(self, own: Address, page: PageFeatures) -> bool:
        """A crawl that starts at a board keeps to it and the boards under it."""
        if self._start.kind is not Kind.BOARD or own.key in self.boards:
            return True
        return any(locate(crumb).key == self._start.key for _, crumb in trail_of(page.tree))


def _page_name(address: Address) -> str:
    return f"{address.key} {address.page}"
