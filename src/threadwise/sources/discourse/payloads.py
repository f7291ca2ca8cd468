"""Discourse's JSON as posts, and what is kept private. Nothing here reads a file or the network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from threadwise.posts import Post
from threadwise.sources.sync import FetchedThread

Payload = Mapping[str, Any]

RESTRICTED, UNLISTED = "in a restricted category", "in an unlisted thread"
MESSAGE, NOTE = "private message", "moderator's note"

ORDINARY, WHISPER = 1, 4
_LIKE = 2


class Category(NamedTuple):
    name: str
    restricted: bool

    @classmethod
    def unnamed(cls, number: int) -> "Category":
        return cls(f"Category {number}", False)


@dataclass(frozen=True)
class Forum:
    """What a thread's JSON does not say. A category that `categories` lacks is taken as public."""

    url: str | None = None
    categories: dict[int, Category] = field(default_factory=dict)
    include_private: bool = False
    is_public_tag: Callable[[str], bool] = lambda tag: True


def category_entries(payload: Payload) -> dict[int, Payload]:
    """The categories of /site.json, /categories.json or /c/ID/show.json."""
    found = list(payload.get("category_list", payload).get("categories", ()))
    found += [child for parent in found for child in parent.get("subcategory_list") or ()]
    if "category" in payload:
        found.append(payload["category"])
    return {entry["id"]: entry for entry in found}


def to_category(entry: Payload) -> Category:
    return Category(entry["name"], bool(entry.get("read_restricted")))


def read_categories(payload: Payload) -> dict[int, Category]:
    return {number: to_category(entry) for number, entry in category_entries(payload).items()}


def question_id(topic_id: int | str) -> str:
    """A question is named for its thread, which every reply's JSON names. A reply keeps its post id."""
    return f"t{topic_id}"


def tag_names(topic: Payload) -> list[str]:
    return [tag if isinstance(tag, str) else tag["name"] for tag in topic.get("tags") or ()]


def why_thread_is_left_out(topic: Payload, forum: Forum) -> str | None:
    if topic.get("deleted_at"):
        return "deleted"
    return None if forum.include_private else _why_thread_is_private(topic, forum)


def _why_thread_is_private(topic: Payload, forum: Forum) -> str | None:
    if topic.get("archetype") == "private_message":
        return MESSAGE
    if (category := forum.categories.get(topic.get("category_id", 0))) and category.restricted:
        return RESTRICTED
    return UNLISTED if topic.get("visible") is False else None


def why_post_is_left_out(post: Payload, forum: Forum) -> str | None:
    if post.get("deleted_at") or post.get("user_deleted"):
        return "deleted"
    if post.get("hidden"):
        return "hidden"
    kind = post.get("post_type", ORDINARY)
    if kind not in (ORDINARY, WHISPER) or post.get("action_code"):
        return NOTE
    return "whisper" if kind == WHISPER and not forum.include_private else None


def topic_of(post: Payload) -> Payload:
    """What a lone post, such as a webhook's, says of its thread."""
    return {
        "id": post["topic_id"],
        "title": post.get("topic_title"),
        "slug": post.get("topic_slug"),
        "archetype": post.get("topic_archetype"),
        "category_id": post.get("category_id"),
    }


def to_post(post: Payload, topic: Payload, forum: Forum) -> Post | str:
    """One post of a thread, or the reason why it is left out."""
    if reason := why_thread_is_left_out(topic, forum) or why_post_is_left_out(post, forum):
        return reason
    # The forum's own bots have ids below 1.
    author = (post.get("username") or None) if (post.get("user_id") or 1) > 0 else None
    created = datetime.fromisoformat(post["created_at"]).astimezone(UTC)
    likes = sum(
        action.get("count") or 0 for action in post.get("actions_summary") or () if action["id"] == _LIKE
    )
    reply = Post(
        id=str(post["id"]),
        parent_id=question_id(topic["id"]),
        author=author,
        created=created,
        score=likes,
        accepted=post.get("accepted_answer"),
        body=post.get("cooked") or None,
        author_name=author and (post.get("name") or author),
        url=forum.url and f"{forum.url}/t/{topic.get('slug') or '-'}/{topic['id']}/{post['post_number']}",
        account=str(post["user_id"]) if author and post.get("user_id") else None,
        private=post.get("post_type") == WHISPER or _why_thread_is_private(topic, forum) is not None,
    )
    return reply if post["post_number"] > 1 else _as_question(reply, topic, forum)


def to_thread(topic: Payload, forum: Forum) -> FetchedThread:
    """A thread's JSON. It is whole if it holds every post that its stream names."""
    posts, stream = topic["post_stream"]["posts"], topic["post_stream"].get("stream")
    whole = stream is not None and {post["id"] for post in posts} >= set(stream)
    thread = FetchedThread(
        question_id(topic["id"]),
        whole=whole or why_thread_is_left_out(topic, forum) is not None,
        group=topic.get("category_id"),
    )
    replies = {post["post_number"]: str(post["id"]) for post in posts if post["post_number"] > 1}
    for post in sorted(posts, key=lambda post: post["post_number"]):
        if isinstance(read := to_post(post, topic, forum), Post):
            read = read._replace(reply_to=replies.get(post.get("reply_to_post_number")))
            if read.account:
                thread.suspended[read.account] = bool(post.get("user_suspended"))
        thread.add(read)
    if not thread.whole:
        thread.problem = f"Only {len(posts)} posts of thread {topic['id']} were given; it may have more."
    return thread


def _as_question(post: Post, topic: Payload, forum: Forum) -> Post:
    number = topic.get("category_id")
    category = None if number is None else forum.categories.get(number) or Category.unnamed(number)
    return post._replace(
        id=question_id(topic["id"]),
        parent_id=None,
        accepted=None,
        title=topic.get("title") or None,
        tags=list(filter(forum.is_public_tag, tag_names(topic))),
        category=category.name if category else None,
        closed=bool(topic.get("closed") or topic.get("archived")),
    )
