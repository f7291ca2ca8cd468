"""From a facade's results to a page."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

import polars as pl
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute

from threadwise.errors import NotFittedError, NotFoundError, ThreadwiseError
from threadwise.web.access import Access
from threadwise.web.dependencies import community_of, jobs_of
from threadwise.web.origins import local_path
from threadwise.web.sessions import access_of
from threadwise.web.templating import PAGE_SIZE, TEMPLATES, Lacking, about

Result = TypeVar("Result")
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
Search = Annotated[str, Query(max_length=1_000)]
Field = Annotated[str, Form()]


def attempt(verb: Callable[[], Result]) -> Result | Lacking:
    try:
        return verb()
    except ThreadwiseError as error:
        return Lacking(str(error))


def page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    text = TEMPLATES.get_template(template).render(
        values,
        site=about(community_of(request)),
        jobs=jobs_of(request),
        path=request.url.path,
        offline=False,
        markable=community_of(request).markable,
        messages_in_doubt=community_of(request).messages_in_doubt(),
        can_change=access_of(request) is Access.FULL,
        can_sign_out=request.app.state.sessions is not None,
    )
    # Pages name people, and go stale with the next click.
    return HTMLResponse(text.encode(errors="replace"), status, {"Cache-Control": "private, no-cache"})


def error_page(request: Request, status: int, message: str) -> Response:
    return page(request, "error.html", status, code=status, message=message)


def back_to(address: str) -> Response:
    return RedirectResponse(local_path(address), 303)


def last_page(total: int) -> int:
    return max(1, -(-total // PAGE_SIZE))


def one_page(frame: pl.DataFrame, number: int) -> pl.DataFrame:
    return frame.slice((number - 1) * PAGE_SIZE, PAGE_SIZE)


class _PageRoute(APIRoute):
    """To have no posts or no models yet is no error: the page says what to do next."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_early_days(request: Request) -> Response:
            try:
                return await handle(request)
            except (NotFittedError, NotFoundError) as error:
                return await run_in_threadpool(_next_step, request, error)

        return handle_early_days


def _next_step(request: Request, error: ThreadwiseError) -> Response:
    if isinstance(error, NotFoundError) and community_of(request).store.newest():
        raise error
    return page(request, "next_step.html", message=str(error))


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute)
