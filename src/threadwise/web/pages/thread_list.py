"""The one list of threads, which every count leads to."""

from typing import Annotated, Any

import polars as pl
from fastapi import Query, Request, Response
from pydantic import BaseModel, Field, model_validator

from threadwise.community import Community
from threadwise.derived.indexing import INDEXING
from threadwise.threads.status import Status
from threadwise.web.api.shapes import Name, Time, without_blanks
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import PAGE_SIZE, Lacking, attempt, last_page, page, page_router

router = page_router()


class Choice(BaseModel, str_strip_whitespace=True):
    q: Annotated[str, Field(max_length=1_000)] = ""
    status: Status | None = None
    topic: int | None = None
    category: Name | None = None
    user: Name | None = None
    asked_by: Name | None = None
    answered_by: Name | None = None
    since: Time | None = None
    until: Time | None = None
    questions: bool = False
    unanswered: bool = False
    page: Annotated[int, Field(ge=1, le=10**6)] = 1

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return without_blanks(given)


@router.get("/threads")
def threads(request: Request, community: CurrentCommunity, choice: Annotated[Choice, Query()]) -> Response:
    if choice.q and (done := request.app.state.underway.get(INDEXING)) is not None:
        return page(request, "indexing.html", done=done)
    chosen = choice.model_dump(exclude={"page"}, exclude_defaults=True)
    found = attempt(lambda: _one_page(community, choice.page, **chosen))
    shown, total, number = (found, 0, 1) if isinstance(found, Lacking) else found
    topics = attempt(community.topics)
    return page(
        request,
        "threads.html",
        threads=shown,
        total=total,
        number=number,
        chosen=chosen,
        topics={} if isinstance(topics, Lacking) else dict(topics["topic", "label"].rows()),
        categories=community.question_categories()["category"].sort().to_list(),
        names=community.store.users.names(filter(None, [choice.user, choice.asked_by, choice.answered_by])),
    )


def _one_page(
    community: Community, number: int, q: str = "", **filters: Any
) -> tuple[pl.DataFrame, int, int]:
    """Its threads, how many there are at least, and its number. One past the end gives way to a real one."""
    offset = (number - 1) * PAGE_SIZE
    if q:
        # One more than a page tells whether there is another.
        found = community.search(q, offset=offset, n=PAGE_SIZE + 1, **filters)
        found, total = found.head(PAGE_SIZE), offset + found.height
    else:
        found, total = community.search_threads(offset=offset, n=PAGE_SIZE, **filters)
    if found.is_empty() and number > 1:
        return _one_page(community, 1 if q else last_page(total), q, **filters)
    return found, total, number
