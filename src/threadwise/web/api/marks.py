"""What a manager does about a question: ask someone, snooze it, dismiss it, or undo that."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from threadwise.community import Community
from threadwise.web.api.shapes import Given, Name, Page, Paging, Shown, rows
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Daily work"])


class Mark(Shown):
    id: str
    title: str | None
    mark: Literal["asked", "snoozed", "dismissed"]
    user: str | None
    """Who was asked."""
    name: str | None
    made: datetime
    until: datetime | None
    holds: bool
    """Whether it still keeps its question off the queue."""


class Dismissal(Given):
    question: Name


class Snooze(Dismissal):
    days: int = 3


class Ask(Dismissal):
    users: Annotated[list[Name], Field(min_length=1, max_length=40)]


@router.get("/marks", response_model=Page[Mark])
def marks(paging: Paging, community: CurrentCommunity) -> object:
    """Asks, snoozes and dismissals, the newest first."""
    return paging.of(community.queue_marks())


@router.post("/asks", response_model=list[Mark])
def ask(ask: Ask, community: CurrentCommunity) -> object:
    """Record that users were asked. It sends nothing. Like the others, it gives the question's marks."""
    community.mark_asked(ask.question, *ask.users)
    return _marks_of(community, ask.question)


@router.delete("/asks", response_model=list[Mark])
def unask(question: Name, user: Name, community: CurrentCommunity) -> object:
    """Take back the record of one ask."""
    community.unask(question, user)
    return _marks_of(community, question)


@router.post("/snoozes", response_model=list[Mark])
def snooze(snooze: Snooze, community: CurrentCommunity) -> object:
    """Take a question off the queue for some days."""
    community.snooze(snooze.question, snooze.days)
    return _marks_of(community, snooze.question)


@router.post("/dismissals", response_model=list[Mark])
def dismiss(dismissal: Dismissal, community: CurrentCommunity) -> object:
    """Take a question off the queue for good."""
    community.dismiss(dismissal.question)
    return _marks_of(community, dismissal.question)


@router.delete("/marks/{question:path}", response_model=list[Mark])
def restore(question: str, community: CurrentCommunity) -> object:
    """Put a question back on the queue. With no snooze or dismissal to undo, it undoes the latest asks."""
    community.restore(question)
    return _marks_of(community, question)


def _marks_of(community: Community, question: str) -> object:
    return rows(community.queue_marks().filter(id=community.store.thread_id(question) or ""))
