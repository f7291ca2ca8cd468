"""One message: what threading needs of it, and the post that it makes."""

import re
from datetime import UTC, datetime
from email import message_from_bytes
from email.message import Message
from email.parser import BytesHeaderParser
from typing import NamedTuple

from threadwise.posts import Post
from threadwise.sources.mail.charsets import decoded, with_words_decoded
from threadwise.sources.mail.fields import (
    charset_of,
    digest,
    id_field,
    message_ids,
    sender_id,
    sender_name,
    standard_time,
    text_field,
    time_sent,
)
from threadwise.sources.mail.mailboxes import SEPARATOR
from threadwise.sources.mail.quoting import tidy_body
from threadwise.sources.subjects import read_subject, title_of
from threadwise.sources.tables.options import AS_WRITTEN, TableOptions
from threadwise.text.markup import read_body

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_SIGNS_OF_QUOTING = (b"wrote:", b"\nFrom: ", b"\n>>", b"\n>\n", b"\n>\r\n")


class Header(NamedTuple):
    """What threading needs, as digests, so that a cursor can keep it. `ancestors` are oldest first."""

    id: str
    sent: float
    author: str | None
    subject: list[int]
    ancestors: list[str]
    says_reply: bool
    names_parent: bool
    quotes: bool


def read_header(raw: bytes, options: TableOptions = AS_WRITTEN) -> Header | None:
    """None for a message with no readable date."""
    end = _END_OF_HEADERS.search(raw)
    head, text = (raw[: end.end()], raw[end.end() :]) if end else (raw, b"")
    message = BytesHeaderParser().parsebytes(head)
    separator = SEPARATOR.match(raw)
    date = text_field(message, "date", options.encoding)
    envelope = separator[1].decode(errors="replace") if separator else ""
    if (sent := time_sent(date, envelope, options)) is None:
        return None
    if not (own := message_ids(message, "message-id")):
        # An id must not change with the options.
        stated = standard_time(id_field(message, "date")) or standard_time(envelope) or date
        own = [digest(f"{id_field(message, 'from')} {stated} {len(text.strip())}")]
    parents = message_ids(message, "in-reply-to")[:1]
    ancestors = [id for id in dict.fromkeys([*message_ids(message, "references"), *parents]) if id != own[0]]
    words, says_reply = read_subject(_subject(message, options))
    quotes = any(sign in text for sign in _SIGNS_OF_QUOTING)
    return Header(
        own[0], sent.timestamp(), sender_id(message), words, ancestors, says_reply, bool(parents), quotes
    )


def to_post(raw: bytes, header: Header, thread: str, options: TableOptions = AS_WRITTEN) -> Post:
    message = message_from_bytes(raw)
    opens_thread = thread == header.id
    parent = next(iter(message_ids(message, "in-reply-to") or message_ids(message, "references")[-1:]), None)
    return Post(
        id=header.id,
        parent_id=None if opens_thread else thread,
        author=header.author,
        created=datetime.fromtimestamp(header.sent, UTC),
        title=(title_of(_subject(message, options)) or None) if opens_thread else None,
        body=tidy_body(_text(message, options.encoding), opens_thread=opens_thread) or None,
        author_name=sender_name(message, options.encoding),
        url=next(iter(re.findall(r"https?://[^\s<>@]+(?=>|$)", id_field(message, "archived-at"))), None),
        reply_to=None if opens_thread or parent in (thread, header.id) else parent,
    )


def _subject(message: Message, options: TableOptions) -> str:
    return with_words_decoded(text_field(message, "subject", options.encoding))


def _text(message: Message, encoding: str | None) -> str:
    """The plain text parts or, failing any, the HTML ones as text. Attachments are left out."""
    parts: dict[str, list[str]] = {"text/plain": [], "text/html": []}
    pending = [message]
    while pending:
        part = pending.pop()
        if part.get_content_disposition() == "attachment":
            continue
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            pending += [child for child in reversed(list(part.get_payload())) if isinstance(child, Message)]
        elif part.get_content_type() in parts and isinstance(content := part.get_payload(decode=True), bytes):
            parts[part.get_content_type()].append(decoded(content, encoding, charset_of(part)))
    plain = "\n".join(parts["text/plain"])
    # Lists add their footer to an HTML message as a plain part.
    if not parts["text/html"] or tidy_body(plain).strip():
        return plain
    body = read_body("<div>" + "".join(parts["text/html"]))
    code = [f"```\n{block}\n```" for block in body.code]
    quotes = [f"> {line}" for quote in body.quotes for line in quote.splitlines()]
    return "\n".join([*code, body.text, *quotes])
