"""Apprise's URLs: Slack, Discord, Zulip, Teams, mail and many more."""

from apprise import Apprise, NotifyBase
from apprise.logger import quiet_logs

from threadwise.errors import ThreadwiseError


def service_at(url: str) -> NotifyBase:
    # Apprise's own log names recipients.
    with quiet_logs():
        service = Apprise.instantiate(url)
    if service is None:
        raise ThreadwiseError(
            "Apprise cannot read that URL. Give a Slack, Discord or Teams webhook's own address, "
            "or one such as zulip://BOT@HOST/KEY/CHANNEL."
        )
    return service
