"""Writing to a Discourse forum, with a key that is kept for that: messages, whispers and solutions."""

import os
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from threadwise.errors import ThreadwiseError
from threadwise.outreach.delivery.outlets import NotSentError, UnsureError
from threadwise.outreach.delivery.writing import answer_to
from threadwise.sources.discourse.connection import URL_VARIABLE, forum_site
from threadwise.sources.http import Client, FetchError, Response, parse_url

KEY_VARIABLE = "THREADWISE_DISCOURSE_WRITE_KEY"
USER_VARIABLE = "THREADWISE_DISCOURSE_WRITE_USER"
_WHISPER = 4
# Discourse's default for the longest post.
_LONGEST = 32_000
_THREAD = re.compile(r"t(\d+)")


def has_write_key() -> bool:
    return bool(os.environ.get(KEY_VARIABLE, "").strip())


class Forum:
    """Every failure is a NotSentError or an UnsureError."""

    def __init__(self) -> None:
        settings = {
            name: os.environ.get(name, "").strip() for name in (KEY_VARIABLE, USER_VARIABLE, URL_VARIABLE)
        }
        if missing := [name for name, value in settings.items() if not value]:
            raise NotSentError(f"Writing to Discourse is off. Set {' and '.join(missing)}.")
        key, self._sender, url = settings.values()
        self._client = Client()
        self._whispers_stay_private: bool | None = None
        try:
            self._root = str(parse_url(url).copy_with(query=None)).rstrip("/")
            self._client.authorise(self._root, {"Api-Key": key, "Api-Username": self._sender})
        except ThreadwiseError as error:
            raise NotSentError(str(error)) from None
        self.site = forum_site(self._root)

    def message(self, to: "Recipient", title: str, text: str) -> None:
        user = self._user(to)
        if user.get("can_send_private_message_to_user") is False and to.name.lower() != self._sender.lower():
            raise NotSentError(f"They take no messages from {self._sender} on {self.site}.")
        self._message(to.name, title, text)

    def whisper(self, to: "Recipient", question: str, text: str) -> None:
        user = self._user(to)
        if not (user.get("admin") or user.get("moderator")):
            raise NotSentError(
                "They are not staff, so may not see a whisper. Give them `discourse:` instead."
            )
        if self._whispers_stay_private is None:
            self._whispers_stay_private = self._rehearse_whisper()
        if not self._whispers_stay_private:
            raise NotSentError(
                f"{self.site} would show a whisper in public, so none is sent. Turn whispers on."
            )
        if not self._whisper(_thread_number(question), text):
            self._whispers_stay_private = False
            raise UnsureError(
                f"{self.site} did not keep it a whisper. Look at the thread, and delete the post."
            )

    def mark_solution(self, question: str, reply: str) -> None:
        """Discourse would silently replace another mark, so the thread is read first."""
        thread = self._read(f"/t/{_thread_number(question)}.json", "topics:read", "that thread")
        stream = thread.get("post_stream") or {}
        if reply not in map(str, stream.get("stream") or [post["id"] for post in stream.get("posts", ())]):
            raise NotSentError(f"That reply is no longer in its thread on {self.site}.")
        marked = [str(post["id"]) for post in stream.get("posts", ()) if post.get("accepted_answer")]
        if reply in marked:
            return
        if marked or any(map(thread.get, ("accepted_answer", "accepted_answers", "has_accepted_answer"))):
            raise NotSentError(f"That thread has a solution on {self.site} already. Sync to see it.")
        self._write("/solution/accept.json", {"id": reply}, "solved:answer")

    def _user(self, to: "Recipient") -> dict[str, Any]:
        """Discourse would take a group's name for a recipient too, but has no user of that name."""
        found = self._read(f"/u/{quote(to.name)}.json", "users:show", "a user of that name")
        user: dict[str, Any] = found.get("user") or {}
        if str(user.get("username")).lower() != to.name.lower():
            raise NotSentError(f"{self.site} does not have a user of that name.")
        if to.account and str(user.get("id")) != to.account:
            raise NotSentError(f"Their username on {self.site} is now someone else's. Sync, and try again.")
        if user.get("suspended_till"):
            raise NotSentError(f"They are suspended on {self.site}.")
        return user

    def _rehearse_whisper(self) -> bool:
        """Whether a whisper stays one, tried in a message that only the sender can read."""
        # Discourse refuses a post that repeats a recent one.
        stamp = f"{datetime.now(UTC):%F %H:%M} UTC, {secrets.token_hex(4)}"
        try:
            opening = f"Threadwise checks here that a whisper stays one, before it sends any ({stamp})."
            thread = self._message(self._sender, "Threadwise's check of whispers", opening)["topic_id"]
            return self._whisper(thread, f"This should be a whisper ({stamp}).")
        except UnsureError as error:
            raise NotSentError(f"Whispers could not be checked. {error}") from None

    def _message(self, name: str, title: str, text: str) -> dict[str, Any]:
        form = {"archetype": "private_message", "target_recipients": name, "title": title, "raw": text}
        return self._post(form, name)

    def _whisper(self, thread: object, text: str) -> bool:
        # It must be this very string: with JSON's true, some versions post in public.
        post = self._post({"topic_id": str(thread), "raw": text, "whisper": "true", "auto_track": "false"})
        return post.get("post_type") == _WHISPER

    def _post(self, form: dict[str, str], recipient: str | None = None) -> dict[str, Any]:
        post = self._write("/posts.json", form, "topics:write", recipient)
        if post.get("action") == "enqueued":
            raise UnsureError(f"{self.site} holds it until a moderator approves it.")
        if "topic_id" not in post:
            raise UnsureError(f"{self.site} did not say that it was posted.")
        return post

    def _read(self, path: str, scope: str, what: str) -> dict[str, Any]:
        """An error's own words would repeat the path, which may name a recipient."""
        try:
            return self._client.get(self._root + path).fields()
        except FetchError as error:
            if error.response is None:
                raise NotSentError(f"{self.site} could not be reached. Check {URL_VARIABLE}.") from None
            if error.status in (404, 410):
                raise NotSentError(f"{self.site} does not have {what}.") from None
            raise self._refusal(error.response, scope) from None
        except ThreadwiseError as error:
            raise NotSentError(str(error)) from None

    def _write(
        self, path: str, form: dict[str, str], scope: str, recipient: str | None = None
    ) -> dict[str, Any]:
        response = answer_to(self.site, lambda: self._client.submit(self._root + path, form=form))
        if response.status >= 300:
            raise self._refusal(response, scope, recipient)
        if not (fields := response.fields()):
            raise UnsureError(f"{self.site} did not answer as Discourse does.")
        return fields

    def _refusal(self, response: Response, scope: str, recipient: str | None = None) -> NotSentError:
        errors = response.fields().get("errors")
        said = self._client.without_keys(" ".join(map(str, errors))) if isinstance(errors, list) else ""
        if recipient:
            said = re.sub(rf"\b{re.escape(recipient)}\b", "…", said, flags=re.IGNORECASE)
        advice = {
            3: f"Set {URL_VARIABLE} to the address that it redirects to.",
            403: f"Check that {KEY_VARIABLE} has the scope {scope}, and that {self._sender} may do this.",
        }
        fix = advice.get(response.status) or advice.get(response.status // 100, "")
        return NotSentError(" ".join(f"{self.site} answered {response.status}. {said[:300]} {fix}".split()))


@dataclass(frozen=True, repr=False)
class Recipient:
    name: str
    # The forum's number for them, where it is known.
    account: str | None


@dataclass(frozen=True, repr=False)
class ForumOutlet:
    """A private message or, given a `question` by the forum's own id, a whisper under it."""

    forum: Forum
    to: Recipient
    question: str | None = None
    reads_markdown = True

    @property
    def takes_replies(self) -> bool:
        return self.question is None

    def holds(self, subject: str, text: str) -> bool:
        return len(text) <= _LONGEST - 100

    def send(self, subject: str, text: str) -> None:
        if self.question is None:
            self.forum.message(self.to, subject, text)
        else:
            self.forum.whisper(self.to, self.question, f"@{self.to.name} {text}")


def _thread_number(question: str) -> str:
    if not (match := _THREAD.fullmatch(question)):
        raise NotSentError(
            "That thread was not imported through Discourse's API, so its number is not known."
        )
    return match[1]
