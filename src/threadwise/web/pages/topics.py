"""The pages of topics and of people."""

from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

from fastapi import Form, Query, Request, Response

from threadwise.services.trends import RECENT_DAYS
from threadwise.topics.settings import TimeBin
from threadwise.web.api.shapes import Timezone
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import (
    Field,
    PageNumber,
    Search,
    attempt,
    back_to,
    last_page,
    one_page,
    page,
    page_router,
)
from threadwise.web.pages.roster import member_of

router = page_router()
_LISTED = 8


@router.get("/topics")
def topics(request: Request, community: CurrentCommunity, recent: bool = False) -> Response:
    outlook = community.topic_outlook(RECENT_DAYS if recent else None)
    return page(
        request, "topics.html", outlook=outlook, recent=recent, arranging=_arranging(request, community)
    )


@router.get("/topics/{number}")
def topic(
    request: Request, community: CurrentCommunity, number: int, by: TimeBin = "month", zone: Timezone = "UTC"
) -> Response:
    arranging = _arranging(request, community)
    if aside := arranging["set_aside"].filter(topic=number).to_dicts():
        return back_to(f"/topics/{into}" if (into := aside[0]["merged_into"]) else "/topics#set-aside")
    return page(
        request,
        "topic.html",
        arranging=arranging,
        topic=community.topic(number, _LISTED),
        people=community.topic_people(number, _LISTED),
        trends=attempt(lambda: community.topic_trend(number, by, zone)),
        mover=next(community.movers().filter(topic=number).iter_rows(named=True), None),
        by=by,
        zone=zone,
        zones=_zones(),
    )


@router.get("/people")
def people(
    request: Request,
    community: CurrentCommunity,
    q: Search = "",
    number: Annotated[PageNumber, Query(alias="page")] = 1,
) -> Response:
    found = community.search_people(q)
    number = min(number, last_page(found.height))
    shown = one_page(found, number)
    return page(
        request,
        "people.html",
        people=shown,
        threads=community.threads_of(shown["user"].to_list()),
        total=found.height,
        excluded=community.excluded_users(),
        q=q,
        number=number,
    )


@router.get("/people/user")
def user(request: Request, community: CurrentCommunity, id: str, zone: Timezone = "UTC") -> Response:
    person = community.person(id)
    standing = attempt(lambda: community.standing(person.user, timezone=zone))
    return page(
        request,
        "user.html",
        person=person,
        standing=standing,
        member=member_of(community, person.user),
        zone=zone,
        zones=_zones(),
    )


@router.post("/people/exclude")
def exclude(
    community: CurrentCommunity, id: Field, excluded: Annotated[bool, Form()], back: Field
) -> Response:
    if excluded:
        community.exclude(id)
    elif id in community.excluded_users()["user"]:
        community.include(id)
    return back_to(back)


def _arranging(request: Request, community: CurrentCommunity) -> dict[str, Any]:
    """What the forms need. The numbering is read first, so it is never newer than what the page shows."""
    return {
        "numbering": community.topic_numbering(),
        "labels": dict(community.topics().select("topic", "label").rows()),
        "set_aside": community.set_aside_topics(),
        "refusal": getattr(request.state, "refusal", None),
    }


@cache
def _zones() -> list[str]:
    regions = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
    return ["UTC", *sorted(zone for zone in available_timezones() if zone.partition("/")[0] in regions)]
