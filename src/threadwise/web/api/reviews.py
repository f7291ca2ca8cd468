"""The lists of threads that look solved, and of buried answers."""

from fastapi import APIRouter

from threadwise.services.reviews import ReviewKind, ReviewState
from threadwise.web.api.shapes import Given, Name, Page, Paging, Shown, WebAddress
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Threads"])


class Entry(Shown):
    thread: str
    title: str | None
    reply: str
    """The one to mark, or that is buried."""
    probability: float
    """That it is an answer."""
    confirmed_by: str | None = None
    """On the solved list, the post that says so."""
    top_reply: str | None = None
    """On the buried list, the reply with more votes."""
    url: WebAddress
    state: ReviewState


class Review(Given):
    id: Name
    """Of the question or of any reply."""
    state: ReviewState


@router.get("/reviews/{kind}", response_model=Page[Entry])
def to_review(
    kind: ReviewKind, paging: Paging, community: CurrentCommunity, state: ReviewState = "pending"
) -> object:
    """Threads that look solved but have no accepted mark, or whose best answer is buried."""
    return paging.of(community.threads_to_review(kind, state))


@router.post("/reviews/{kind}")
def mark_reviewed(kind: ReviewKind, review: Review, community: CurrentCommunity) -> Review:
    """Take a thread off the list, or put it back. Nothing changes on the forum."""
    community.mark_reviewed(kind, review.id, review.state)
    return review
