"""The Impact page, and the holdout that it starts and ends."""

from typing import Annotated, Literal

import polars as pl
from fastapi import Query, Request, Response

from threadwise.outreach.outcomes import Outcome
from threadwise.present.impact import outcome_text
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import Field, PageNumber, back_to, last_page, one_page, page, page_router

router = page_router()


@router.get("/impact")
def impact(
    request: Request,
    community: CurrentCommunity,
    outcome: Outcome | None = None,
    user: str | None = None,
    arm: Literal["askable", "held_out"] | None = None,
    number: Annotated[PageNumber, Query(alias="page")] = 1,
) -> Response:
    """Its list is of the asks with an `outcome` or of a `user`, or else of the questions in an `arm`."""
    found, chosen = community.impact(), {"outcome": outcome and outcome.value, "user": user}
    if arm:
        listed = found.questions.filter(counted=True, held_out=arm == "held_out")
    else:
        listed = found.asks.filter(True, *(pl.col(name) == value for name, value in chosen.items() if value))
    number = min(number, last_page(listed.height))
    return page(
        request,
        "impact.html",
        impact=found,
        listed=one_page(listed, number),
        total=listed.height,
        number=number,
        chosen=chosen | {"arm": arm},
        outcome_text=outcome_text,
    )


@router.post("/impact/holdout")
def set_holdout(community: CurrentCommunity, share: Field) -> Response:
    community.set_asking_terms(holdout=share)
    return back_to("/impact")
