"""Apprise's URLs: Slack, Discord, Zulip, Teams, mail and many more."""

import os
from dataclasses import dataclass
from typing import Self

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, OverflowMode
from apprise.logger import quiet_logs
from apprise.plugins.email import NotifyEmail

from threadwise.errors import ThreadwiseError
from threadwise.outreach.delivery.causes import failure_in, overheard
from threadwise.outreach.delivery.outlets import NotSentError

MAIL_VARIABLE = "THREADWISE_MAIL_URL"
_MAIL_FORM = "mailtos://USER:PASSWORD@smtp.example.org?from=you@example.org"
# What is sent to these is published.
_PUBLIC = {"BlueSky", "GitHub", "Mastodon", "Misskey", "Nostr", "Reddit", "Twitter"}
_ASSET = AppriseAsset(
    app_id="Threadwise",
    app_desc="Threadwise",
    app_url="",
    image_url_mask="",
    image_url_logo="",
    interpret_emojis=False,
)


def service_at(url: str) -> NotifyBase:
    # Apprise's own log names recipients.
    with quiet_logs():
        service = Apprise.instantiate(url, asset=_ASSET)
    if service is None:
        raise ThreadwiseError(
            "Apprise cannot read that URL. Give a Slack, Discord or Teams webhook's own address, "
            "or one such as zulip://BOT@HOST/KEY/CHANNEL."
        )
    if str(service.service_name) in _PUBLIC:
        raise ThreadwiseError(
            f"{service.service_name} is for posting in public, which Threadwise never does."
        )
    return service


@dataclass(frozen=True, repr=False)
class AppriseOutlet:
    _service: NotifyBase

    @classmethod
    def to_url(cls, url: str) -> Self:
        try:
            return cls(service_at(url))
        except ThreadwiseError as error:
            raise NotSentError(str(error)) from None

    @classmethod
    def to_mailbox(cls, mailbox: str) -> Self:
        """Through the community's own mail server, and to nobody else whom its URL may name."""
        if not (url := os.environ.get(MAIL_VARIABLE, "").strip()):
            raise NotSentError(f"No mail server is set. Set {MAIL_VARIABLE}, as in {_MAIL_FORM}.")
        with quiet_logs():
            service = Apprise.instantiate(url, asset=_ASSET)
        if not isinstance(service, NotifyEmail):
            raise NotSentError(f"{MAIL_VARIABLE} is not a mail server's URL. Write it as {_MAIL_FORM}.")
        service.targets, service.cc, service.bcc = [(False, mailbox)], set(), set()
        # So that no out-of-office notice answers it.
        service.headers.setdefault("Auto-Submitted", "auto-generated")
        return cls(service)

    @property
    def reads_markdown(self) -> bool:
        """Slack's and Zulip's dialects have no escapes, so they get plain text."""
        service = self._service
        return service.service_name == "Discord" or service.notify_format == NotifyFormat.MARKDOWN

    @property
    def takes_replies(self) -> bool:
        return isinstance(self._service, NotifyEmail)

    def holds(self, subject: str, text: str) -> bool:
        # Some services count bytes, and some join the subject to the text.
        return not 0 < self._service.body_maxlen < len(f"{subject}\r\n{text}".encode())

    def send(self, subject: str, text: str) -> None:
        service = self._service
        # A redirect would post it a second time, and to a host that nobody named.
        service.redirects = False
        with overheard() as log:
            try:
                # Not through `Apprise.notify`, which obeys a URL's `retry` even if the message has arrived.
                if service.notify(
                    body=text,
                    title=subject,
                    body_format=NotifyFormat.MARKDOWN if self.reads_markdown else NotifyFormat.TEXT,
                    overflow=OverflowMode.TRUNCATE,
                ):
                    return
            except Exception as error:
                log.errors.append(error)
        raise failure_in(log, is_to_several=len(service) > (1 + service.retry))
