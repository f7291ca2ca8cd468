"""The report, as a download."""

from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import HTMLResponse

from threadwise.web.api.reports import ReportChoice
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import page_router
from threadwise.web.report_file import report_page, write_report

__all__ = ["router", "write_report"]

router = page_router()


@router.get("/report")
def download(community: CurrentCommunity, choice: Annotated[ReportChoice, Query()]) -> Response:
    text = report_page(community, community.report(**choice.model_dump()))
    headers = {"Content-Disposition": 'attachment; filename="report.html"', "Cache-Control": "no-store"}
    return HTMLResponse(text, headers=headers)
