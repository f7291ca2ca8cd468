"""What a handler can ask for, by annotating a parameter."""

from typing import Annotated

from fastapi import Depends, Request

from threadwise.community import Community
from threadwise.web.jobs import Jobs


def community_of(request: Request) -> Community:
    community: Community = request.app.state.community
    return community


def jobs_of(request: Request) -> Jobs:
    """The background jobs, and how each last went."""
    jobs: Jobs = request.app.state.jobs
    return jobs


# FastAPI would hand a plain function to a worker thread.
async def _community(request: Request) -> Community:
    return community_of(request)


CurrentCommunity = Annotated[Community, Depends(_community)]
