"""Signing in and out: trading a token for a cookie, so that a browser can open the pages."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.types import Receive, Scope, Send

from threadwise.web.access import Access
from threadwise.web.origins import (
    READING,
    is_for_programs,
    local_path,
    own_address,
    referring_page,
    wants_a_page,
)
from threadwise.web.plain import plain_page, stylesheet
from threadwise.web.sessions import SESSION_SECONDS, Sessions

LOGIN, LOGOUT, STYLESHEET = "/login", "/logout", "/plain.css"
# These need no token, and show nothing of the community.
OPEN_PATHS = (LOGIN, LOGOUT, STYLESHEET)
_MOST_FIELDS = 1_000

router = APIRouter(include_in_schema=False)
router.add_api_route(STYLESHEET, stylesheet)


def can_sign_in(request: Request) -> bool:
    """Whether a person is behind this request: a browser opening a page, or a form from one of ours."""
    if request.method in READING:
        return wants_a_page(request)
    return request.method == "POST" and not is_for_programs(request)


async def ask_to_sign_in(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    if request.method in READING:
        response: Response = RedirectResponse(f"{LOGIN}?{urlencode({'next': own_address(request)})}", 303)
    else:
        fields = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
        response = _form(401, referring_page(request), own_address(request), fields[:_MOST_FIELDS])
    await response(scope, receive, send)


@router.get(LOGIN)
def login_form(request: Request, next: str = "/") -> Response:
    if request.app.state.sessions is None:
        return RedirectResponse(local_path(next), 303)
    return _form(200, next)


@router.post(LOGIN)
async def sign_in(
    request: Request,
    token: Annotated[str, Form()] = "",
    next: Annotated[str, Form()] = "/",
    unsent: str | None = None,
    page: str = "/",
) -> Response:
    """With `unsent`, the other fields are those of a form for that address, which was sent from `page`."""
    sessions: Sessions = request.app.state.sessions
    access = request.app.state.secrets.access_by(token)
    if access is Access.NONE:
        fields = [(name, str(value)) for name, value in (await request.form()).multi_items()]
        return _form(401, page if unsent else next, unsent, fields, is_wrong=True)
    # At a 307 the browser posts the same fields again.
    response = RedirectResponse(local_path(unsent or next), 307 if unsent else 303)
    _set_cookie(request, response, sessions.begin(access), SESSION_SECONDS)
    return response


@router.post(LOGOUT)
def sign_out(request: Request) -> Response:
    # Or Back would show the pages again.
    response = RedirectResponse(LOGIN, 303, {"Clear-Site-Data": '"cache"'})
    if sessions := request.app.state.sessions:
        sessions.end(request)
        _set_cookie(request, response, "", 0)
    return response


def _set_cookie(request: Request, response: Response, value: str, seconds: int) -> None:
    is_secure = request.headers.get("origin", "").startswith("https:")
    name = request.app.state.sessions.cookie
    response.set_cookie(name, value, max_age=seconds, httponly=True, samesite="lax", secure=is_secure)


def _form(
    status: int,
    page: str,
    unsent: str | None = None,
    fields: Sequence[tuple[str, str]] = (),
    is_wrong: bool = False,
) -> Response:
    return plain_page(
        "login.html", status, page=local_path(page), unsent=unsent, fields=fields, is_wrong=is_wrong
    )
