"""The Accuracy page, and the backtest that it starts."""

from fastapi import Request, Response

from threadwise.web.dependencies import CurrentCommunity, jobs_of
from threadwise.web.pages.rendering import back_to, page, page_router

router = page_router()


@router.get("/accuracy")
def accuracy(request: Request, community: CurrentCommunity) -> Response:
    backtest = jobs_of(request).backtest
    # Asked first, or a test that ended in between would show neither as running nor as done.
    is_running, last = backtest.running, backtest.last
    failure = last.message if last and last.failed and not is_running else None
    return page(
        request, "accuracy.html", accuracy=community.accuracy(), is_running=is_running, failure=failure
    )


@router.post("/accuracy")
async def measure(request: Request, community: CurrentCommunity) -> Response:
    jobs_of(request).start("backtest", community.folder)
    return back_to("/accuracy")
