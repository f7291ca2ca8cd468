"""Which of a live forum's categories are restricted, and which are muted."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from threadwise.sources.discourse.connection import Connection, is_withheld
from threadwise.sources.discourse.payloads import Category, Payload, category_entries, to_category
from threadwise.sources.http import FetchError


class Categories:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._asked: dict[int, Payload | None] = {}

    @cached_property
    def listed(self) -> dict[int, Payload] | None:
        """None if the forum would not list them. A large one lists only some."""
        for path in ("/site.json", "/categories.json?include_subcategories=true"):
            with suppress(FetchError):
                return category_entries(self._connection.get(path))
        return None

    def entries(self) -> dict[int, Payload]:
        """All that are known so far."""
        return (self.listed or {}) | {number: entry for number, entry in self._asked.items() if entry}

    def find(self, number: int) -> Category | None:
        entry = (self.listed or {}).get(number)
        return to_category(entry) if entry else self.ask(number)

    def ask(self, number: int) -> Category | None:
        """None if the forum keeps it from this reader, and FetchError if there is no telling."""
        if number not in self._asked:
            try:
                self._asked[number] = category_entries(self._connection.get(f"/c/{number}/show.json"))[number]
            except FetchError as error:
                # A key that may not show categories is refused in the same words, so their list decides.
                if not is_withheld(error) or (self._connection.has_key and self.listed is None):
                    raise
                self._asked[number] = (self.listed or {}).get(number) if self._connection.has_key else None
        return to_category(entry) if (entry := self._asked[number]) else None

    def of_a_readable_thread(self, number: int) -> Category:
        """What a visitor can read is public. With a key there is no telling, so the thread waits."""
        try:
            if category := self.find(number):
                return category
        except FetchError:
            if self._connection.has_key:
                raise
        if self._connection.has_key:
            raise FetchError(
                f"{self._connection.site} does not say whether category {number} is restricted. "
                "Use a key that may read categories."
            )
        self._asked[number] = None
        return Category.unnamed(number)

    def lineage(self, entry: Payload) -> Iterator[Payload]:
        """A category and those above it. Discourse nests them three deep at most."""
        for _ in range(3):
            yield entry
            if not (parent := (self.listed or {}).get(entry.get("parent_category_id", 0))):
                return
            entry = parent

    def may_be_muted(self, entry: Payload) -> bool:
        return not all(above.get("notification_level") for above in self.lineage(entry))

    def list_path(self, entry: Payload) -> str:
        slugs = [above.get("slug") or f"{above['id']}-category" for above in self.lineage(entry)]
        return f"/c/{'/'.join(reversed(slugs))}/{entry['id']}/l/latest"
