"""From a facade's results to a page."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import polars as pl
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from threadwise.charts import bundle, dashboard
from threadwise.community import Community
from threadwise.errors import NotFittedError, NotFoundError, ThreadwiseError
from threadwise.period import Period
from threadwise.present import fetching
from threadwise.present.similar import NONE_LIKELY
from threadwise.threads.status import Status
from threadwise.web.access import Access
from threadwise.web.dependencies import community_of, jobs_of
from threadwise.web.origins import local_path
from threadwise.web.pages import filters
from threadwise.web.sessions import access_of

Result = TypeVar("Result")
WEB = Path(__file__).parents[1]
VEGA = f"/vega-{bundle.VERSION}.js"
PAGE_SIZE = 25
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
Search = Annotated[str, Query(max_length=1_000)]
Field = Annotated[str, Form()]

TEMPLATES = Environment(
    loader=FileSystemLoader(WEB / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= filters.FILTERS | {"rows": pl.DataFrame.to_dicts}
TEMPLATES.tests["lacking"] = lambda value: isinstance(value, Lacking)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
TEMPLATES.globals |= {
    "address": filters.address,
    "threads_url": filters.threads_url,
    # Pages that a server renders say for themselves.
    "can_change": False,
    "charts": dashboard,
    "fetching": fetching,
    "METHOD_NAMES": filters.METHOD_NAMES,
    "NONE_LIKELY": NONE_LIKELY,
    "PAGE_SIZE": PAGE_SIZE,
    "Period": Period,
    "STATUSES": [status.value for status in Status],
    "VEGA": VEGA,
}


@dataclass(frozen=True)
class Lacking:
    """Why one part of a page cannot be shown."""

    message: str


def attempt(verb: Callable[[], Result]) -> Result | Lacking:
    try:
        return verb()
    except ThreadwiseError as error:
        return Lacking(str(error))


def about(community: Community) -> dict[str, Any]:
    """What every page and the report say of the community."""
    is_synthetic = community.is_synthetic()
    name = "Sample community" if is_synthetic else community.folder.resolve().name
    return {"name": name, "is_synthetic": is_synthetic, "newest": community.store.newest()}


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
