"""Where a post's links lead, and the labelled links that stand for what it would load."""

import html
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, urljoin

from rich.emoji import Emoji

from threadwise.present.words import excerpt, web_address

LONGEST_ADDRESS = 2_000
_LONGEST_LABEL = 80
_WHOLE = re.compile(r"(?:https?|ftp)://[^/\\\s?#]|mailto:", re.I)
# In escaped text. Brackets count only in pairs, and punctuation that ends a sentence does not count.
_PART = r"(?:(?!&(?:[lg]t|quot|nbsp|#x27|#39);)[^\s<>\"“”()\[\]])"
_SPELLED_OUT = re.compile(
    rf"(?:https?://|ftp://|www\.(?<![\w./@-]www\.))(?:{_PART}|\({_PART}{{0,200}}+\))+(?<![.,;:!?'’*])", re.I
)
# Pictures that only decorate a quote or a link's preview.
_ORNAMENTS = {"avatar", "site-icon", "thumbnail", "onebox-avatar", "onebox-avatar-inline"}
# Discourse's commonest names that differ from Unicode's.
_EMOJI = {":slight_smile:": "🙂", ":thinking:": "🤔", ":rofl:": "🤣", ":upside_down_face:": "🙃"}
_KINDS = {"img": "Image", "video": "Video", "audio": "Audio", "iframe": "Embedded page"}


def resolved(address: str, base: str | None) -> str | None:
    """A whole address, escaped. None for one that would run something, or lead into the dashboard."""
    address = address.strip()
    if address and base and web_address(base):
        with suppress(ValueError):
            address = address if _WHOLE.match(address) else urljoin(base, address)
    elif address.startswith("//"):
        address = f"https:{address}"
    return html.escape(address) if _WHOLE.match(address) and len(address) <= LONGEST_ADDRESS else None


def with_links(escaped: str) -> str:
    """Text, with the addresses that it spells out as links."""

    def link(found: re.Match[str]) -> str:
        address = found[0] if "://" in found[0] else f"https://{found[0]}"
        return f'<a href="{address}">{found[0]}</a>'

    return _SPELLED_OUT.sub(link, escaped) if "://" in escaped or "www." in escaped else escaped


def stand_in(tag: str, attributes: Mapping[str, str], base: str | None, is_in_link: bool) -> str | None:
    """What is shown in place of an element that would load something. None for any other element."""
    classes = attributes.get("class", "").split()
    name = attributes.get("alt") or attributes.get("title") or ""
    kind, source = _KINDS.get(tag), attributes.get("src") or attributes.get("data-unsanitized-src")
    if video := attributes.get("data-youtube-id"):
        kind, source = "Video", f"https://www.youtube.com/watch?v={quote(video)}"
        name = attributes.get("data-youtube-title", "")
    elif "data-video-src" in attributes:
        kind, source = "Video", attributes["data-video-src"]
    elif kind is None or (tag != "img" and not source):
        return None
    elif "emoji" in classes:
        return html.escape(_EMOJI.get(name) or Emoji.replace(name[:_LONGEST_LABEL]))
    elif _ORNAMENTS.intersection(classes):
        return ""
    is_named = name.strip().lower() not in ("", "image", "enter image description here", "alt text")
    label = html.escape(f"{kind}: {excerpt(name, _LONGEST_LABEL)}" if is_named else kind)
    if not is_in_link and (address := resolved(source or "", base)):
        return f'<a class="media" href="{address}">{label}</a>'
    return f'<span class="media">{label}</span>'
