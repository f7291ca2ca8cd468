"""Threads, and whose turn each is."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from threadwise.services.statuses import ThreadStatus
from threadwise.threads.status import Status
from threadwise.web.api.shapes import Given, Name, Page, Paging, Shown, Time, WebAddress
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Threads"])


class ListedThread(Shown):
    id: str
    title: str | None
    status: Status
    topic: int | None
    label: str | None
    confidence: float
    decided_by: str
    """The id of the post that the status rests on."""
    created: datetime
    replies: int
    category: str | None
    tags: list[str]
    url: WebAddress
    post: str | None
    """The first post of `user`, or the first answer of `answered_by`."""


class Correction(Given):
    id: Name
    """A question's, or that of any of its replies."""
    status: Status | None
    """Null takes a correction back."""


@dataclass
class _Filters:
    status: Status | None = None
    topic: int | None = None
    category: Name | None = None
    user: Annotated[Name | None, Query(description="Someone who posted in the thread.")] = None
    asked_by: Name | None = None
    answered_by: Annotated[Name | None, Query(description="The dates are then of their answer.")] = None
    since: Time | None = None
    until: Time | None = None
    questions: Annotated[bool, Query(description="Only what the health report counts as one.")] = False
    unanswered: Annotated[bool, Query(description="Only questions with no answer before `until`.")] = False


Filtering = Annotated[_Filters, Depends()]


@router.get("/threads", response_model=Page[ListedThread])
def threads(paging: Paging, community: CurrentCommunity, filters: Filtering) -> object:
    """Threads, newest first. The dates are of the question."""
    return paging.of(community.threads(**vars(filters)))


@router.get("/statuses/{id:path}")
def thread_status(id: str, community: CurrentCommunity) -> ThreadStatus:
    """Whose turn a thread is, with the post and the words that decided it."""
    return community.thread_status(id)


@router.post("/statuses")
def set_status(correction: Correction, community: CurrentCommunity) -> ThreadStatus:
    """Correct a thread's status until its next post. The next fit learns from it."""
    community.set_status(correction.id, correction.status)
    return community.thread_status(correction.id)
