"""A real HTTP server on loopback, with faults to order."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

# Faults: close the connection without a word, or keep it open and silent until the server closes.
DROP, STALL = "drop", "stall"


@dataclass
class Request:
    target: str
    headers: dict
    body: bytes
    time: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return urlsplit(self.target).path

    def values(self, name):
        return parse_qs(urlsplit(self.target).query).get(name, [])

    def get(self, name, default=None):
        return next(iter(self.values(name)), default)


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server:
    """Subclass it with `answer`, or fill in `pages`."""

    def __init__(self):
        self.pages, self.requests, self._faults = {}, [], []
        self.stalled, self._closing = threading.Event(), threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, text, *faults):
        """Answer the next requests whose address or body holds this text with these, in turn."""
        self._faults += [(text, fault) for fault in faults]

    def release(self):
        """Drop the connections that are stalled."""
        self._closing.set()

    def asked(self, text=""):
        return [request for request in self.requests if text in request.target + request.body.decode()]

    def answer(self, request):
        return self.pages.get(request.path, Reply(b"Not here", 404))

    def reply_to(self, request):
        self.requests.append(request)
        for index, (text, fault) in enumerate(self._faults):
            if text in request.target + request.body.decode():
                del self._faults[index]
                if fault == STALL:
                    self.stalled.set()
                    self._closing.wait(60)
                return fault
        return self.answer(request)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.owner.reply_to(Request(self.path, dict(self.headers), body))
        if reply in (DROP, STALL):
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        is_json = not isinstance(reply.body, bytes)
        content = json.dumps(reply.body).encode() if is_json else reply.body
        kind = "application/json" if is_json else "text/html"
        self.send_response(reply.status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(content)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
