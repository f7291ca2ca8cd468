"""Recurring questions, bursts and the most linked pages."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from threadwise.threads.status import Status
from threadwise.web.api.shapes import Page, Paging, Shown, Time, WebAddress, rows
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Search"])
_Count = Annotated[int, Query(ge=1, le=1_000)]


class Burst(Shown):
    start: datetime
    end: datetime
    count: int
    usual: float
    """How many such threads those days would usually have brought."""
    error: str | None
    """The message that its threads share."""
    is_current: bool


class PeriodCount(Shown):
    start: datetime
    count: int


class Member(Shown):
    id: str
    title: str | None
    status: Status
    created: datetime
    url: WebAddress


class RecurringQuestion(Shown):
    label: str
    threads: list[str]
    """Their ids, the newest first."""
    answer: str | None
    burst: Burst | None
    open: int
    counts: list[PeriodCount]
    members: list[Member]
    answer_id: str | None
    answer_thread: str | None
    answer_url: WebAddress


class Linked(Shown):
    id: str | None
    """Null for an outside page."""
    title: str | None
    url: WebAddress
    threads: int
    """From how many it is linked."""


@router.get("/recurring", response_model=Page[RecurringQuestion])
def recurring(
    paging: Paging,
    community: CurrentCommunity,
    since: Time | None = None,
    until: Time | None = None,
    bursts: bool = False,
) -> object:
    """Recurring questions, the most asked first. With `bursts`, the bursts, the newest first."""
    return paging.of(community.recurring(since=since, until=until, bursts=bursts, wait=False))


@router.get("/recurring/linked", response_model=list[Linked])
def most_linked(
    community: CurrentCommunity, since: Time | None = None, until: Time | None = None, n: _Count = 10
) -> object:
    """The `n` threads, and then the `n` outside pages, that replies link to most."""
    return rows(community.most_linked(since=since, until=until, n=n))


@router.get("/recurring/faq", response_class=PlainTextResponse)
def faq(
    community: CurrentCommunity, since: Time | None = None, until: Time | None = None, n: _Count = 20
) -> str:
    """A FAQ draft, in Markdown."""
    return community.faq(since=since, until=until, n=n, wait=False)
