"""A stored question's similar threads. Other pages fetch this one, so that they need not wait for them."""

from fastapi import Request, Response

from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import page, page_router

router = page_router()
SHOWN = 3


@router.get("/similar")
def similar(request: Request, community: CurrentCommunity, question: str) -> Response:
    found = community.similar(question=question, n=SHOWN, wait=False)
    return page(request, "similar.html", question=question, similar=found)
