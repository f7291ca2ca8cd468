"""GitHub's discussion and discussion_comment events, which use the REST API's field names."""

from datetime import datetime
from typing import NamedTuple

from threadwise.posts import Post, to_time
from threadwise.sources.github.payloads import Payload, to_question, to_reply
from threadwise.sources.webhooks.events import DELETED, Event, Removal, Write, subject_of

EVENTS = ("discussion", "discussion_comment")
_TEXT = ("author", "author_name", "account", "body", "url")


class Repository(NamedTuple):
    site: str
    # GitHub's own, which outlasts a change of name or owner.
    number: str | None
    is_private: bool


def repository_of(payload: Payload) -> Repository:
    given = payload["repository"]
    site = f"github.com/{given['full_name']}".lower()
    site.encode()  # The store cannot hold half a character.
    return Repository(site, str(int(given["id"])) if given.get("id") else None, bool(given.get("private")))


def question_of(payload: Payload) -> Post:
    return to_question(_as_discussion(payload["discussion"]))


def read_events(name: str, payload: Payload) -> list[Event]:
    """One of `EVENTS`. Each repeats its discussion, which is added if it was missed."""
    action, discussion = payload["action"], payload["discussion"]
    question, updated = question_of(payload), _updated(discussion)
    is_about_discussion = name == "discussion"
    if is_about_discussion and action in ("deleted", "transferred"):
        return [Removal(question.id, "thread", DELETED, question.created, updated)]
    columns: tuple[str, ...] = ()
    if is_about_discussion and action != "created":
        columns = (*_TEXT, "title", "category", "closed", *["tags"] * ("labels" in discussion))
    # A comment moves the discussion's time on, but must not make an edit that is still on its way look old.
    subject = subject_of("thread" if is_about_discussion else "mention", question.id)
    events: list[Event] = [Write(question, columns, subject, updated)]
    if not is_about_discussion:
        events.append(_comment_event(action, payload["comment"], discussion))
    elif action in ("answered", "unanswered"):
        accepted = action == "answered"
        reply = _reply(payload["answer" if accepted else "old_answer"], discussion)._replace(
            accepted=accepted
        )
        events.append(
            Write(reply, ("accepted",), subject_of("mark", question.id), updated, is_sole_answer=accepted)
        )
    return events


def _comment_event(action: str, comment: Payload, discussion: Payload) -> Event:
    reply = _reply(comment, discussion)
    if action == "deleted":
        return Removal(reply.id, "post", DELETED, reply.created, _updated(comment))
    return Write(reply, () if action == "created" else _TEXT, subject_of("post", reply.id), _updated(comment))


def _reply(comment: Payload, discussion: Payload) -> Post:
    fields = {**_as_post(comment), "databaseId": comment["id"], "isAnswer": False}
    above = {"databaseId": comment["parent_id"]} if comment.get("parent_id") else None
    reply = to_reply(fields, _as_discussion(discussion), above)
    assert isinstance(reply, Post), "an event never says that a comment is hidden"
    return reply


def _as_discussion(discussion: Payload) -> Payload:
    category = discussion["category"]
    return {
        **_as_post(discussion),
        "number": discussion["number"],
        "title": discussion["title"],
        "category": {**category, "isAnswerable": category.get("is_answerable")},
        "labels": {"nodes": discussion.get("labels")},
        "closed": discussion.get("state") == "closed",
        "locked": discussion.get("locked"),
    }


def _as_post(post: Payload) -> Payload:
    user = post.get("user") or {}
    return {
        "author": {"login": user.get("login"), "__typename": user.get("type"), "databaseId": user.get("id")},
        "createdAt": post["created_at"],
        "body": post["body"],
        "url": post.get("html_url"),
    }


def _updated(post: Payload) -> datetime:
    return to_time(datetime.fromisoformat(post.get("updated_at") or post["created_at"]))
