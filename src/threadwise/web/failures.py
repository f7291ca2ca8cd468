"""Errors as responses: JSON for programs, and a page for people."""

import sqlite3
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from threadwise import audience
from threadwise.errors import NotFittedError, NotFoundError, ThreadwiseError
from threadwise.sources.http import FetchError
from threadwise.text.typed import valid
from threadwise.web.access import Access
from threadwise.web.origins import is_for_programs, referring_page, wants_a_page
from threadwise.web.plain import plain_page
from threadwise.web.sessions import access_of

# Takes the request, the status and the message.
ErrorPage = Callable[[Request, int, str], Response]

_FAULTS_SHOWN = 5


def refusal(request: Request, error: HTTPException) -> Response:
    """The error, with nothing of the community."""
    # A message may quote the request.
    detail = valid(error.detail)
    if is_for_programs(request) or not wants_a_page(request):
        return JSONResponse({"detail": detail}, error.status_code, error.headers)
    page = plain_page("refusal.html", error.status_code, message=detail, back=referring_page(request))
    page.headers.update(error.headers or {})
    return page


def handle_failures(app: FastAPI, error_page: ErrorPage) -> None:
    def respond(request: Request, error: Exception) -> Response:
        failure = as_http(error)
        if is_for_programs(request) or access_of(request) is Access.NONE:
            return refusal(request, failure)
        page = error_page(request, failure.status_code, failure.detail)
        page.headers.update(failure.headers or {})
        return page

    for kind in (ThreadwiseError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, respond)


def as_http(error: Exception) -> HTTPException:
    match error:
        case HTTPException():
            return error
        case RequestValidationError():
            return HTTPException(422, " ".join(map(_described, error.errors()[:_FAULTS_SHOWN])))
        case NotFoundError():
            return HTTPException(404, str(error))
        case NotFittedError():
            return HTTPException(409, str(error))
    # A full disk, a long import or a silent forum is no fault of the request, which should be sent again.
    is_passing = isinstance(error, FetchError) or isinstance(error.__cause__, sqlite3.Error)
    return HTTPException(503 if is_passing else 400, str(error))


def _described(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"The body is not JSON: {fault['ctx']['error']}, at character {fault['loc'][-1]}."
    if fault["loc"] == ("body",) and isinstance(fault.get("input"), bytes):
        return "The body was not sent as JSON. Add the header `Content-Type: application/json`."
    if audience.current.get() is audience.Audience.PAGE:
        return f"“{fault['loc'][-1]}” cannot be used. {fault['msg'].replace('Input should', 'It should')}."
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."
