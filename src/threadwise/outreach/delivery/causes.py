"""Why Apprise did not send. It says only that it failed, and logs the cause along with the address."""

import logging
import re
import smtplib
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from traceback import walk_tb

from apprise.logger import logger, quiet_logs

from threadwise.outreach.delivery.outlets import NotSentError, UnsureError

_STATUS = re.compile(r"\berror=(\d{3})\b")
_UNREACHED = {
    ConnectionRefusedError: "The server refused the connection. Check its name and port.",
    socket.gaierror: "The server's name was not found. Check it, and the connection.",
    ssl.SSLCertVerificationError: "The server's certificate is not trusted.",
    smtplib.SMTPAuthenticationError: "The mail server refused the user name or password.",
    smtplib.SMTPNotSupportedError: "The mail server does not offer the encryption or log-in that was set.",
    smtplib.SMTPSenderRefused: "The mail server refused the sender. Check `from` and the password.",
    smtplib.SMTPRecipientsRefused: "The mail server refused the recipient. Check their address.",
    smtplib.SMTPDataError: "The mail server refused the message.",
    smtplib.SMTPConnectError: "The mail server is not taking mail.",
}
# A time-out or a broken connection looks the same at any step, but in these nothing has been sent yet.
_OPENING = {"connect", "create_connection", "starttls", "login"}
# A logger's level is the whole process's.
_ONE_LISTENER = threading.Lock()


@dataclass
class Log:
    statuses: list[int] = field(default_factory=list)
    errors: list[BaseException] = field(default_factory=list)


@contextmanager
def overheard() -> Iterator[Log]:
    """What this thread's sending logs, none of which reaches a handler."""
    log, sender, handled = Log(), threading.get_ident(), sys.exception()

    def listen(record: logging.LogRecord) -> bool:
        if record.thread != sender:
            return record.name != logger.name or record.levelno >= shown_from
        if record.levelno >= logging.WARNING:
            log.statuses += map(int, _STATUS.findall(record.getMessage())[-1:])
        # Apprise logs a failure while it handles the exception.
        if (error := sys.exception()) and error is not handled:
            log.errors.append(error)
        return False

    # urllib3 logs each path, and a webhook's path is its secret.
    loggers = logger, logging.getLogger("urllib3.connectionpool"), logging.getLogger("urllib3.connection")
    with _ONE_LISTENER, quiet_logs():
        level, shown_from = logger.level, logger.getEffectiveLevel()
        for one in loggers:
            one.filters.insert(0, listen)
        logger.setLevel(logging.DEBUG)
        try:
            yield log
        finally:
            logger.setLevel(level)
            for one in loggers:
                one.removeFilter(listen)


def failure_in(log: Log, *, is_to_several: bool) -> NotSentError | UnsureError:
    """Whatever is not known to come before the message is taken leaves it unsure."""
    refusal = _refusal(list(_chain(log.errors[-1]))) if log.errors else None
    if log.statuses and not refusal:
        status = log.statuses[-1]
        if not 400 <= status < 500 or status == 408:
            return UnsureError(f"The service answered {status}.")
        advice = "It takes no more for now." if status == 429 else "Check the address."
        refusal = f"The service refused it with {status}. {advice}"
    if refusal is None:
        return UnsureError("The service did not confirm it, or the connection broke.")
    return (
        UnsureError(f"{refusal} It may have reached some of its recipients.")
        if is_to_several
        else NotSentError(refusal)
    )


def _refusal(causes: list[BaseException]) -> str | None:
    for kind, words in _UNREACHED.items():
        if any(isinstance(cause, kind) for cause in causes):
            return words
    steps = {frame.f_code.co_name for cause in causes for frame, _ in walk_tb(cause.__traceback__)}
    return (
        "No connection could be made. Check the server's name, port and encryption."
        if steps & _OPENING
        else None
    )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
