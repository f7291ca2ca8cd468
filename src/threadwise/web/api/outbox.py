"""Messages, and marking solutions. No request names an address: those are the roster's and the server's."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Request

from threadwise.store.outbox import State
from threadwise.web.api.shapes import Given, Name, Page, Paging, Shown, fields
from threadwise.web.dependencies import CurrentCommunity, jobs_of

router = APIRouter(tags=["Messages"])


class _Addressed(Shown):
    user: str | None
    """Null for a team."""
    name: str | None
    address: str
    """Masked."""
    questions: list[str]
    why: str | None
    """Why it was not sent."""


class DueMessage(_Addressed):
    number: int | None
    state: Literal["ready", "held", "blocked", "sent", "failed", "unsure", "dropped"]
    subject: str | None
    text: str | None


class DueMessages(Shown):
    messages: list[DueMessage]
    notes: list[str]


class OutboxMessage(_Addressed):
    number: int
    state: State
    tried: datetime


class Notifying(Given):
    send: bool = False
    """Refused unless the server was started with `--send`."""
    now: bool = False
    """Wait neither for people's usual hours nor for the next day."""


class WhichMessage(Given):
    number: int


class Solution(Given):
    reply: Name


class MarkedSolution(Shown):
    thread: str
    reply: str


@router.get("/notify", response_model=DueMessages)
def due_messages(request: Request, community: CurrentCommunity, now: bool = False) -> object:
    """The messages that are due. It sends nothing."""
    return notify(Notifying(now=now), request, community)


@router.post("/notify", response_model=DueMessages)
def notify(asked: Notifying, request: Request, community: CurrentCommunity) -> object:
    """The same or, with `send`, what became of each when it was sent."""
    jobs = jobs_of(request)
    if asked.send:
        jobs.sending.require()
    return fields(
        community.notify(send=asked.send, now=asked.now, to=jobs.sending.to, every=jobs.notify.every)
    )


@router.get("/outbox", response_model=Page[OutboxMessage])
def outbox(paging: Paging, community: CurrentCommunity) -> object:
    """Every message that was tried: first those that `failed` or are `unsure`, then the newest first."""
    return paging.of(community.outbox())


@router.post("/outbox/send-again", response_model=DueMessages)
def send_again(which: WhichMessage, request: Request, community: CurrentCommunity) -> object:
    """Send one that failed or is unsure. Refused unless the server was started with `--send`."""
    sending = jobs_of(request).sending
    sending.require()
    return fields(community.send_again(which.number, to=sending.to))


@router.post("/outbox/dismiss", status_code=204)
def dismiss_message(which: WhichMessage, community: CurrentCommunity) -> None:
    """Leave one that failed or is unsure as it is."""
    community.dismiss_message(which.number)


@router.post("/solutions")
def mark_solution(solution: Solution, community: CurrentCommunity) -> MarkedSolution:
    """Mark a reply as the solution on Discourse or GitHub. The server needs a key for writing."""
    return MarkedSolution(thread=community.mark_solution(solution.reply), reply=solution.reply)
