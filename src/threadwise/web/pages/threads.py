"""The pages of threads."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response

from threadwise.threads.status import Status
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import (
    Field,
    Lacking,
    PageNumber,
    attempt,
    back_to,
    one_page,
    page,
    page_router,
)

router = page_router()
_Number = Annotated[PageNumber, Query(alias="page")]


@router.get("/threads/thread")
def thread(
    request: Request, community: CurrentCommunity, id: str, order: Literal["posted", "best"] = "posted"
) -> Response:
    return page(request, "thread.html", thread=community.thread(id, best_first=order == "best"), order=order)


@router.get("/threads/{kind}")
def to_review(
    request: Request, community: CurrentCommunity, kind: Literal["solved", "buried"], number: _Number = 1
) -> Response:
    found = attempt(lambda: community.threads_to_review(kind))
    shown, total = (found, 0) if isinstance(found, Lacking) else (one_page(found, number), found.height)
    return page(request, "reviews.html", kind=kind, threads=shown, total=total, number=number)


@router.post("/threads/status")
def set_status(
    community: CurrentCommunity, id: Field, back: Field, status: Annotated[Status | None, Form()] = None
) -> Response:
    community.set_status(id, status)
    return back_to(back)


@router.post("/threads/label")
def label(
    community: CurrentCommunity, id: Field, back: Field, is_answer: Annotated[bool | None, Form()] = None
) -> Response:
    community.label(id, is_answer)
    return back_to(back)
