"""Running the application on a port."""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.web.access import READ_ONLY_VARIABLE, TOKEN_VARIABLE, Secrets, is_loopback
from threadwise.web.app import create_app
from threadwise.web.jobs import Jobs

DEFAULT_PORT = 8000
SHORTEST_TOKEN = 16
_PORTS_TRIED = 20
_GRACE_SECONDS = 10


def run_server(
    community: Community, host: str, port: int | None, jobs: Jobs, on_ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. Without a `port`, the first free one from the default is taken."""
    secrets = Secrets.from_environment()
    check_tokens(host, secrets)
    # Where there is no community, say so now rather than on every page.
    community.store.last_change()
    with listen(host, port) as listener:
        app = create_app(community, secrets, jobs)
        # A query can hold a question's text, so requests are not logged.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        # Until the server accepts them, connections wait in the listener's backlog.
        on_ready(_address(host, listener.getsockname()[1]))
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def check_tokens(host: str, secrets: Secrets) -> None:
    fix = "This makes a good one: python -c 'import secrets; print(secrets.token_urlsafe())'"
    if secrets.token is None and not is_loopback(host):
        raise ThreadwiseError(
            f"Other computers can reach {host}, so the server needs a token. Set {TOKEN_VARIABLE}. {fix}"
        )
    if secrets.read_only and secrets.token in (None, secrets.read_only):
        raise ThreadwiseError(
            f"With {READ_ONLY_VARIABLE}, set {TOKEN_VARIABLE} to another token, for those who may make "
            f"changes. {fix}"
        )
    for name, token in ((TOKEN_VARIABLE, secrets.token), (READ_ONLY_VARIABLE, secrets.read_only)):
        if token is not None and (len(token) < SHORTEST_TOKEN or not token.isascii()):
            raise ThreadwiseError(f"{name} needs at least {SHORTEST_TOKEN} characters, all ASCII. {fix}")


def listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    ports = range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TRIED) if port is None else [port]
    for number in ports:
        try:
            listener = socket.create_server((host, number), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise ThreadwiseError(f"Cannot listen on {host}: {error}. Check --host and --port.") from None
        else:
            # Connections inherit this. Without it, each response would wait some 40 ms to send its body.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return listener
    busy = f"Ports {ports[0]} to {ports[-1]} are" if port is None else f"Port {port} is"
    raise ThreadwiseError(f"{busy} in use. Choose another with --port.")


def _address(host: str, port: int) -> str:
    name = "localhost" if host in ("0.0.0.0", "::", "") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"
