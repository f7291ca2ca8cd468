"""What messages go to, on loopback: a real mail server, and a synthetic Discourse that can be written to."""

import re
import socket
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from urllib.parse import parse_qsl, unquote

from aiosmtpd.controller import Controller

from tests.sources.services.loopback import Reply
from tests.sources.services.mock_discourse import KEY, MockDiscourse, refusal

WRITE_KEY = "synthetic-write-key"
# Exactly those that the manual names.
SCOPES = {
    "topics:write": r"/posts\.json",
    "topics:read": r"/t/\d+\.json",
    "users:show": r"/u/[^/]+\.json",
    "solved:answer": r"/solution/accept\.json",
}
USERS = {"manager": 1, "vera": 2, "cora": 3, "walt": 4, "ann": 5, "bob": 6}
PUMP = "My pump rattles loudly whenever the boiler starts. How can I fix it?"
VALVE = "The radiator valve is stuck and the room stays cold. What should I do?"
ANSWER = "You should bleed the system first, because trapped air stops the flow. Then set it to 1.5 bar."


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class MailServer:
    """`at_recipient` and `at_end` may give another reply. By `at_end`, the mail has been taken."""

    def __init__(self):
        self._controller = Controller(self, "127.0.0.1", free_port(), server_hostname="localhost")
        self.url = f"mailto://127.0.0.1:{self._controller.port}?from=manager@example.org"
        self.reset()

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def reset(self):
        self.mails, self.recipients = [], []
        self.at_recipient = self.at_end = lambda server: None

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.at_recipient(server) or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        self.recipients += envelope.rcpt_tos
        return self.at_end(server) or "250 OK"

    def texts(self):
        return [mail.get_body(["plain"]).get_content().replace("\r\n", "\n") for mail in self.mails]


def hang_up(server):
    server.transport.abort()


class WritableDiscourse(MockDiscourse):
    def reset(self):
        # What was posted through the API, as its forms.
        self.written, self.scopes = [], dict(SCOPES)
        self.users = {name: {"id": id, "username": name} for name, id in USERS.items()}
        # `allowed`; `refused`; or `ignored`, as by a server that would post one in public.
        self.whispers, self.after_writing = "allowed", lambda: None
        self.requests.clear()
        self._faults.clear()

    def ask(self, title, text=PUMP, hours_ago=72, by="ann", **fields):
        number = self.add_topic(replies=-1, title=title, **fields)
        self.reply(number, by, text, hours_ago)
        return number

    def reply(self, number, by, text=ANSWER, hours_ago=0, **fields):
        time = (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat()
        author = {"username": by, "user_id": USERS[by]}
        post = self.add_post(number, **author, cooked=f"<p>{text}</p>", created_at=time, **fields)
        self.topics[number] |= {
            "bumped_at": time,
            "created_at": self.topics[number]["posts"][0]["created_at"],
        }
        return post

    def messages(self):
        return [form for form in self.written if form.get("target_recipients") not in (None, "manager")]

    def answer(self, request):
        key, path = request.headers.get("Api-Key"), request.path
        if key != WRITE_KEY:
            return refusal(403, "invalid_access") if request.body else super().answer(request)
        if not any(re.fullmatch(paths, path) for paths in self.scopes.values()):
            return refusal(403, "invalid_access")
        if path.startswith("/u/"):
            user = self.users.get(unquote(path[3:-5]).lower())
            return {"user": user} if user else refusal(404, "not_found")
        if not request.body:
            request.headers["Api-Key"] = KEY
            return super().answer(request)
        form = dict(parse_qsl(request.body.decode()))
        reply = self._create(form) if path == "/posts.json" else self._accept(form)
        if not isinstance(reply, Reply):
            self.written.append(form)
        return self.after_writing() or reply

    def _create(self, form):
        is_whisper = form.get("whisper") == "true" and self.whispers != "ignored"
        if is_whisper and self.whispers == "refused":
            return refusal(403, "invalid_access")
        if form.get("archetype") == "private_message":
            number = self.add_topic(replies=-1, title=form["title"], archetype="private_message")
        else:
            number = int(form["topic_id"])
        return self.reply(number, "manager", form["raw"], post_type=4 if is_whisper else 1)

    def _accept(self, form):
        for post in (post for topic in self.topics.values() for post in topic["posts"]):
            post["accepted_answer"] |= str(post["id"]) == form["id"]
        return {"success": "OK"}
