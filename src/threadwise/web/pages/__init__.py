"""The dashboard's pages. They parse, call the facade and render."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Event

from fastapi import APIRouter, FastAPI, Response

from threadwise.charts.bundle import vega_bundle
from threadwise.web.pages import (
    accuracy,
    arranging,
    daily,
    fetching,
    impact,
    outbox,
    queue,
    recurring,
    report,
    reviews,
    roster,
    similar,
    thread_list,
    threads,
    topics,
)
from threadwise.web.pages.rendering import error_page
from threadwise.web.pages.warming import keep_warm
from threadwise.web.templating import VEGA

__all__ = ["error_page", "router"]


@asynccontextmanager
async def _in_the_background(app: FastAPI) -> AsyncIterator[None]:
    stopping, app.state.underway, app.state.shown = Event(), {}, {}
    warming = asyncio.create_task(
        asyncio.to_thread(keep_warm, app.state.community, stopping, app.state.underway)
    )
    try:
        yield
    finally:
        stopping.set()
        await warming


router = APIRouter(lifespan=_in_the_background)
for part in (
    daily,
    queue,
    topics,
    arranging,
    thread_list,
    threads,
    reviews,
    recurring,
    report,
    similar,
    roster,
    outbox,
    impact,
    accuracy,
    fetching,
):
    router.include_router(part.router)


@router.get(VEGA)
def vega() -> Response:
    # Its address holds its version.
    return Response(vega_bundle(), 200, {"Cache-Control": "max-age=31536000, immutable"}, "text/javascript")
