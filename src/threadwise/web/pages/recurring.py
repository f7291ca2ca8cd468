"""The page of recurring questions."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import Query, Request, Response

from threadwise.present.faq import WORDS_ALONE
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import PageNumber, one_page, page, page_router

router = page_router()
_YEAR = timedelta(365)


@router.get("/recurring")
def recurring(
    request: Request,
    community: CurrentCommunity,
    show: Literal["questions", "bursts", "linked"] = "questions",
    recent: bool = False,
    number: Annotated[PageNumber, Query(alias="page")] = 1,
) -> Response:
    now = community.now()
    note = WORDS_ALONE if show != "linked" and community.is_on_words_alone() else None
    since = now - _YEAR if recent else None
    if show == "linked":
        found = community.most_linked(since=since, n=15)
    else:
        found = community.recurring(since=since, bursts=show == "bursts", wait=False)
    shown = found if show == "linked" else one_page(found, number)
    return page(
        request,
        "recurring.html",
        show=show,
        since=since,
        found=shown,
        total=found.height,
        number=number,
        note=note,
    )
