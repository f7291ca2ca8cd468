"""Adding, deleting, sorting and labelling posts."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Body
from pydantic import AfterValidator, Field

from threadwise.errors import ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.web.api.shapes import Changed, Given, Name, Page, Paging, Shown, Tags, Text, Time, WebAddress
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Posts"])
_MOST_POSTS = 10_000
Method = Literal["context", "nb", "svm"]
# As in the posts table, an empty text is a missing one.
Blank = Annotated[Annotated[str, Field(max_length=2_000)] | None, AfterValidator(lambda text: text or None)]


class NewPost(Given):
    """A row of the posts table."""

    id: Name
    parent_id: Blank = None
    """The question's id. Null for a question."""
    author: Blank = None
    created: Time | None = None
    """Needed for a new post. UTC unless it names a zone."""
    score: int | None = Field(None, ge=-(2**31), le=2**31)
    accepted: bool | None = None
    title: Text | None = None
    body: Text | None = None
    tags: Tags = Field(default_factory=list)
    category: Blank = None
    closed: bool | None = None
    is_answer: bool | None = None
    author_name: Blank = None
    url: Blank = None


class StoredPost(Shown):
    id: str
    parent_id: str | None
    author: str | None
    created: datetime
    score: int | None
    accepted: bool | None
    title: str | None
    body: str | None
    """As the source gave it. Escape it before showing it."""
    tags: list[str]
    category: str | None
    closed: bool | None
    is_answer: bool | None
    author_name: str | None
    url: WebAddress


class SentPost(Given):
    id: Name | None = None
    """By default its place: 0 for the question, and from 1 for the replies."""
    author: Blank = None
    created: Time | None = None
    """By default that of the post before."""
    title: Text | None = None
    body: Text | None = None


class SentThread(Given):
    question: SentPost
    replies: list[SentPost] = Field(max_length=_MOST_POSTS)
    """In posted order."""


class SortedReply(Shown):
    id: str
    parent_id: str
    probability: float
    """That it answers the question."""
    reasons: list[str]
    facts: list[str]
    """The kind of each reason."""


class Label(Given):
    id: Name
    """A reply's."""
    is_answer: bool | None
    """Null takes a label back."""


@router.post("/posts", response_model=Changed)
def add_posts(
    posts: Annotated[list[NewPost], Body(max_length=_MOST_POSTS)], community: CurrentCommunity
) -> object:
    """Add or edit posts, all or none. An edit keeps the keys that it leaves out."""
    return community.add_posts([post.model_dump(exclude_unset=True) for post in posts])


@router.delete("/posts/{id:path}", response_model=Changed)
def delete_post(id: str, community: CurrentCommunity) -> object:
    """Delete a reply, or a question with its replies. No sync or webhook brings it back, but posting it does.

    To delete a post twice is no error.
    """
    return community.delete_post(id)


@router.get("/threads/{id:path}", response_model=Page[StoredPost])
def thread(id: str, paging: Paging, community: CurrentCommunity) -> object:
    """The posts of the thread that has this question or reply, in the order in which they were stored."""
    return paging.of(community.thread_of(id))


@router.get("/sort", response_model=Page[SortedReply])
def sort_stored(
    thread: Name, paging: Paging, community: CurrentCommunity, method: Method = "context"
) -> object:
    """A stored thread's replies, best first."""
    # Given text, `sort` would also open a file or fetch a URL of that name.
    return paging.of(community.sort(community.thread_of(thread), method))


@router.post("/sort", response_model=Page[SortedReply])
def sort_sent(
    sent: SentThread, paging: Paging, community: CurrentCommunity, method: Method = "context"
) -> object:
    """The replies of a thread sent in, best first. Nothing is stored."""
    posts: dict[str, Post] = {}
    given = [sent.question, *sent.replies]
    time = next((post.created for post in given if post.created), datetime.now(UTC))
    for place, post in enumerate(given):
        id, time = post.id or str(place), post.created or time
        if id in posts:
            raise ThreadwiseError(f"Two of these posts have the id {id!r}. Give each its own.")
        posts[id] = Post(id, next(iter(posts), None), post.author, time, title=post.title, body=post.body)
    return paging.of(community.sort(to_table(posts.values()), method))


@router.post("/labels")
def label(label: Label, community: CurrentCommunity) -> Label:
    """Say whether a reply is an answer. The next fit learns from it."""
    community.label(label.id, label.is_answer)
    return label
