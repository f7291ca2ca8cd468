"""Where a message goes. An address is a secret, so no error repeats one and only `masked` shows one."""

import re
from typing import Literal

from threadwise.errors import ThreadwiseError

Channel = Literal["mail", "discourse", "whisper", "url"]

LONGEST = 2_000
_MAIL = re.compile(r"[\w+'=-]+(?:\.[\w+'=-]+)*@(?:[^\W_](?:[\w-]*[^\W_])?\.)+[^\W\d_][\w-]+")
_LONGEST_MAIL = 254
# With a comma or an @, Discourse would write to several people, or mail an outsider.
USERNAME = re.compile(r"\w[\w.-]{0,59}")
_SCHEME = re.compile(r"([a-z][a-z0-9+]{0,19})://", re.IGNORECASE)
_FORMS = "a mail address, `discourse:` for a message on the forum, or `discourse:NAME`"


def checked(address: str, *, local: bool) -> str:
    """The address as it is stored. Only a `local` caller may give a URL, since a URL names a host to call."""
    address = address.strip()
    if len(address) > LONGEST:
        raise ThreadwiseError(f"An address may have {LONGEST:,} characters at most.")
    kind, (prefix, _, rest) = channel(address), address.partition(":")
    if kind == "mail":
        return _mail(rest if prefix.lower() == "mailto" else address, local)
    if kind != "discourse" and not local:
        raise ThreadwiseError(f"Give {_FORMS}. Others are set on the server, with `threadwise roster`.")
    if kind == "url":
        from threadwise.outreach.delivery.urls import service_at

        service_at(address)
        return address
    name = rest.strip().removeprefix("@")
    if name and not USERNAME.fullmatch(name):
        raise ThreadwiseError(f"After `{kind}:` give one username, or nothing for the user's own.")
    return f"{kind}:{name}"


def masked(address: str) -> str:
    """Enough of an address to know which it is, and too little to write to it."""
    kind = channel(address)
    if kind == "url":
        return f"{address.partition(':')[0].lower()}://…"
    if kind == "mail":
        mailbox, _, domain = address.rpartition("@")
        return f"{mailbox[:1]}…@{domain[:1]}….{domain.rpartition('.')[2]}"
    name = address.partition(":")[2]
    return f"{kind}:{name[:1]}…" if name else f"{kind}:"


def channel(address: str) -> Channel:
    if _SCHEME.match(address):
        return "url"
    prefixes: dict[str, Channel] = {"discourse": "discourse", "whisper": "whisper"}
    return prefixes.get(address.partition(":")[0].lower(), "mail") if ":" in address else "mail"


def _mail(address: str, local: bool) -> str:
    if len(address) > _LONGEST_MAIL or not _MAIL.fullmatch(address):
        others = ". `whisper:` and Apprise's URLs serve too" if local else ""
        raise ThreadwiseError(f"That is not one address. Give {_FORMS}{others}.")
    if not address.isascii():
        raise ThreadwiseError("Mail goes only to ASCII addresses. Give a domain in its `xn--` form.")
    mailbox, _, domain = address.partition("@")
    return f"{mailbox}@{domain.lower()}"
