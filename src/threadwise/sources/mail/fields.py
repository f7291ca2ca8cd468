"""A message's headers: its ids, its sender and its time."""

import hashlib
import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from email import policy
from email.message import Message
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo

import polars as pl

from threadwise.posts import latest_believable
from threadwise.sources.mail.charsets import decoded, with_words_decoded
from threadwise.sources.tables.cells import CellError
from threadwise.sources.tables.dates import read_dates
from threadwise.sources.tables.options import TableOptions

_MESSAGE_ID = re.compile(r"<([^<>]+)>")
_NAMED = re.compile(r"(?P<name>[^<]*)<(?P<address>[^<>]*)>.*")
_COMMENTED = re.compile(r"(?P<address>[^(]*)\((?P<name>.*)\)")
# Pipermail writes the @ as the list's own word for "at".
_ADDRESS = re.compile(
    r"[@＠]|\S (?:at|using) [\w-]+(?:\.| dot )\S|(?i:[\[({]at[\])}])"
    r"|\S \S{1,10} [\w.-]*\w\w\.[A-Za-z]{2,}\W*$"
)
_VIA_LIST = re.compile(r"['\"]? (?:via|vía|über|através de|tramite|przez|через) \S.*")
_LISTS_OWN = ("list-post", "x-beenthere", "mailing-list")
# Where a list that has taken the place of the sender's address keeps it.
_SENDERS_OWN = ("x-original-from", "reply-to", "cc")
_RFC_DATE = re.compile(r"\d +[a-z]{3,9}\.? +\d|[a-z]{3} +\d|\d-[a-z]{3}-\d", re.I)


def digest(text: str) -> str:
    """Addresses, and Message-IDs, which often hold one, are never used as ids themselves."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_digest(id: str) -> bool:
    """Whether a post's id, with any site's prefix, is that of a mail. A long number is another source's."""
    return re.fullmatch(r"(?:.*:)?(?!\d+$)[0-9a-f]{16}", id) is not None


def id_field(message: Message, name: str) -> str:
    """A header as ids are made from it, which no guess at its encoding may change."""
    return " ".join(_bytes(message, name).decode(errors="replace").split())[:10_000]


def text_field(message: Message, name: str, encoding: str | None) -> str:
    """Raw bytes in a header are most likely in the body's encoding, unless that is merely UTF-8."""
    content = _bytes(message, name)
    label = None if content.isascii() else charset_of(message)
    return " ".join(decoded(content, encoding, None if label == "utf-8" else label).split())[:10_000]


def charset_of(part: Message) -> str | None:
    with suppress(ValueError, TypeError):
        return part.get_content_charset()
    return None


def message_ids(message: Message, name: str) -> list[str]:
    ids = _MESSAGE_ID.findall(id_field(message, name).replace(" ", ""))
    # Yahoo's mailer makes every message refer to a draft that was never sent.
    return [digest(id) for id in ids if not id.endswith(".ref@mail.yahoo.com")]


def sender_id(message: Message) -> str | None:
    """A list may put its own address in place of the sender's, and that address would merge them all."""
    name, address = _sender(id_field(message, "from"))
    if _VIA_LIST.search(name):
        name = _VIA_LIST.sub("", name)
        real_name, real_address = _sender(
            id_field(message, "x-original-from") or id_field(message, "reply-to")
        )
        address = real_address if real_name == name and real_address != address else name.casefold()
    elif name and _is_lists_own(message, address):
        address = (_relayed(message, name, address) or ("", name.casefold()))[1]
    return digest(address) if address else None


def sender_name(message: Message, encoding: str | None) -> str | None:
    name, address = _name_and_address(text_field(message, "from", encoding))
    name = _VIA_LIST.sub("", with_words_decoded(name).strip(" \"'"))
    if _is_lists_own(message, address.lower()) and (real := _relayed(message, name, address.lower())):
        name = real[0]
    return None if _ADDRESS.search(name) else name.replace("\\", "") or None


def standard_time(date: str, zone: tzinfo = UTC) -> datetime | None:
    """A date as the mail standards write it. `zone` is that of one that names none."""
    with suppress(ValueError, OverflowError):
        sent = parsedate_to_datetime(date)
        # The standard's way to say "in UTC, from somewhere unknown" is read as no zone at all.
        return _if_likely(sent.replace(tzinfo=sent.tzinfo or (UTC if "-0000" in date else zone)))
    return None


def time_sent(date: str, envelope: str, options: TableOptions) -> datetime | None:
    """By the Date header, however a mailer has localised it, or else by the `From ` line."""
    zone = ZoneInfo(options.timezone) if options.timezone else UTC
    sent = standard_time(date, zone) if _RFC_DATE.search(date) else None
    if sent is None and date:
        with suppress(CellError):
            sent = _if_likely(read_dates(pl.Series([date[:100]]), options)[0])
    return sent or standard_time(envelope, zone)


def _if_likely(sent: datetime) -> datetime | None:
    """One sender's broken clock would otherwise become the whole community's "now"."""
    sent = sent.astimezone(UTC)
    return sent if sent.year >= 1980 and sent < latest_believable() else None


def _bytes(message: Message, name: str) -> bytes:
    value: str = next((value for key, value in message.raw_items() if key.lower() == name), "")
    return value.encode(errors="surrogateescape")


def _sender(field: str) -> tuple[str, str]:
    name, address = _name_and_address(field)
    if "=?" in name:
        name = " ".join(str(policy.default.header_factory("comments", name)).split())
    return name.strip(" \"'"), address.strip().lower().replace(" at ", "@")


def _is_lists_own(message: Message, address: str) -> bool:
    """This tells that a message was relayed, whatever the list's word for "via"."""
    named = " ".join(id_field(message, name) for name in _LISTS_OWN).lower()
    return "@" in address and address in re.split(r"[\s<>:;,?]+", named)


def _relayed(message: Message, shown: str, lists_address: str) -> tuple[str, str] | None:
    """The name and address of the one whom the name `shown` stands for."""
    people = (_sender(id_field(message, name)) for name in _SENDERS_OWN)
    return next((one for one in people if one[0] and one[0] in shown and one[1] != lists_address), None)


def _name_and_address(field: str) -> tuple[str, str]:
    match = _NAMED.fullmatch(field[:500]) or _COMMENTED.fullmatch(field[:500])
    return (match["name"], match["address"]) if match else ("", field[:500])
