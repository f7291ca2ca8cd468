"""The JSON API. Its handlers only parse, call the facade and render."""

from fastapi import APIRouter

from threadwise.web.api import (
    arranging,
    insights,
    marks,
    outbox,
    posts,
    recurring,
    reference,
    reports,
    reviews,
    roster,
    routing,
    search,
    similar,
    threads,
    topics,
    users,
)
from threadwise.web.api.shapes import Failure

router = APIRouter(
    prefix="/api", responses={"4XX": {"model": Failure, "description": "The cause, and how to fix it."}}
)
for group in (
    routing,
    search,
    recurring,
    similar,
    threads,
    reviews,
    posts,
    topics,
    arranging,
    users,
    insights,
    marks,
    roster,
    reports,
    outbox,
    reference,
):
    router.include_router(group.router)
