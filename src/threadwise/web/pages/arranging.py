"""The forms that name, merge and hide a topic."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Form, Request, Response

from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages import topics
from threadwise.web.pages.rendering import Field, back_to, page_router

router = page_router()
Numbering = Annotated[str | None, Form()]


@router.post("/topics/{number}/name")
def rename(
    request: Request, community: CurrentCommunity, number: int, name: Field = "", numbering: Numbering = None
) -> Response:
    refused = _refused(
        request,
        community,
        number,
        numbering,
        lambda: community.rename_topic(number, name, numbering=numbering),
        name,
    )
    return refused or back_to(f"/topics/{number}")


@router.post("/topics/{number}/merge")
def merge(
    request: Request,
    community: CurrentCommunity,
    number: int,
    into: Annotated[int, Form()],
    numbering: Numbering = None,
) -> Response:
    refused = _refused(
        request,
        community,
        number,
        numbering,
        lambda: community.merge_topics(number, into, numbering=numbering),
    )
    return refused or back_to(f"/topics/{into}")


@router.post("/topics/{number}/hide")
def hide(request: Request, community: CurrentCommunity, number: int, numbering: Numbering = None) -> Response:
    refused = _refused(
        request, community, number, numbering, lambda: community.hide_topic(number, numbering=numbering)
    )
    return refused or back_to("/topics#set-aside")


@router.post("/topics/{number}/restore")
def restore(
    request: Request, community: CurrentCommunity, number: int, numbering: Numbering = None
) -> Response:
    refused = _refused(
        request, community, number, numbering, lambda: community.restore_topic(number, numbering=numbering)
    )
    return refused or back_to(f"/topics/{number}")


def _refused(
    request: Request,
    community: CurrentCommunity,
    number: int,
    numbering: str | None,
    change: Callable[[], None],
    typed: str | None = None,
) -> Response | None:
    """If the change cannot be made: the reason, on the form's own page or, if that is gone, the list."""
    try:
        change()
    except NotFittedError:
        raise
    except ThreadwiseError as error:
        request.state.refusal = {"message": str(error), "name": typed}
        is_there = numbering in (None, community.topic_numbering()) and number in community.topics()["topic"]
        response = topics.topic(request, community, number) if is_there else topics.topics(request, community)
        response.status_code = 400 if is_there else 409
        return response
    return None
