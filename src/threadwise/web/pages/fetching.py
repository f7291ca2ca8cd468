"""How far a first import is, for the banner that every page then has."""

from fastapi import Request, Response

from threadwise.web.pages.rendering import page, page_router

router = page_router()


@router.get("/fetching")
def fetching(request: Request) -> Response:
    return page(request, "parts/fetching.html")
