"""The secrets that let a person, a bot or a forum in."""

import hmac
import os
from dataclasses import dataclass, field
from enum import Enum
from ipaddress import ip_address
from typing import Self

TOKEN_VARIABLE = "THREADWISE_TOKEN"
READ_ONLY_VARIABLE = "THREADWISE_READ_ONLY_TOKEN"
DISCOURSE_VARIABLE = "THREADWISE_DISCOURSE_WEBHOOK_SECRET"
GITHUB_VARIABLE = "THREADWISE_GITHUB_WEBHOOK_SECRET"


class Access(Enum):
    NONE = "none"
    READ_ONLY = "read-only"
    FULL = "full"


@dataclass(frozen=True)
class Secrets:
    # Without one, the server answers only requests that are addressed to loopback.
    token: str | None = field(default=None, repr=False)
    discourse: str | None = field(default=None, repr=False)
    github: str | None = field(default=None, repr=False)
    read_only: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        names = (TOKEN_VARIABLE, DISCOURSE_VARIABLE, GITHUB_VARIABLE, READ_ONLY_VARIABLE)
        return cls(*(os.environ.get(name, "").strip() or None for name in names))

    def tokens(self) -> dict[Access, str]:
        tokens = {Access.READ_ONLY: self.read_only, Access.FULL: self.token}
        return {access: token for access, token in tokens.items() if token}

    def access_by(self, given: str) -> Access:
        granted = (access for access, token in self.tokens().items() if is_same(given.strip(), token))
        return next(granted, Access.NONE)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_same(given: str, expected: str) -> bool:
    """Compare in a time that does not tell how much of a guess was right."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def signature(secret: str, message: bytes) -> str:
    return hmac.new(secret.encode(errors="replace"), message, "sha256").hexdigest()
