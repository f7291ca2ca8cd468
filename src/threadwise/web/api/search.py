"""Searching every post."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query

from threadwise.threads.status import Status
from threadwise.web.api.shapes import Shown, WebAddress, rows
from threadwise.web.api.threads import Filtering
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Search"])


class FoundThread(Shown):
    id: str
    title: str | None
    status: Status
    excerpt: str
    """Plain text, from the post that matches best."""
    post: str
    """That post's id."""
    highlights: list[list[int]]
    """Where each match starts and ends in the excerpt, counted in Unicode code points."""
    title_highlights: list[list[int]]
    has_every_word: bool
    created: datetime
    replies: int
    category: str | None
    tags: list[str]
    url: WebAddress


@router.get("/search", response_model=list[FoundThread])
def search(
    community: CurrentCommunity,
    q: Annotated[str, Query(description="Any text. Quotation marks ask for a phrase.")],
    filters: Filtering,
    n: Annotated[int, Query(ge=1, le=1_000, description="The most threads to give.")] = 10,
    offset: Annotated[int, Query(ge=0, le=10**9, description="How many threads to pass over.")] = 0,
) -> object:
    """The threads whose posts match best, with the filters of `/api/threads`."""
    return rows(community.search(q, n=n, offset=offset, **vars(filters)))
