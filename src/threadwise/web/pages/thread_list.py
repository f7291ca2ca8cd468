"""The one list of threads, which every count leads to."""

from typing import Annotated, Any, Literal

import polars as pl
from fastapi import Query, Request, Response
from pydantic import Field

from threadwise.community import Community
from threadwise.derived.indexing import INDEXING
from threadwise.threads.status import Status
from threadwise.web.api.shapes import Filled, Name, Time
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.filters import address
from threadwise.web.pages.rendering import attempt, last_page, page, page_router
from threadwise.web.pages.working import Noticed, working_page
from threadwise.web.templating import PAGE_SIZE, Lacking

router = page_router()


class Choice(Filled):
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
    mark: Literal["any", "dismissed", "snoozed", "asked"] | None = None
    # Why they are not in the queue of so many days.
    left_out: Name | None = None
    queue_days: int | None = None
    page: Annotated[int, Field(ge=1, le=10**6)] = 1


@router.get("/threads")
def threads(
    request: Request, community: CurrentCommunity, notice: Noticed, choice: Annotated[Choice, Query()]
) -> Response:
    if choice.q and (done := request.app.state.underway.get(INDEXING)) is not None:
        return page(request, "indexing.html", done=done)
    chosen = choice.model_dump(exclude={"page"}, exclude_defaults=True)
    marks = community.queue_marks().filter("holds")
    filters = choice.model_dump(exclude={"page", "mark", "left_out", "queue_days"})
    found = attempt(lambda: _one_page(community, choice.page, ids=_ids(community, choice, marks), **filters))
    shown, total, number = (found, 0, 1) if isinstance(found, Lacking) else found
    topics = attempt(community.topics)
    return working_page(
        request,
        "threads.html",
        address("/threads", page=number, **chosen),
        notice,
        marks=marks.rows_by_key("id", named=True),
        threads=shown,
        total=total,
        number=number,
        chosen=chosen,
        topics={} if isinstance(topics, Lacking) else dict(topics["topic", "label"].rows()),
        categories=community.question_categories()["category"].sort().to_list(),
        names=community.store.users.names(filter(None, [choice.user, choice.asked_by, choice.answered_by])),
    )


def _ids(community: Community, choice: Choice, marks: pl.DataFrame) -> set[str] | None:
    """The threads that pass the filters that rest on the queue, if any is set."""
    passing = []
    if choice.mark:
        passing.append(set((marks if choice.mark == "any" else marks.filter(mark=choice.mark))["id"]))
    if choice.left_out:
        queue = community.queue() if choice.queue_days is None else community.queue(choice.queue_days)
        passing.append(set(queue.left_out_ids.get(choice.left_out, ())))
    return set.intersection(*passing) if passing else None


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
