"""What part of a Discourse forum an address names."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from threadwise.sources.http import parse_url

_PATH = re.compile(
    r"(?P<folder>(?:/[^/.]+)*?)"
    r"(?:/t/(?:(?!\d+(?:[/.]|$))[^/]+/)?(?P<thread>\d+)(?:/\w+)?"
    r"|(?P<list>/(?:c|tags?/c|tags?)/.+?)(?:/l/\w+)?"
    r"|/(?:latest|top|hot|new|unread|categories|tags|about))?(?:\.json)?/?"
)
_LIST = re.compile(
    r"/latest"
    r"|/c/(?:[^/]+/)*?(?P<category>[^/]+)(?:/all)?/l/latest"
    r"|/tags?/(?:c/(?:[^/]+/)*?(?P<tagged_category>\d+)/)?(?P<tag>[^/]+)(?:/\d+)?/l/latest"
)


class Address(NamedTuple):
    """A forum's root, and the list or the thread in it that an address names."""

    root: str
    list_path: str
    thread: str | None

    def selection(self) -> tuple[str | None, str | None] | None:
        """The category, by number or slug, and the tag that the list keeps to. None for any other choice."""
        if not (match := _LIST.fullmatch(self.list_path)) or "none" in match.groups():
            return None
        return match["category"] or match["tagged_category"], match["tag"] and unquote(match["tag"]).lower()


def read_address(url: str) -> Address | None:
    """None for an address that no Discourse has."""
    parsed = parse_url(url)
    if not (match := _PATH.fullmatch(parsed.raw_path.decode().partition("?")[0])):
        return None
    list_path = f"{match['list']}/l/latest" if match["list"] else "/latest"
    return Address(f"{parsed.scheme}://{parsed.netloc.decode()}{match['folder']}", list_path, match["thread"])
