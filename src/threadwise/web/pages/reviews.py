"""Going through the threads that look solved, and the buried answers."""

from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from fastapi import Form, Query, Request, Response

from threadwise.community import Community
from threadwise.services.reviews import ReviewKind, ReviewState
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.filters import address
from threadwise.web.pages.rendering import Field, PageNumber, attempt, last_page, one_page, page_router
from threadwise.web.pages.working import Noticed, back_after, working_page
from threadwise.web.templating import Lacking

router = page_router()


@dataclass(frozen=True)
class Progress:
    """Where a thread stands on a list to review."""

    kind: ReviewKind
    # None once it has dropped out, as when its status is corrected.
    entry: dict[str, Any] | None
    following: dict[str, Any] | None
    pending: int


def progress(community: Community, kind: ReviewKind, id: str) -> Progress:
    """The entry that follows is the next pending one down the list, or else the first."""
    entries = community.threads_to_review(kind, None)
    place = entries["thread"].index_of(id) or 0
    onward = pl.concat([entries[place:], entries[:place]]).filter(pl.col("thread") != id, state="pending")
    entry, following = (
        next(some.iter_rows(named=True), None) for some in (entries.filter(thread=id), onward.head(1))
    )
    return Progress(kind, entry, following, entries.filter(state="pending").height)


@router.get("/threads/{kind}")
def to_review(
    request: Request,
    community: CurrentCommunity,
    notice: Noticed,
    kind: ReviewKind,
    state: ReviewState = "pending",
    number: Annotated[PageNumber, Query(alias="page")] = 1,
) -> Response:
    values = {"kind": kind, "state": state}
    entries = attempt(lambda: community.threads_to_review(kind, None))
    if isinstance(entries, Lacking):
        return working_page(request, "reviews.html", request.url.path, None, entries=entries, **values)
    counts = dict(entries["state"].value_counts().iter_rows())
    number = min(number, last_page(counts.get(state, 0)))
    shown = one_page(entries.filter(state=state), number)
    quoted = shown.select("thread", "reply", "confirmed_by" if kind == "solved" else "top_reply")
    return working_page(
        request,
        "reviews.html",
        address(request.url.path, state=state, page=number),
        notice,
        entries=shown,
        posts=community.excerpts(quoted.unpivot()["value"]).rows_by_key("id", named=True, unique=True),
        counts=counts,
        number=number,
        **values,
    )


@router.post("/threads/review")
def mark_reviewed(
    community: CurrentCommunity,
    kind: Annotated[ReviewKind, Form()],
    state: Annotated[ReviewState, Form()],
    id: Field,
    back: Field,
) -> Response:
    community.mark_reviewed(kind, id, state)
    return back_after(back, "reviewed", id, on=kind)
