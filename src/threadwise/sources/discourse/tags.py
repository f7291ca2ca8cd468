"""Which of a forum's tags are public. A staff member's key, and any webhook, is shown the others too."""

from collections.abc import Callable
from functools import cached_property

from threadwise.sources.discourse.connection import Connection, is_withheld
from threadwise.sources.discourse.payloads import Payload, tag_names
from threadwise.sources.http import FetchError

# The group of all users: by its number or, on older forums, its name.
_EVERYONE = {"0", "everyone"}


def hidden_tags(listing: Payload) -> set[str]:
    """By /tag_groups.json. A tag is hidden if it is in groups of tags, and none of those is for everyone."""
    hidden, shown = set[str](), set[str]()
    for group in listing["tag_groups"]:
        is_open = not _EVERYONE.isdisjoint(group.get("permissions") or _EVERYONE)
        (shown if is_open else hidden).update(group.get("tag_names") or tag_names(group))
    return hidden - shown


class Tags:
    """The forum is asked once, when the first tag is met."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._has_doubted = False

    def is_public(self, tag: str) -> bool:
        """False where the forum will not say, and FetchError where it does not answer."""
        self._has_doubted |= self._test is None
        return self._test is not None and self._test(tag)

    def problems(self) -> list[str]:
        return [
            f"{self._connection.site} does not tell this key which tags are only for staff, so no tag was "
            "stored. Use a read-only key of a staff member."
        ] * self._has_doubted

    @cached_property
    def _test(self) -> Callable[[str], bool] | None:
        connection = self._connection
        if connection.has_key and (groups := _unless_withheld(connection.get, "/tag_groups.json")):
            hidden = hidden_tags(groups)
            return lambda tag: tag not in hidden
        if not (listing := _unless_withheld(connection.get_as_visitor, "/tags.json")):
            return None
        extras = listing.get("extras") or {}
        parts = [listing, *(extras.get("tag_groups") or ()), *(extras.get("categories") or ())]
        return {tag.get("name") or tag["text"] for part in parts for tag in part["tags"]}.__contains__


def _unless_withheld(get: Callable[[str], Payload], path: str) -> Payload | None:
    try:
        return get(path)
    except FetchError as error:
        if is_withheld(error):
            return None
        raise
