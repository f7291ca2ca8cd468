"""Discussions and comments, in GraphQL's field names, as posts. Nothing here reads the network."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from threadwise.posts import Post

Payload = Mapping[str, Any]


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


def _reply_id(comment: Payload) -> str:
    """Comments and discussions are numbered apart, so the prefix keeps their ids from colliding."""
    return f"c{comment['databaseId'] or comment['id']}"


def _post(post_id: str, parent_id: str | None, payload: Payload) -> Post:
    author = payload.get("author") or {}
    login = (
        None if author.get("__typename") == "Bot" or author.get("login") == "ghost" else author.get("login")
    )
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
