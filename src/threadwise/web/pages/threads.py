"""One thread's page, and correcting what is said of it."""

from typing import Annotated, Literal

from fastapi import Form, Request, Response

from threadwise.services.reviews import ReviewKind
from threadwise.threads.status import Status
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.filters import address
from threadwise.web.pages.rendering import Field, attempt, back_to, page_router
from threadwise.web.pages.reviews import progress
from threadwise.web.pages.working import Noticed, back_after, working_page

router = page_router()


@router.get("/threads/thread")
def thread(
    request: Request,
    community: CurrentCommunity,
    notice: Noticed,
    id: str,
    order: Literal["posted", "best"] = "posted",
    review: ReviewKind | None = None,
) -> Response:
    found = community.thread(id, best_first=order == "best")
    id = found.question.id
    return working_page(
        request,
        "thread.html",
        address(request.url.path, id=id, order=order, review=review),
        notice,
        thread=found,
        order=order,
        marks=community.queue_marks().filter(id=id),
        review=review,
        progress=review and attempt(lambda: progress(community, review, id)),
    )


@router.post("/threads/status")
def set_status(
    community: CurrentCommunity, id: Field, back: Field, status: Annotated[Status | None, Form()] = None
) -> Response:
    before = community.thread_status(id)
    community.set_status(id, status)
    return back_after(back, "corrected", before.id, was=before.corrected and before.status)


@router.post("/threads/label")
def label(
    community: CurrentCommunity, id: Field, back: Field, is_answer: Annotated[bool | None, Form()] = None
) -> Response:
    community.label(id, is_answer)
    return back_to(back)
