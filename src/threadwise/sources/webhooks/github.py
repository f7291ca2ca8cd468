"""GitHub's events of discussions, issues and their comments, which use the REST API's field names."""

from datetime import datetime
from typing import NamedTuple

from threadwise.posts import Post, to_time
from threadwise.sources.github.payloads import (
    Payload,
    is_by_a_bot,
    to_issue,
    to_issue_comment,
    to_question,
    to_reply,
)
from threadwise.sources.screening import BY_A_BOT
from threadwise.sources.webhooks.events import DELETED, Event, Removal, Write, subject_of

# Each event, and the part of a repository's address that it is about.
EVENTS = {
    "discussion": "discussions",
    "discussion_comment": "discussions",
    "issues": "issues",
    "issue_comment": "issues",
}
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


def question_of(name: str, payload: Payload) -> Post:
    if EVENTS[name] == "issues":
        return to_issue(_as_issue(payload["issue"]))
    return to_question(_as_discussion(payload["discussion"]))


def why_left_out(name: str, payload: Payload) -> str | None:
    if EVENTS[name] != "issues":
        return None
    if payload["issue"].get("pull_request"):
        return "a pull request"
    posts = [payload["issue"], *([payload["comment"]] if name == "issue_comment" else [])]
    return BY_A_BOT if any(is_by_a_bot(_as_post(post)) for post in posts) else None


def read_events(name: str, payload: Payload) -> list[Event]:
    """One of `EVENTS`. Each repeats its discussion or issue, which is added if it was missed."""
    is_issue = EVENTS[name] == "issues"
    action, thread = payload["action"], payload["issue" if is_issue else "discussion"]
    question, updated = question_of(name, payload), _updated(thread)
    is_about_thread = not name.endswith("_comment")
    if is_about_thread and action in ("deleted", "transferred"):
        return [Removal(question.id, "thread", DELETED, question.created, updated)]
    columns: tuple[str, ...] = ()
    if is_about_thread and action not in ("created", "opened"):
        columns = (*_TEXT, "title", "category", "closed", *["tags"] * ("labels" in thread))
        columns += ("accepted",) * is_issue
    # A comment moves the thread's time on, but must not make an edit that is still on its way look old.
    subject = subject_of("thread" if is_about_thread else "mention", question.id)
    events: list[Event] = [Write(question, columns, subject, updated)]
    if not is_about_thread:
        read = _issue_comment if is_issue else _reply
        events.append(_comment_event(action, payload["comment"], read(payload["comment"], thread)))
    elif action in ("answered", "unanswered"):
        accepted = action == "answered"
        reply = _reply(payload["answer" if accepted else "old_answer"], thread)._replace(accepted=accepted)
        events.append(
            Write(reply, ("accepted",), subject_of("mark", question.id), updated, is_sole_answer=accepted)
        )
    return events


def _comment_event(action: str, comment: Payload, reply: Post) -> Event:
    if action == "deleted":
        return Removal(reply.id, "post", DELETED, reply.created, _updated(comment))
    return Write(reply, () if action == "created" else _TEXT, subject_of("post", reply.id), _updated(comment))


def _reply(comment: Payload, discussion: Payload) -> Post:
    fields = {**_as_post(comment), "databaseId": comment["id"], "isAnswer": False}
    above = {"databaseId": comment["parent_id"]} if comment.get("parent_id") else None
    reply = to_reply(fields, _as_discussion(discussion), above)
    assert isinstance(reply, Post), "an event never says that a comment is hidden"
    return reply


def _issue_comment(comment: Payload, issue: Payload) -> Post:
    reply = to_issue_comment({**_as_post(comment), "fullDatabaseId": int(comment["id"])}, issue)
    assert isinstance(reply, Post), "a bot's comment is left out before it is read"
    return reply


def _as_issue(issue: Payload) -> Payload:
    return {**_as_thread(issue), "stateReason": (issue.get("state_reason") or "").upper()}


def _as_discussion(discussion: Payload) -> Payload:
    category = discussion["category"]
    return {**_as_thread(discussion), "category": {**category, "isAnswerable": category.get("is_answerable")}}


def _as_thread(thread: Payload) -> Payload:
    return {
        **_as_post(thread),
        "number": thread["number"],
        "title": thread["title"],
        "labels": {"nodes": thread.get("labels")},
        "closed": thread.get("state") == "closed",
        "locked": thread.get("locked"),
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
