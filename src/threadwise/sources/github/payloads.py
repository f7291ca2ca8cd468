"""Discussions, issues and comments, in GraphQL's field names, as posts. Nothing here reads the network."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from threadwise.posts import Post
from threadwise.sources.screening import BY_A_BOT
from threadwise.sources.sync import FetchedThread

Payload = Mapping[str, Any]
# Issues have no category, so this one sets them beside those of the discussions.
ISSUES_CATEGORY = "Issues"
_DISAPPROVING = ("THUMBS_DOWN", "CONFUSED")


def label_names(discussion: Payload) -> list[str]:
    return [label["name"] for label in (discussion.get("labels") or {}).get("nodes") or () if label]


def to_question(discussion: Payload) -> Post:
    """Its id is the discussion's number."""
    return _post(str(discussion["number"]), None, discussion)._replace(
        title=discussion["title"],
        tags=label_names(discussion),
        category=discussion["category"]["name"],
        closed=bool(discussion.get("closed") or discussion.get("locked")),
    )


def to_reply(comment: Payload, discussion: Payload, above: Payload | None = None) -> Post | str:
    """A comment or a reply to the one `above`, or the reason why it is left out."""
    if comment.get("deletedAt"):
        return "deleted"
    if comment.get("isMinimized"):
        return "hidden"
    return _post(_reply_id(comment), str(discussion["number"]), comment)._replace(
        accepted=comment.get("isAnswer") if discussion["category"]["isAnswerable"] else None,
        reply_to=_reply_id(above) if above else None,
    )


def is_by_a_bot(post: Payload) -> bool:
    return (post.get("author") or {}).get("__typename") == "Bot"


def to_issue_thread(issue: Payload, comments: Iterable[Payload]) -> FetchedThread:
    thread = FetchedThread(str(int(issue["number"])))
    thread.add(BY_A_BOT if is_by_a_bot(issue) else to_issue(issue))
    for comment in comments if thread.posts else ():
        thread.add(to_issue_comment(comment, issue))
    return thread


def to_issue(issue: Payload) -> Post:
    """Its number is no discussion's. No comment can be accepted, so an issue that is solved is itself."""
    return _post(str(int(issue["number"])), None, issue)._replace(
        score=_approval(issue),
        accepted=bool(issue["closed"]) and issue.get("stateReason") == "COMPLETED",
        title=issue["title"],
        tags=label_names(issue),
        category=ISSUES_CATEGORY,
        closed=bool(issue["closed"] or issue.get("locked")),
    )


def to_issue_comment(comment: Payload, issue: Payload) -> Post | str:
    """Or the reason why it is left out. These are numbered apart from discussions' comments too."""
    if is_by_a_bot(comment):
        return BY_A_BOT
    if comment.get("isMinimized"):
        return "hidden"
    id = f"i{comment['fullDatabaseId'] or comment['id']}"
    return _post(id, str(int(issue["number"])), comment)._replace(score=_approval(comment))


def _approval(post: Payload) -> int | None:
    if (groups := post.get("reactionGroups")) is None:
        return None
    return sum(int(one["reactors"]["totalCount"]) for one in groups if one["content"] not in _DISAPPROVING)


def _reply_id(comment: Payload) -> str:
    """Comments and discussions are numbered apart, so the prefix keeps their ids from colliding."""
    return f"c{comment['databaseId'] or comment['id']}"


def _post(post_id: str, parent_id: str | None, payload: Payload) -> Post:
    author = payload.get("author") or {}
    login = None if is_by_a_bot(payload) or author.get("login") == "ghost" else author.get("login")
    return Post(
        id=post_id,
        parent_id=parent_id,
        author=login,
        created=datetime.fromisoformat(payload["createdAt"]),
        score=payload.get("upvoteCount"),
        body=payload["body"] or None,
        author_name=login,
        url=payload["url"],
        account=str(author["databaseId"]) if login and author.get("databaseId") else None,
        private=False,
    )
